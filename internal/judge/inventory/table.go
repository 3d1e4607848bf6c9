package inventory

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed table.txt
var builtIn string

// Table says which kinds make objects at run time, and which refer to others.
type Table map[manifest.ID][]rule

type rule struct {
	verb, target string
	// paths lead to the names that it uses. For what it makes, they are patterns with paths in braces.
	paths []string
	// steps has each path that it uses, in its parts.
	steps [][]string
	// conditions must all hold for it to make anything.
	conditions []condition
}

// condition is written "if:PATH" or "unless:PATH", with "=A|B" to ask for one of some values.
type condition struct {
	field, values []string
	isWanted      bool
}

func (r rule) holdsFor(object manifest.Object) bool {
	return !slices.ContainsFunc(r.conditions, func(c condition) bool {
		value := object.Get(c.field...)
		holds := value != nil && (c.values == nil || slices.Contains(c.values, manifest.Scalar(value)))
		return holds != c.isWanted
	})
}

func newRule(verb, target string, paths ...string) rule {
	r := rule{verb: verb, target: target}
	for _, path := range paths {
		if word, rest, _ := strings.Cut(path, ":"); word == "if" || word == "unless" {
			field, values, hasValues := strings.Cut(rest, "=")
			c := condition{field: strings.Split(field, "."), isWanted: word == "if"}
			if hasValues {
				c.values = strings.Split(values, "|")
			}
			r.conditions = append(r.conditions, c)
			continue
		}
		r.paths = append(r.paths, path)
		if verb == "uses" {
			r.steps = append(r.steps, strings.Split(path, "."))
		}
	}
	return r
}

// NewTable returns the built-in table with more rows.
func NewTable(rows []string) (Table, error) {
	table := Table{}
	for _, row := range append(strings.Split(builtIn, "\n"), rows...) {
		words := strings.Fields(row)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if len(words) < 4 || !slices.Contains([]string{"makes", "spreads", "uses"}, words[1]) {
			return nil, fmt.Errorf("%q is not of the form KIND.GROUP makes|spreads|uses TARGET PATH", row)
		}
		kind, group, _ := strings.Cut(words[0], ".")
		id := manifest.ID{Group: group, Kind: kind}
		table[id] = append(table[id], newRule(words[1], words[2], words[3:]...))
	}
	return table, nil
}

func (t Table) rulesFor(id manifest.ID) []rule { return t[manifest.ID{Group: id.Group, Kind: id.Kind}] }

// eachField visits the strings at a path, in which * stands for each item of a list.
func eachField(value any, at, path []string, visit func(field []string, text string)) {
	items, _ := value.([]any)
	fields, _ := value.(map[string]any)
	switch text, _ := value.(string); {
	case len(path) == 0:
		if text != "" {
			visit(slices.Clone(at), text)
		}
	case path[0] == "*":
		for i, item := range items {
			eachField(item, append(at, strconv.Itoa(i)), path[1:], visit)
		}
	case fields[path[0]] != nil:
		eachField(fields[path[0]], append(at, path[0]), path[1:], visit)
	}
}

// expand fills in each {PATH|OTHER} of a pattern. It gives no name if a field is absent.
func expand(pattern string, object manifest.Object) []string {
	head, rest, hasField := strings.Cut(pattern, "{")
	if !hasField {
		return []string{pattern}
	}
	choices, tail, _ := strings.Cut(rest, "}")
	var names []string
	for path := range strings.SplitSeq(choices, "|") {
		if len(names) > 0 {
			break
		}
		eachField(map[string]any(object), nil, strings.Split(path, "."), func(_ []string, text string) {
			for _, end := range expand(tail, object) {
				names = append(names, head+text+end)
			}
		})
	}
	return names
}
