package manifest

import (
	"bytes"
	"strconv"

	yaml "go.yaml.in/yaml/v3"
)

// Positions knows the line of each field in a file. It is built on yaml/v3,
// whose values differ from Kubernetes' own, so it gives out nothing but lines.
type Positions struct {
	documents []*yaml.Node
}

// Locate reads the positions in a YAML stream, as far as it can be parsed.
func Locate(data []byte) Positions {
	var positions Positions
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return positions
		}
		for _, root := range document.Content {
			positions.documents = append(positions.documents, root)
			if _, items := child(root, "items"); items != nil {
				positions.documents = append(positions.documents, items.Content...)
			}
		}
	}
}

// Line returns the line of a field in the document that has this kind and name,
// where an empty kind or name matches any. If the field is not all there, it
// returns the line of the nearest enclosing one and false. No document gives 0.
func (p Positions) Line(kind, name string, field ...string) (line int, whole bool) {
	deepest := -1
	for _, document := range p.documents {
		if kind != "" && textAt(document, "kind") != kind || name != "" && textAt(document, "metadata", "name") != name {
			continue
		}
		if _, at, depth := descend(document, field); depth > deepest {
			line, deepest = at, depth
		}
	}
	return line, deepest == len(field)
}

func textAt(document *yaml.Node, field ...string) string {
	if node, _, depth := descend(document, field); depth == len(field) {
		return node.Value
	}
	return ""
}

func descend(node *yaml.Node, field []string) (last *yaml.Node, line, depth int) {
	line = node.Line
	for _, step := range field {
		key, value := child(node, step)
		if value == nil {
			break
		}
		node, line = value, key.Line
		depth++
	}
	return node, line, depth
}

func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if index, err := strconv.Atoi(step); node.Kind == yaml.SequenceNode && err == nil && index >= 0 && index < len(node.Content) {
		return node.Content[index], node.Content[index]
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
