package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file fits a review's parts on one screen. What does not fit is counted, and the JSON has all of it.

const (
	screenLines = 40
	screenWidth = 160
	// textWidth leaves room for the mark that starts a line.
	textWidth = screenWidth - len("! ")
)

// screenOf gives each entry several lines if all then fit. Otherwise each gets as few as it can, and the last ones are left out.
func screenOf(parts []part) []summary {
	const room = screenLines - 2 // the verdict, and the gap before the hunks
	blocks := blocksOf(parts, true)
	if heightOf(blocks) > room {
		blocks = blocksOf(parts, false)
	}
	if heightOf(blocks) > room && len(blocks[0].pinned) > room/3 {
		parts = slices.Clone(parts)
		parts[0].Entries = withLossesPacked(parts[0].Entries)
		blocks = blocksOf(parts, false)
	}
	for heightOf(blocks) > room {
		weight := func(b *block) int { return b.spareLines() * b.Yields }
		longest := slices.MaxFunc(blocks, func(a, b *block) int { return cmp.Compare(weight(a), weight(b)) })
		if weight(longest) == 0 {
			break
		}
		longest.dropLast()
	}
	var summaries []summary
	for _, b := range blocks {
		summaries = append(summaries, summary{b.Title, b.lines()})
	}
	return summaries
}

// withLossesPacked names every loss of data, without the reason for each.
func withLossesPacked(entries []entry) []entry {
	packed := slices.Clone(entries)
	for i, e := range packed {
		if e.IsPinned {
			packed[i].Tail = " (-o json says why)"
			packed[i].Details = nil
		}
	}
	return joined(packed)
}

// block is a part in lines.
type block struct {
	part
	// pinned come first and always stay. others has the lines of each of the other entries that are shown.
	pinned  []summaryLine
	others  [][]summaryLine
	leftOut int
}

func blocksOf(parts []part, isRoomy bool) []*block {
	var blocks []*block
	for _, p := range parts {
		b := &block{part: p}
		for _, e := range p.Entries {
			switch {
			case e.IsPinned:
				b.pinned = append(b.pinned, e.narrowLines(isRoomy)...)
			case len(b.others) < screenLines:
				b.others = append(b.others, e.narrowLines(isRoomy))
			default:
				b.leftOut++
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func heightOf(blocks []*block) int {
	height := 0
	for _, b := range blocks {
		height += len(b.lines()) + 2 // a gap and its title
	}
	return height
}

func (b *block) spareLines() int { return len(slices.Concat(b.others...)) }

func (b *block) dropLast() {
	b.others = b.others[:len(b.others)-1]
	b.leftOut++
}

func (b *block) lines() []summaryLine {
	lines := slices.Concat(b.pinned, slices.Concat(b.others...))
	if b.leftOut == 0 {
		return lines
	}
	others := lists.Without(b.Entries, func(e entry) bool { return e.IsPinned })
	hidesWarning := slices.ContainsFunc(others[len(b.others):], func(e entry) bool { return e.Warning })
	return append(lines, summaryLine{fmt.Sprintf("… and %d more, which -o json lists", b.leftOut), hidesWarning})
}

func fits(text string) bool { return utf8.RuneCountInString(text) <= textWidth }

func (e entry) narrowLines(isRoomy bool) []summaryLine {
	most := 2
	if isRoomy {
		most = 4
	}
	var lines []summaryLine
	for _, text := range e.rows(isRoomy) {
		limit := most
		if e.IsPinned {
			limit = math.MaxInt
		}
		for i, piece := range wrapped(text, limit) {
			lines = append(lines, summaryLine{piece, e.Warning && i == 0})
		}
	}
	for _, detail := range e.Details {
		for _, piece := range wrapped("  "+manifest.Printable(detail), most/2) {
			lines = append(lines, summaryLine{Text: piece})
		}
	}
	return lines
}

// rows shares out the names between lines that each say the whole of it.
func (e entry) rows(isRoomy bool) []string {
	const mostRows = 3
	var rows []string
	switch {
	case e.IsCritical && isRoomy:
		for _, name := range e.Names {
			rows = append(rows, e.line(name))
		}
		return rows
	case e.IsPinned:
		return []string{e.line(strings.Join(withoutRepeatedKinds(e.Names), ", "))}
	}
	for names := e.Names; ; {
		isLast := !isRoomy || e.Shown > 0 || len(rows) == mostRows-1 || len(names) <= 1 || !fits(e.line(names[0]))
		row := func(count int) string {
			if isLast {
				return e.line(phrase.FirstNames(names, count))
			}
			return e.line(strings.Join(names[:count], ", "))
		}
		count := min(len(names), e.shown())
		for count > 1 && !fits(row(count)) {
			count--
		}
		rows = append(rows, row(count))
		if names = names[count:]; isLast || len(names) == 0 {
			return rows
		}
	}
}

func withoutRepeatedKinds(names []string) []string {
	short := slices.Clone(names)
	for i := 1; i < len(names); i++ {
		kind, _, _ := strings.Cut(names[i-1], " ")
		short[i] = strings.TrimPrefix(names[i], kind+" ")
	}
	return short
}

// wrapped breaks a text at its spaces, and cuts it after so many lines.
func wrapped(text string, most int) []string {
	const indent = "    "
	var lines []string
	for !fits(text) {
		head := string([]rune(text)[:textWidth-1])
		if len(lines) == most-1 {
			return append(lines, head+"…")
		}
		if space := strings.LastIndex(head, " "); space > len(head)/2 {
			head = head[:space]
		}
		lines = append(lines, head)
		text = indent + strings.TrimLeft(text[len(head):], " ")
	}
	return append(lines, text)
}
