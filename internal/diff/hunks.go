package diff

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Line is a line of a hunk. Op is ' ', '-' or '+'.
type Line struct {
	Op    byte
	Text  string
	Field *manifest.Field
}

// Hunk is a run of changes with their context.
type Hunk struct {
	BeforeStart, BeforeLines int
	AfterStart, AfterLines   int
	Field                    string // of its first change
	Lines                    []Line
}

// Header is the hunk's first line in a unified diff.
func (h Hunk) Header() string {
	header := fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", h.BeforeStart, h.BeforeLines, h.AfterStart, h.AfterLines, manifest.Printable(h.Field))
	return strings.TrimSuffix(header, " ")
}

// Unified prints hunks.
func Unified(hunks []Hunk) string {
	var text strings.Builder
	for _, hunk := range hunks {
		text.WriteString(hunk.Header() + "\n")
		for _, line := range hunk.Lines {
			text.WriteByte(line.Op)
			text.WriteString(line.Text)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// Hunks compares two texts, and keeps this many lines of context.
func Hunks(before, after []manifest.Line, context int) []Hunk {
	script := editScript(before, after)
	var hunks []Hunk
	beforeLine, afterLine, counted := 0, 0, 0
	count := func(lines []Line) (inBefore, inAfter int) {
		for _, line := range lines {
			if line.Op != '+' {
				inBefore++
			}
			if line.Op != '-' {
				inAfter++
			}
		}
		return inBefore, inAfter
	}
	for first := 0; first < len(script); first++ {
		if script[first].Op == ' ' {
			continue
		}
		last := first
		for next := first + 1; next < len(script) && next-last-1 <= 2*context; next++ {
			if script[next].Op != ' ' {
				last = next
			}
		}
		start := max(0, first-context)
		hunk := Hunk{Lines: script[start:min(len(script), last+1+context)]}
		if len(before) > 0 && len(after) > 0 {
			hunk.Field = script[first].Field.String()
		}
		skippedBefore, skippedAfter := count(script[counted:start])
		beforeLine, afterLine, counted = beforeLine+skippedBefore, afterLine+skippedAfter, start
		hunk.BeforeLines, hunk.AfterLines = count(hunk.Lines)
		// An empty range names the line before it.
		hunk.BeforeStart, hunk.AfterStart = beforeLine+min(1, hunk.BeforeLines), afterLine+min(1, hunk.AfterLines)
		hunks, first = append(hunks, hunk), last
	}
	return hunks
}

// exactLimit is the most lines that go-diff sees at once. Without a timeout it is
// quadratic and cannot be stopped, and with one its result depends on the machine.
const exactLimit = 2000

func editScript(before, after []manifest.Line) []Line {
	s := scripter{lines: make([]Line, 0, max(len(before), len(after)))}
	if len(before)+len(after) > exactLimit {
		from := anchor{}
		for _, at := range anchors(before, after) {
			s.compare(before[from.before:at.before], after[from.after:at.after])
			s.add(' ', after[at.after:at.after+1])
			from = anchor{at.before + 1, at.after + 1}
		}
		before, after = before[from.before:], after[from.after:]
	}
	s.compare(before, after)
	return s.lines
}

type scripter struct{ lines []Line }

func (s *scripter) add(op byte, lines []manifest.Line) {
	for _, line := range lines {
		s.lines = append(s.lines, Line{op, line.Text, line.Field})
	}
}

func (s *scripter) compare(before, after []manifest.Line) {
	same := 0
	for same < min(len(before), len(after)) && before[same].Text == after[same].Text {
		same++
	}
	s.add(' ', after[:same])
	before, after = before[same:], after[same:]
	switch {
	case len(before) == 0 || len(after) == 0:
		s.add('-', before)
		s.add('+', after)
	case len(before)+len(after) > exactLimit: // correct, though perhaps not the shortest
		s.compare(before[:len(before)/2], after[:len(after)/2])
		s.compare(before[len(before)/2:], after[len(after)/2:])
	default:
		s.compareExactly(before, after)
	}
}

func (s *scripter) compareExactly(before, after []manifest.Line) {
	symbols := map[string]rune{}
	encode := func(lines []manifest.Line) []rune {
		encoded := make([]rune, len(lines))
		for i, line := range lines {
			if symbols[line.Text] == 0 {
				symbols[line.Text] = rune(len(symbols) + 1) //nolint:gosec // at most exactLimit
			}
			encoded[i] = symbols[line.Text]
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	for _, run := range differ.DiffMainRunes(encode(before), encode(after), false) {
		switch n := utf8.RuneCountInString(run.Text); run.Type {
		case diffmatchpatch.DiffDelete:
			s.add('-', before[:n])
			before = before[n:]
		case diffmatchpatch.DiffInsert:
			s.add('+', after[:n])
			after = after[n:]
		case diffmatchpatch.DiffEqual:
			s.add(' ', after[:n])
			before, after = before[n:], after[n:]
		}
	}
}

type anchor struct{ before, after int }

// anchors returns the longest run, in order, of lines that occur once on each side.
func anchors(before, after []manifest.Line) []anchor {
	type occurrence struct{ inBefore, inAfter, at int }
	seen := make(map[string]occurrence, len(before))
	for i, line := range before {
		seen[line.Text] = occurrence{inBefore: seen[line.Text].inBefore + 1, at: i}
	}
	for _, line := range after {
		o := seen[line.Text]
		o.inAfter++
		seen[line.Text] = o
	}
	var unique []anchor
	var previous, tails []int // tails[k] ends the best run of length k+1
	for i, line := range after {
		if o := seen[line.Text]; o.inBefore == 1 && o.inAfter == 1 {
			k := sort.Search(len(tails), func(k int) bool { return unique[tails[k]].before > o.at })
			if previous = append(previous, -1); k > 0 {
				previous[len(unique)] = tails[k-1]
			}
			if k == len(tails) {
				tails = append(tails, 0)
			}
			tails[k], unique = len(unique), append(unique, anchor{o.at, i})
		}
	}
	var run []anchor
	for at := slices.Concat([]int{-1}, tails)[len(tails)]; at >= 0; at = previous[at] {
		run = append(run, unique[at])
	}
	slices.Reverse(run)
	return run
}

// capHunks keeps whole lines up to this many bytes, and returns how many it left out.
func capHunks(hunks []Hunk, limit int) (kept []Hunk, cutLines int) {
	if limit <= 0 {
		return hunks, 0
	}
	for _, hunk := range hunks {
		limit -= len(hunk.Header()) + 1
		fitting := 0
		for _, line := range hunk.Lines {
			if limit -= len(line.Text) + 2; limit >= 0 {
				fitting++
			}
		}
		if cutLines += len(hunk.Lines) - fitting; fitting > 0 {
			hunk.Lines = hunk.Lines[:fitting]
			kept = append(kept, hunk)
		}
	}
	return kept, cutLines
}
