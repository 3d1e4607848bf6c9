package listing

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Node is a cluster, a unit or an object.
type Node struct {
	Label string
	// Unit numbers the units of a cluster from 1, and is 0 for anything else. DependsOn has such numbers.
	Unit      int
	DependsOn []int
	Children  []*Node
}

// Trees says what applies what, in each cluster.
func Trees(clusters []*model.Snapshot, selection model.Selection, objects bool) []*Node {
	var trees []*Node
	for _, c := range clusters {
		trees = append(trees, treeOf(c, selection, objects))
	}
	return trees
}

// treeOf keeps the selected units, with what lies above and below them.
func treeOf(c *model.Snapshot, selection model.Selection, objects bool) *Node {
	children := map[*model.Unit][]*model.Unit{}
	numbers := map[*model.Unit]int{}
	for i, u := range c.Units {
		children[u.Parent] = append(children[u.Parent], u)
		numbers[u] = i + 1
	}
	var grow func(u *model.Unit, selected bool) *Node
	grow = func(u *model.Unit, selected bool) *Node {
		selected = selected || selection.Has(u)
		n := &Node{Label: u.ID.Kind + "/" + u.ID.Path(), Unit: numbers[u]}
		if u.Unrendered() {
			n.Label += " (" + u.State.String() + ")"
		} else if u.Manifest.Suspended() {
			n.Label += " (suspended)"
		}
		for _, id := range u.Manifest.DependsOn() {
			if needed := c.Unit(id); needed != nil {
				n.DependsOn = append(n.DependsOn, numbers[needed])
			}
		}
		for _, child := range children[u] {
			if grown := grow(child, selected); grown != nil {
				n.Children = append(n.Children, grown)
			}
		}
		for _, object := range u.Objects {
			id := object.ID()
			isChild := c.Unit(id) != nil && c.Unit(id).Parent == u
			if objects && selected && !isChild {
				n.Children = append(n.Children, &Node{Label: id.Kind + "/" + id.Path()})
			}
		}
		if !selected && len(n.Children) == 0 {
			return nil
		}
		return n
	}
	return &Node{Label: c.Dir, Children: slices.DeleteFunc([]*Node{grow(c.Root, false)}, func(n *Node) bool { return n == nil })}
}
