package generator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// match is a directory that fits the pathPattern. Without a pattern there is one, which has no captures.
type match struct {
	dir      string
	captures map[string]string
}

// lowered is the match as names and labels see it.
func (m match) lowered() match {
	captures := maps.Clone(m.captures)
	for name, value := range captures {
		captures[name] = strings.ToLower(value)
	}
	return match{m.dir, captures}
}

// split parts a text into literal pieces and, at the odd places, the names of captures.
func split(text string) ([]string, error) {
	var pieces []string
	for rest := text; ; {
		literal, after, opens := strings.Cut(rest, "{")
		name, after, closes := strings.Cut(after, "}")
		if opens != closes || strings.Contains(literal, "}") {
			return nil, fmt.Errorf("the braces of %q do not pair", text)
		}
		pieces = append(pieces, literal)
		if !opens {
			return pieces, nil
		}
		pieces = append(pieces, name)
		rest = after
	}
}

func (m match) fill(text string) (string, error) {
	if m.captures == nil {
		return text, nil
	}
	pieces, err := split(text)
	for i := 1; i < len(pieces); i += 2 {
		value, known := m.captures[pieces[i]]
		if !known {
			return "", fmt.Errorf("%q uses {%s}, which the pathPattern does not capture", text, pieces[i])
		}
		pieces[i] = value
	}
	return strings.Join(pieces, ""), err
}

func (m match) fillSteps(written []Copy) ([]Copy, error) {
	steps := slices.Clone(written)
	for i := range steps {
		var fromErr, toErr error
		steps[i].From, fromErr = m.fill(steps[i].From)
		steps[i].To, toErr = m.fill(steps[i].To)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

func compile(pattern string) (*regexp.Regexp, error) {
	pieces, err := split(pattern)
	if err != nil {
		return nil, err
	}
	// A capture's name is also the key of a label.
	isName := regexp.MustCompile(`^[A-Za-z](\w{0,61}[A-Za-z0-9])?$`).MatchString
	seen := map[string]bool{}
	for i, piece := range pieces {
		switch {
		case i%2 == 0:
			pieces[i] = regexp.QuoteMeta(piece)
		case !isName(piece):
			return nil, fmt.Errorf("{%s} is not a valid name for a capture", piece)
		case seen[piece]:
			return nil, fmt.Errorf("{%s} is captured twice", piece)
		default:
			seen[piece] = true
			pieces[i] = "(?P<" + piece + ">[^/]+)"
		}
	}
	return regexp.Compile("^" + strings.Join(pieces, "") + "$")
}

func (g Spec) matches(tree *source.Tree) ([]match, error) {
	_, pattern, hasPath := strings.Cut(g.PathPattern, "/")
	if !hasPath || tree == nil {
		return nil, errors.New("it must be @ALIAS/PATH")
	}
	fits, err := compile(pattern)
	if err != nil {
		return nil, err
	}
	var matches []match
	for _, dir := range tree.Dirs() {
		values := fits.FindStringSubmatch(dir)
		if values == nil || dir == "." {
			continue
		}
		m := match{dir: dir, captures: map[string]string{}}
		for i, value := range values[1:] {
			if len(validation.IsValidLabelValue(strings.ToLower(value))) > 0 {
				return nil, fmt.Errorf("%s captures %q, which is not valid as a label", dir, value)
			}
			m.captures[fits.SubexpNames()[i+1]] = value
		}
		matches = append(matches, m)
	}
	return matches, nil
}
