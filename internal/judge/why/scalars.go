package why

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// scalar is one scalar of a YAML file, also one in a patch or in values that the file holds as text.
type scalar struct {
	Line int
	// Path leads to it from its document, whose Kind that is. Inner is the part of Path inside the innermost text.
	Path, Inner []string
	Kind        string
	Text        string
	// Type is "str", "int", "float" or "bool".
	Type string
}

// scalarsIn lists the scalars of a file. One that is no YAML has none.
func scalarsIn(data []byte) []scalar {
	var all []scalar
	editScalars(data, func(_ int, found scalar) (string, bool) {
		all = append(all, found)
		return found.Text, true
	})
	return all
}

// editScalars gives each scalar, by its place in scalarsIn, a new text or removes it. Removing the value of a JSON patch removes its step.
func editScalars(data []byte, edit func(index int, found scalar) (text string, keep bool)) []byte {
	e := &scalarEditor{edit: edit}
	edited, _ := e.stream(string(manifest.UTF8(data)), scalar{}, true)
	return []byte(edited)
}

type scalarEditor struct {
	edit         func(int, scalar) (string, bool)
	count, edits int
}

// stream is false for text that is no YAML of maps or lists. outer has the line before the text's first, if lines count.
func (e *scalarEditor) stream(text string, outer scalar, linesCount bool) (string, bool) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return text, false
		}
		documents = append(documents, document)
	}
	if !slices.ContainsFunc(documents, func(document *yaml.Node) bool { return len(document.Content[0].Content) > 0 }) {
		return text, false
	}
	before := e.edits
	for _, document := range documents {
		at := scalar{Line: outer.Line, Path: outer.Path, Kind: outer.Kind}
		if kind := manifest.TextAt(document.Content[0], "kind"); at.Kind != manifest.Secret && kind != "" {
			at.Kind = kind
		}
		e.visit(document.Content[0], at, linesCount)
	}
	if e.edits == before {
		return text, true
	}
	var out strings.Builder
	for _, document := range documents {
		encoded, _ := yaml.Marshal(document) // it was decoded
		out.WriteString("---\n" + string(encoded))
	}
	return strings.TrimPrefix(out.String(), "---\n"), true
}

// visit is false if the node is to be removed.
func (e *scalarEditor) visit(node *yaml.Node, at scalar, linesCount bool) (keep bool) {
	below := func(step string) scalar {
		return scalar{Line: at.Line, Kind: at.Kind, Path: append(slices.Clip(at.Path), step), Inner: append(slices.Clip(at.Inner), step)}
	}
	var kept []*yaml.Node
	switch node.Kind {
	case yaml.ScalarNode:
		return e.scalar(node, at, linesCount)
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if e.visit(pair[1], below(pair[0].Value), linesCount) {
				kept = append(kept, pair...)
			}
		}
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if e.visit(item, below(strconv.Itoa(i)), linesCount) {
				kept = append(kept, item)
			}
		}
	default:
		return true
	}
	lostSome := len(kept) < len(node.Content)
	node.Content = kept
	isPatchEntry := len(at.Path) > 1 && at.Path[len(at.Path)-2] == "patches"
	isEmptied := len(kept) == 0 || manifest.TextAt(node, "op") != "" || isPatchEntry
	return !lostSome || !isEmptied
}

func (e *scalarEditor) scalar(node *yaml.Node, at scalar, linesCount bool) (keep bool) {
	if linesCount {
		at.Line += node.Line
	}
	key := strings.Join(at.Path[max(0, len(at.Path)-1):], "")
	if paths.IsYAMLFile(key) || slices.Contains([]string{"patch", "resourcesTemplate", "values"}, key) {
		if text, isYAML := e.stream(node.Value, at, linesCount && node.Style&yaml.LiteralStyle != 0); isYAML {
			node.Value = text
			return strings.TrimSpace(text) != "[]"
		}
	}
	if node.Tag == "!!null" {
		return true
	}
	at.Text, at.Type = node.Value, strings.TrimPrefix(node.Tag, "!!")
	text, keep := e.edit(e.count, at)
	e.count++
	if !keep || text != node.Value {
		e.edits++
		node.Value = text
	}
	return keep
}
