package textdiff

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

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
			previous = append(previous, -1)
			if k > 0 {
				previous[len(unique)] = tails[k-1]
			}
			if k == len(tails) {
				tails = append(tails, 0)
			}
			tails[k] = len(unique)
			unique = append(unique, anchor{o.at, i})
		}
	}
	var run []anchor
	for at := slices.Concat([]int{-1}, tails)[len(tails)]; at >= 0; at = previous[at] {
		run = append(run, unique[at])
	}
	slices.Reverse(run)
	return run
}
