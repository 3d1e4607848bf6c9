package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// foldFrom is how many different objects must share a change before it is shown only once.
const foldFrom = 3

// section is hunks under one heading: those of one object, or those that several share.
type section struct {
	Action string
	// Before and After are the headings of the two sides.
	Before, After string
	// Objects names every object that the section stands for.
	Objects  []string
	Hunks    []textdiff.Hunk
	CutLines int
}

type member struct {
	cluster string
	*diff.Change
}

// sections shows a hunk once if its edits recur on many objects, or on one object in several clusters.
func sections(result diff.Result, fold bool) []section {
	var members []member
	var signatures [][]string
	sharers := map[string][]int{}
	for _, cluster := range result.Clusters {
		for i := range cluster.Changes {
			if change := &cluster.Changes[i]; len(change.Hunks)+change.CutHunkLines > 0 {
				signatures = append(signatures, nil)
				for _, hunk := range change.Hunks {
					signature := signatureOf(hunk, change)
					if fold {
						sharers[signature] = append(sharers[signature], len(members))
					}
					signatures[len(members)] = append(signatures[len(members)], signature)
				}
				members = append(members, member{cluster.Name, change})
			}
		}
	}
	for signature, list := range sharers {
		sharers[signature] = slices.Compact(list)
	}
	var found []section
	for index, m := range members {
		bySharers := map[string]int{} // hunks with the same sharers go under one heading
		place := func(group []int) *section {
			key := fmt.Sprint(group)
			if _, exists := bySharers[key]; !exists {
				bySharers[key] = len(found)
				found = append(found, newSection(members, group, len(result.Clusters) > 1))
			}
			return &found[bySharers[key]]
		}
		for i, hunk := range m.Hunks {
			group := sharers[signatures[index][i]]
			oneObject := len(group) == 2 && members[group[0]].Object == members[group[1]].Object
			if len(group) < foldFrom && !oneObject {
				group = []int{index}
			}
			if group[0] == index {
				s := place(group)
				s.Hunks = append(s.Hunks, hunk)
			}
		}
		if m.CutHunkLines > 0 {
			place([]int{index}).CutLines = m.CutHunkLines
		}
	}
	return found
}

// signatureOf is a hunk's edits and their fields, without context or line numbers.
func signatureOf(hunk textdiff.Hunk, change *diff.Change) string {
	var signature strings.Builder
	if change.CutHunkLines > 0 { // what was cut may differ
		fmt.Fprintf(&signature, "%p", change)
	}
	for i, line := range hunk.Lines {
		if line.Op == ' ' {
			continue
		}
		if i == 0 || hunk.Lines[i-1].Op == ' ' {
			signature.WriteString("@" + line.Field.String() + "\n")
		}
		signature.WriteString(string(line.Op) + line.Text + "\n")
	}
	return signature.String()
}

func newSection(members []member, group []int, nameClusters bool) section {
	first := members[group[0]]
	s := section{Action: first.Action}
	var clusters []string
	seen := map[manifest.ID]bool{}
	for _, index := range group {
		if m := members[index]; !seen[m.Object] {
			seen[m.Object] = true
			s.Objects = append(s.Objects, manifest.Printable(m.Object.String()))
		}
		clusters = append(clusters, members[index].cluster)
	}
	where := ""
	if nameClusters {
		where = " in " + phrase.FirstNames(slices.Compact(clusters), namesShown)
	}
	s.Before = fmt.Sprintf("%s (%s)%s", first.Object, first.Owner, where)
	s.After = s.Before
	switch {
	case len(s.Objects) > 1:
		s.Before = fmt.Sprintf("%d objects%s: %s", len(group), where, phrase.FirstNames(s.Objects, namesShown))
		s.After = fmt.Sprintf("the same change on each, shown for %s", first.Object)
	case first.Action == diff.Added:
		s.Before = "/dev/null"
	case first.Action == diff.Removed:
		s.After = "/dev/null"
	}
	s.Before, s.After = manifest.Printable(s.Before), manifest.Printable(s.After)
	return s
}

// Title is the heading of the side on which the object exists.
func (s section) Title() string {
	if s.Action == diff.Added {
		return s.After
	}
	return s.Before
}

// CutNotice says what the cap on one object's diff left out, or is "".
func (s section) CutNotice() string {
	if s.CutLines == 0 {
		return ""
	}
	return phrase.Count(s.CutLines, "more line") + " cut by --limit-bytes"
}

// fitting returns the parts that fit in maxBytes beside what is used, in order, and a notice of the rest.
func fitting[T any](parts []T, size func(T) int, used, maxBytes int) (kept []T, notice string) {
	const reserve = 100 // for the notice
	total := used
	for _, part := range parts {
		total += size(part)
	}
	if maxBytes <= 0 || total <= maxBytes {
		return parts, ""
	}
	room := maxBytes - used - reserve
	for _, part := range parts {
		if size(part) <= room {
			kept = append(kept, part)
			room -= size(part)
		}
	}
	return kept, fmt.Sprintf("%d of %s cut by --max-bytes", len(parts)-len(kept), phrase.Count(len(parts), "diff"))
}

func bytesOf(text string) int { return len(text) }
