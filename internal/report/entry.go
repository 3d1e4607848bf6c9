package report

import (
	"cmp"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// entry is one thing that a report says, about any number of objects. Each format lays it out in its own way.
type entry struct {
	// As a line, it reads Lead, the names and Tail.
	Lead  string
	Names []string
	Tail  string
	// As a row of a table, it has Label, the names and Why.
	Label, Why string
	// Details get lines of their own below it.
	Details []string
	// Where names the clusters that have it, unless all do.
	Where   string
	Warning bool
	// IsCritical gives each name a line of its own. IsPinned marks a loss of data, which no format leaves out.
	IsCritical, IsPinned bool
	// Shown is how many names are worth giving, or 0 for namesShown.
	Shown int
}

// part is entries under one heading.
type part struct {
	Title   string
	Entries []entry
	// Yields is how readily it gives up its lines to other parts.
	Yields int
	// IsAside marks one that a page shows only when it is asked to.
	IsAside bool
}

func said(warning bool, label string, texts ...string) []entry {
	var entries []entry
	for _, text := range texts {
		entries = append(entries, entry{Lead: text, Label: label, Why: text, Warning: warning})
	}
	return entries
}

func (e entry) shown() int { return cmp.Or(e.Shown, namesShown) }

func (e entry) line(names string) string {
	text := e.Lead + names + e.Tail
	if e.Where != "" {
		text += " [" + e.Where + "]"
	}
	return manifest.Printable(text)
}

// wholeLines are for a report that has no limit on its width.
func (e entry) wholeLines() []summaryLine {
	lines := []summaryLine{{e.line(phrase.FirstNames(e.Names, e.shown())), e.Warning}}
	if e.IsCritical {
		lines = nil
		for _, name := range e.Names {
			lines = append(lines, summaryLine{e.line(name), e.Warning})
		}
	}
	for _, detail := range e.Details {
		lines = append(lines, summaryLine{Text: "  " + manifest.Printable(detail)})
	}
	return lines
}

// joined makes one entry of those that differ only in their names.
func joined(entries []entry) []entry {
	type wording struct {
		lead, tail, where string
		isCritical        bool
	}
	var all []entry
	var names phrase.Groups[wording]
	at := map[wording]int{}
	for _, e := range entries {
		key := wording{e.Lead, e.Tail, e.Where, e.IsCritical}
		if _, isKnown := at[key]; !isKnown {
			at[key] = len(all)
			all = append(all, e)
		}
		for _, name := range e.Names {
			names.Add(key, name)
		}
	}
	for key, own := range names.All() {
		all[at[key]].Names = own
	}
	return all
}
