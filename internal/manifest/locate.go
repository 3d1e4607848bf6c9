package manifest

import (
	"bytes"
	"strconv"

	yaml "go.yaml.in/yaml/v3"
)

// Positions knows the line of each field in a file. It is built on yaml/v3,
// whose values differ from Kubernetes' own, so it gives out nothing but lines and text as written.
type Positions struct {
	documents []*yaml.Node
	// wide has the place of each key, for the maps that are too large to search.
	wide map[*yaml.Node]map[string]int
}

// Locate reads the positions in a YAML stream, as far as it can be parsed.
func Locate(data []byte) Positions {
	positions := Positions{wide: map[*yaml.Node]map[string]int{}}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return positions
		}
		for _, root := range document.Content {
			positions.documents = append(positions.documents, root)
			positions.index(root)
			if _, items := positions.child(root, "items"); items != nil {
				positions.documents = append(positions.documents, items.Content...)
			}
		}
	}
}

func (p Positions) index(node *yaml.Node) {
	if node.Kind == yaml.MappingNode && len(node.Content) > 200 {
		p.wide[node] = map[string]int{}
		for i := len(node.Content) - 2; i >= 0; i -= 2 {
			p.wide[node][node.Content[i].Value] = i
		}
	}
	for _, inner := range node.Content {
		p.index(inner)
	}
}

// Line returns the line of a field in the document that has this kind, name and
// namespace, where an empty one matches any. If the field is not all there, it
// returns the line of the nearest enclosing one and false. No document gives 0.
func (p Positions) Line(id ID, field ...string) (line int, whole bool) {
	deepest := -1
	for _, document := range p.documents {
		differs := func(wanted string, at ...string) bool { return wanted != "" && TextAt(document, at...) != wanted }
		if differs(id.Kind, "kind") || differs(id.Name, "metadata", "name") || differs(id.Namespace, "metadata", "namespace") {
			continue
		}
		if _, at, depth := p.descend(document, field); depth > deepest {
			line, deepest = at, depth
		}
	}
	return line, deepest == len(field)
}

// Written returns a scalar of the first document as it is written, so that 1.30 keeps its zero.
func (p Positions) Written(field ...string) string {
	if len(p.documents) == 0 {
		return ""
	}
	return TextAt(p.documents[0], field...)
}

// TextAt is the scalar at a field of a parsed document, or "".
func TextAt(document *yaml.Node, field ...string) string {
	if node, _, depth := (Positions{}).descend(document, field); depth == len(field) {
		return node.Value
	}
	return ""
}

func (p Positions) descend(node *yaml.Node, field []string) (last *yaml.Node, line, depth int) {
	line = node.Line
	for _, step := range field {
		key, value := p.child(node, step)
		if value == nil {
			break
		}
		node, line = value, key.Line
		depth++
	}
	return node, line, depth
}

func (p Positions) child(node *yaml.Node, step string) (key, value *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	index, err := strconv.Atoi(step)
	isIndex := err == nil && index >= 0 && index < len(node.Content)
	if isIndex && node.Kind == yaml.SequenceNode {
		return node.Content[index], node.Content[index]
	}
	for i := p.wide[node][step]; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
