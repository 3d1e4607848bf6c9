package textdiff

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func linesOf(texts []string) []manifest.Line {
	lines := make([]manifest.Line, len(texts))
	for i, text := range texts {
		lines[i].Text = text
	}
	return lines
}

// applyPrinted is a strict patch: every position, count and old line must be right.
func applyPrinted(old []string, printed string) ([]string, error) {
	var result []string
	read, oldLeft, newLeft := 0, 0, 0
	for line := range strings.Lines(printed) {
		op, text := line[0], strings.TrimSuffix(line[1:], "\n")
		if oldLeft == 0 && newLeft == 0 {
			var oldStart, newStart int
			if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &oldStart, &oldLeft, &newStart, &newLeft); err != nil {
				return nil, fmt.Errorf("%q: %w", line, err)
			}
			oldStart -= min(1, oldLeft)
			if result, read = append(result, old[read:oldStart]...), oldStart; len(result) != newStart-min(1, newLeft) {
				return nil, fmt.Errorf("%q comes after %d lines", line, len(result))
			}
			continue
		}
		if op != '+' {
			if old[read] != text {
				return nil, fmt.Errorf("line %d is %q, not %q", read+1, old[read], text)
			}
			read, oldLeft = read+1, oldLeft-1
		}
		if op != '-' {
			result, newLeft = append(result, text), newLeft-1
		}
	}
	if oldLeft != 0 || newLeft != 0 {
		return nil, errors.New("the last hunk is short")
	}
	return append(result, old[read:]...), nil
}

func wantApplies(t *testing.T, before, after []string, context int) {
	t.Helper()
	printed := Unified(Hunks(linesOf(before), linesOf(after), context))
	if got, err := applyPrinted(before, printed); err != nil || !slices.Equal(got, after) {
		t.Fatalf("%v, from %d lines to %d with:\n%.2000s", err, len(before), len(after), printed)
	}
}

func TestPrintedDiffGivesTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 500 {
		size, distinct := random.IntN(40), 1+random.IntN(30)
		if round%50 == 0 { // past the size that is compared exactly
			size, distinct = 2*exactLimit, 1+random.IntN(4*exactLimit)
		}
		before := make([]string, size)
		for i := range before {
			before[i] = strconv.Itoa(random.IntN(distinct))
		}
		after := slices.Clone(before)
		for range random.IntN(size/10 + 4) {
			from := random.IntN(len(after) + 1)
			added := []string{"", "@@ -1 +1 @@", "--- a", strconv.Itoa(random.IntN(distinct))}[random.IntN(5):]
			after = slices.Replace(after, from, min(len(after), from+random.IntN(4)), added...)
		}
		wantApplies(t, before, after, random.IntN(5))
	}
}

func FuzzHunks(f *testing.F) {
	f.Add("a\nb\nc", "c\nb\n\xff\r", uint8(1))
	f.Fuzz(func(t *testing.T, before, after string, context uint8) {
		wantApplies(t, strings.Split(before, "\n"), strings.Split(after, "\n"), int(context))
	})
}

func TestALargeObjectShowsOnlyItsEdits(t *testing.T) {
	before, after := make([]string, 50_000), make([]string, 50_000)
	for i := range before {
		if before[i], after[i] = strconv.Itoa(i), strconv.Itoa(i); i%5 == 0 {
			after[i] += " edited"
		}
	}
	if got := strings.Count(Unified(Hunks(linesOf(before), linesOf(after), 0)), "\n-"); got != 10_000 {
		t.Errorf("%d lines are removed", got)
	}
}

func TestCapKeepsWholeLines(t *testing.T) {
	hunks := Hunks(nil, linesOf([]string{"one", "two", "three"}), 3)
	if kept, cut := Cap(hunks, 30); cut != 1 || Unified(kept) != "@@ -0,0 +1,3 @@\n+one\n+two\n" {
		t.Errorf("%d lines are cut from %s", cut, Unified(kept))
	}
}
