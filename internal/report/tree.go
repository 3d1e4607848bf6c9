package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// node is a cluster, a unit or an object.
type node struct {
	label    string
	unit     *model.Unit
	children []*node
}

// treeOf keeps the selected units, with what lies above and below them.
func treeOf(c *model.Snapshot, selection model.Selection, objects bool) *node {
	children := map[*model.Unit][]*model.Unit{}
	for _, u := range c.Units {
		children[u.Parent] = append(children[u.Parent], u)
	}
	var grow func(u *model.Unit, selected bool) *node
	grow = func(u *model.Unit, selected bool) *node {
		selected = selected || selection.Has(u)
		n := &node{label: u.ID.Kind + "/" + u.ShownID().Path(), unit: u}
		if u.Unrendered() {
			n.label += " (" + u.State.String() + ")"
		} else if u.Manifest.Suspended() {
			n.label += " (suspended)"
		}
		for _, child := range children[u] {
			if grown := grow(child, selected); grown != nil {
				n.children = append(n.children, grown)
			}
		}
		for _, object := range u.Objects {
			id := object.ID()
			isChild := c.Unit(id) != nil && c.Unit(id).Parent == u
			if objects && selected && !isChild {
				n.children = append(n.children, &node{label: id.Kind + "/" + u.Shown(object).Path()})
			}
		}
		if !selected && len(n.children) == 0 {
			return nil
		}
		return n
	}
	return &node{label: c.Dir, children: slices.DeleteFunc([]*node{grow(c.Root, false)}, func(n *node) bool { return n == nil })}
}

// Tree draws what applies what, in the manner of flux tree.
func Tree(clusters []*model.Snapshot, selection model.Selection, objects bool) []byte {
	var out []byte
	var draw func(n *node, lead, indent string)
	draw = func(n *node, lead, indent string) {
		out = fmt.Appendln(out, lead+manifest.Printable(n.label))
		for i, child := range n.children {
			if i < len(n.children)-1 {
				draw(child, indent+"├── ", indent+"│   ")
			} else {
				draw(child, indent+"└── ", indent+"    ")
			}
		}
	}
	for _, c := range clusters {
		draw(treeOf(c, selection, objects), "", "")
	}
	return out
}

// Mermaid draws the same tree as a flowchart, with a dotted arrow for each dependsOn.
func Mermaid(clusters []*model.Snapshot, selection model.Selection, objects bool) []byte {
	out := []byte("flowchart LR\n")
	count := 0
	for _, c := range clusters {
		numbers := map[*model.Unit]int{}
		var draw func(n *node) int
		draw = func(n *node) int {
			count++
			number := count
			numbers[n.unit] = number
			out = fmt.Appendf(out, "  n%d[\"%s\"]\n", number, mermaidText(manifest.Printable(n.label)))
			for _, child := range n.children {
				inner := draw(child)
				out = fmt.Appendf(out, "  n%d --> n%d\n", number, inner)
			}
			return number
		}
		draw(treeOf(c, selection, objects))
		for _, u := range c.Units {
			for _, id := range u.Manifest.DependsOn() {
				if needed := c.Unit(id); needed != nil && numbers[u] > 0 && numbers[needed] > 0 {
					out = fmt.Appendf(out, "  n%d -. dependsOn .-> n%d\n", numbers[u], numbers[needed])
				}
			}
		}
	}
	return out
}

// mermaidText writes as an entity every character that Mermaid could read as markup, a directive, an icon or a formula.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" /.-()", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
