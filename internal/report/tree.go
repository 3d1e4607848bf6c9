package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Tree draws what applies what, in the manner of flux tree.
func Tree(trees []*listing.Node) []byte {
	var out []byte
	var draw func(n *listing.Node, lead, indent string)
	draw = func(n *listing.Node, lead, indent string) {
		out = fmt.Appendln(out, lead+manifest.Printable(n.Label))
		for i, child := range n.Children {
			if i < len(n.Children)-1 {
				draw(child, indent+"├── ", indent+"│   ")
			} else {
				draw(child, indent+"└── ", indent+"    ")
			}
		}
	}
	for _, tree := range trees {
		draw(tree, "", "")
	}
	return out
}

// Mermaid draws the same trees as a flowchart, with a dotted arrow for each dependsOn.
func Mermaid(trees []*listing.Node) []byte {
	out := []byte("flowchart LR\n")
	count := 0
	for _, tree := range trees {
		numbers, dependsOn := map[int]int{}, map[int][]int{}
		var draw func(n *listing.Node) int
		draw = func(n *listing.Node) int {
			count++
			number := count
			numbers[n.Unit], dependsOn[n.Unit] = number, n.DependsOn
			out = fmt.Appendf(out, "  n%d[\"%s\"]\n", number, mermaidText(manifest.Printable(n.Label)))
			for _, child := range n.Children {
				inner := draw(child)
				out = fmt.Appendf(out, "  n%d --> n%d\n", number, inner)
			}
			return number
		}
		draw(tree)
		for _, unit := range slices.Sorted(maps.Keys(dependsOn)) {
			for _, needed := range dependsOn[unit] {
				if numbers[needed] > 0 {
					out = fmt.Appendf(out, "  n%d -. dependsOn .-> n%d\n", numbers[unit], numbers[needed])
				}
			}
		}
	}
	return out
}

// Lines prints plain lines.
func Lines(lines []string) []byte {
	var out []byte
	for _, line := range lines {
		out = fmt.Appendln(out, manifest.Printable(line))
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
