package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file lays out a part as a table in Markdown.

const (
	rowsShown   = 12
	longestCell = 1500
)

// markdown takes at most so many bytes. Rows past the first few are collapsed, but for losses of data.
func (p part) markdown(room int) string {
	const reserve = 400 // for headings, and the count of what is left out
	if p.Title == acceptTitle {
		var lines strings.Builder
		for _, e := range p.Entries {
			lines.WriteString(e.line("") + "\n")
		}
		return "#### " + p.Title + "\n\n" + fence("text", lines.String())
	}
	var open, closed []string
	size, leftOut := reserve, 0
	for _, e := range slices.Concat(p.pinned(), lists.Without(p.Entries, entry.isPinned)) {
		row := p.rowOf(e)
		switch size += len(row); {
		case size > room && e.IsPinned:
			leftOut += len(e.Names)
		case size > room:
			leftOut++
		case e.IsPinned || len(open) < rowsShown || p.IsAside:
			open = append(open, row)
		default:
			closed = append(closed, row)
		}
	}
	text := p.table(open)
	if len(closed) > 0 {
		text += "\n" + folded(fmt.Sprint(len(closed), " more"), p.table(closed))
	}
	if leftOut > 0 {
		text += fmt.Sprintf("\n**%s left out**\n", phrase.Count(leftOut, "more line"))
	}
	if p.IsAside {
		return folded(fmt.Sprintf("<b>%s</b> (%d)", p.Title, len(p.Entries)), text)
	}
	return "#### " + p.Title + "\n\n" + text
}

// pinned splits the losses of data into short rows, so that as many as can are shown.
func (p part) pinned() []entry {
	const namesInRow = 20
	var rows []entry
	for _, e := range lists.Filter(p.Entries, entry.isPinned) {
		for names := range slices.Chunk(e.Names, namesInRow) {
			e.Names = names
			rows = append(rows, e)
		}
	}
	return rows
}

// pinnedBytes is the room that the losses of data take.
func pinnedBytes(parts []part) int {
	size := 0
	for _, p := range parts {
		for _, e := range p.pinned() {
			size += len(p.rowOf(e))
		}
	}
	return size
}

func (e entry) isPinned() bool { return e.IsPinned }

func folded(summary, markdown string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + markdown + "\n</details>\n"
}

// table is a list for a part that is an aside.
func (p part) table(rows []string) string {
	if p.IsAside || len(rows) == 0 {
		return strings.Join(rows, "")
	}
	header := "| What | Where | Details |\n|---|---|---|\n"
	if p.Entries[0].Label == "" {
		header = "| Cluster | Objects |\n|---|---|\n"
	}
	return header + strings.Join(rows, "")
}

func (p part) rowOf(e entry) string {
	if p.IsAside {
		return "- " + prose(shortened(e.line(phrase.FirstNames(e.Names, e.shown())))) + "\n"
	}
	shown := min(len(e.Names), e.shown())
	if e.IsPinned {
		shown = len(e.Names)
	}
	var names []string
	for _, name := range e.Names[:shown] {
		names = append(names, inCell(shortened(name)))
	}
	if shown < len(e.Names) {
		names = append(names, fmt.Sprintf("and %d more", len(e.Names)-shown))
	}
	if e.Where != "" {
		names = append(names, "in "+inCell(shortened(e.Where)))
	}
	why := inCell(shortened(e.Why))
	for _, detail := range e.Details {
		why += "<br>" + inCell(shortened(detail))
	}
	cells := []string{strings.Join(names, "<br>"), why}
	if label := inCell(e.Label); e.Warning && strings.HasPrefix(e.Label, check.Error) || e.IsPinned {
		cells = append([]string{":x: **" + label + "**"}, cells...)
	} else if e.Warning {
		cells = append([]string{":warning: **" + label + "**"}, cells...)
	} else if label != "" {
		cells = append([]string{label}, cells...)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func shortened(text string) string {
	if text = manifest.Printable(text); len(text) > longestCell {
		return strings.ToValidUTF8(text[:longestCell], "") + "…"
	}
	return text
}

// inCell gives a bar another shape, since not even code can hold one in a table.
func inCell(text string) string {
	return prose(strings.ReplaceAll(manifest.Printable(text), "|", "¦"))
}
