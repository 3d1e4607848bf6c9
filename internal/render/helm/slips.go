package helm

import (
	"math"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
)

// Helm prints the faults against a schema as a tree, in any order, with all that each alternative of a oneOf lacks.
// This file keeps only the faults against the alternative that the values come closest to.

// fault is one line of that tree.
type fault struct {
	text   string
	causes []fault
}

// withOnlySlips rewrites each such tree in a message as a list, in order.
func withOnlySlips(message string) string {
	var out []string
	for lines := strings.Split(strings.TrimRight(message, "\n"), "\n"); len(lines) > 0; {
		var faults []fault
		if faults, lines = parseFaults(lines, "- "); faults == nil {
			out, lines = append(out, lines[0]), lines[1:]
		}
		for _, slip := range (fault{causes: faults}).slips() {
			out = append(out, "- "+slip)
		}
	}
	return strings.Join(out, "\n") + "\n"
}

// parseFaults reads the items with this start, and returns the lines after them.
func parseFaults(lines []string, start string) (faults []fault, rest []string) {
	for len(lines) > 0 && strings.HasPrefix(lines[0], start) {
		f := fault{text: lines[0][len(start):]}
		f.causes, lines = parseFaults(lines[1:], "  "+start)
		faults = append(faults, f)
	}
	return faults, lines
}

func (f fault) slips() []string {
	if f.causes == nil && f.text != "" {
		return []string{withNamesInOrder(f.text)}
	}
	isChoice := strings.Contains(f.text, "'oneOf' failed") || strings.Contains(f.text, "'anyOf' failed")
	var all []string
	var nearest [][]string
	least := math.MaxInt
	for _, cause := range f.causes {
		slips := cause.slips()
		all = append(all, slips...)
		switch distance := f.distanceOf(slips); {
		case distance < least:
			nearest, least = [][]string{slips}, distance
		case distance == least:
			nearest = append(nearest, slips)
		}
	}
	if !isChoice {
		return lists.Set(all)
	}
	return shared(nearest)
}

// shared is what is wrong under each of several alternatives. If nothing is, it offers the first few.
func shared(alternatives [][]string) []string {
	common := lists.Filter(alternatives[0], func(slip string) bool {
		return !slices.ContainsFunc(alternatives, func(other []string) bool { return !slices.Contains(other, slip) })
	})
	if len(common) > 0 || slices.ContainsFunc(alternatives, func(slips []string) bool { return slips == nil }) {
		return common
	}
	var firsts []string
	for _, slips := range alternatives {
		firsts = append(firsts, slips[0])
	}
	firsts = lists.Set(firsts)
	return []string{strings.Join(firsts[:min(3, len(firsts))], ", or ")}
}

// distanceOf is how unlikely it is that an alternative with these faults was meant. Another type or tag tells most against it.
func (f fault) distanceOf(slips []string) int {
	place, _, _ := strings.Cut(f.text, ": ")
	distance := 0
	for _, slip := range slips {
		at, problem, _ := strings.Cut(slip, ": ")
		names := strings.Count(problem, "'") / 2
		switch {
		case strings.HasPrefix(problem, "got ") && at == place:
			distance += 1000
		case strings.HasPrefix(problem, "value must be") && strings.Count(at, "/") <= strings.Count(place, "/")+1:
			distance += 100
		case strings.HasPrefix(problem, "missing propert") && at == place:
			distance += 3 * names
		case strings.HasPrefix(problem, "additional propert") && at == place:
			distance += 2 * names
		default:
			distance++
		}
	}
	return distance
}

// withNamesInOrder sorts the keys that a fault lists.
func withNamesInOrder(text string) string {
	const before, after = ": additional properties ", " not allowed"
	place, names, listsKeys := strings.Cut(text, before)
	if !listsKeys {
		return text
	}
	return place + before + strings.Join(lists.Set(strings.Split(strings.TrimSuffix(names, after), ", ")), ", ") + after
}
