// Package textdiff compares two texts line by line, and prints the hunks.
package textdiff

import (
	"fmt"
	"strings"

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
	context = min(context, len(script))
	var hunks []Hunk
	var beforeLine, afterLine, counted int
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
		beforeLine += skippedBefore
		afterLine += skippedAfter
		counted = start
		hunk.BeforeLines, hunk.AfterLines = count(hunk.Lines)
		// An empty range names the line before it.
		hunk.BeforeStart = beforeLine + min(1, hunk.BeforeLines)
		hunk.AfterStart = afterLine + min(1, hunk.AfterLines)
		hunks = append(hunks, hunk)
		first = last
	}
	return hunks
}

// Cap keeps whole lines up to this many bytes, and returns how many it left out.
func Cap(hunks []Hunk, limit int) (kept []Hunk, cutLines int) {
	if limit <= 0 {
		return hunks, 0
	}
	for _, hunk := range hunks {
		limit -= len(hunk.Header()) + 1
		fitting := 0
		for _, line := range hunk.Lines {
			limit -= len(line.Text) + 2
			if limit >= 0 {
				fitting++
			}
		}
		cutLines += len(hunk.Lines) - fitting
		if fitting > 0 {
			hunk.Lines = hunk.Lines[:fitting]
			kept = append(kept, hunk)
		}
	}
	return kept, cutLines
}
