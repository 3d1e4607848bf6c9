package textdiff

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file shortens long lines, such as a dashboard's JSON, to the words that change.

const (
	longLine = 200
	// around is how many words and marks stay on each side of a change.
	around   = 12
	ellipsis = "…"
)

// Partners pairs each removed line with the added one that takes its place, in both directions.
func Partners(lines []Line) map[int]int {
	partners := map[int]int{}
	for start := 0; start < len(lines); {
		added := start
		for added < len(lines) && lines[added].Op == '-' {
			added++
		}
		end := added
		for end < len(lines) && lines[end].Op == '+' {
			end++
		}
		for i := range min(added-start, end-added) {
			partners[start+i], partners[added+i] = added+i, start+i
		}
		start = max(end, start+1)
	}
	return partners
}

// Abridged returns hunks for a reader. They no longer apply as a patch.
func Abridged(hunks []Hunk) []Hunk {
	hunks = slices.Clone(hunks)
	for h := range hunks {
		lines := slices.Clone(hunks[h].Lines)
		partners := Partners(lines)
		for i, line := range lines {
			other, isPaired := partners[i]
			switch {
			case line.Op == ' ' && len(line.Text) > longLine:
				lines[i].Text = strings.ToValidUTF8(line.Text[:longLine], "") + ellipsis
			case line.Op == '-' && isPaired && min(len(line.Text), len(lines[other].Text)) > longLine:
				lines[i].Text, lines[other].Text = changedParts(line.Text, lines[other].Text)
			}
		}
		hunks[h].Lines = lines
	}
	return hunks
}

// changedParts keeps the start of both lines, which has their key, and each change with what is around it.
func changedParts(before, after string) (was, is string) {
	script := editScript(wordsOf(before), wordsOf(after))
	isKept := make([]bool, len(script))
	for i, word := range script {
		if word.Op != ' ' || i == 0 {
			for near := max(0, i-around); near < min(len(script), i+around+1); near++ {
				isKept[near] = true
			}
		}
	}
	var old, now strings.Builder
	for i, word := range script {
		switch {
		case !isKept[i] && isKept[i-1]:
			word.Text = ellipsis
		case !isKept[i]:
			continue
		}
		if word.Op != '+' {
			old.WriteString(word.Text)
		}
		if word.Op != '-' {
			now.WriteString(word.Text)
		}
	}
	return old.String(), now.String()
}

// wordsOf parts a text wherever a run of letters and digits starts or ends.
func wordsOf(text string) []manifest.Line {
	var words []manifest.Line
	start, wasWord := 0, false
	for i, r := range text {
		isWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if isWord != wasWord && i > 0 {
			words = append(words, manifest.Line{Text: text[start:i]})
			start = i
		}
		wasWord = isWord
	}
	return append(words, manifest.Line{Text: text[start:]})
}
