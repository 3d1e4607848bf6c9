package provenance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/textdiff"
)

// Edit is a run of changed lines in a file of the repository.
type Edit struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	EndLine int    `json:"endLine"`
	// Removed marks lines that only the baseline has, whose numbers are the baseline's.
	Removed bool `json:"removed,omitempty"`
}

func (e Edit) String() string {
	text := fmt.Sprintf("%s:%d", e.File, e.Line)
	if e.EndLine > e.Line {
		text += fmt.Sprintf("-%d", e.EndLine)
	}
	if e.Removed {
		text += " (removed)"
	}
	return text
}

// edit also has what its lines say on either side.
type edit struct {
	Edit
	values []string
	// replaces is the first of the baseline's lines whose place it takes, or 0.
	replaces int
}

// start is its first line on one side, or 0 if it has none there.
func (e edit) start(inBaseline bool) int {
	switch {
	case e.Removed == inBaseline:
		return e.Line
	case inBaseline:
		return e.replaces
	}
	return 0
}

// editsBetween never joins the lines of two documents, and passes over those that cannot matter to YAML.
func editsBetween(file string, before, after []byte) []edit {
	var edits []edit
	for _, hunk := range textdiff.Hunks(linesOf(before), linesOf(after), 0) {
		lines := map[byte][]string{}
		for _, line := range hunk.Lines {
			lines[line.Op] = append(lines[line.Op], line.Text)
		}
		added := runs(Edit{File: file}, hunk.AfterStart, lines['+'])
		removed := runs(Edit{File: file, Removed: true}, hunk.BeforeStart, lines['-'])
		if len(added) > 0 && len(removed) > 0 { // a replacement is named by its new lines
			added[0].values = append(added[0].values, removed[0].values...)
			added[0].replaces = removed[0].Line
			removed = removed[1:]
		}
		edits = slices.Concat(edits, added, removed)
	}
	return edits
}

func linesOf(data []byte) []manifest.Line {
	var lines []manifest.Line
	for line := range strings.Lines(string(manifest.UTF8(data))) {
		lines = append(lines, manifest.Line{Text: strings.TrimRight(line, "\r\n")})
	}
	return lines
}

func isSeparator(line string) bool { return strings.HasPrefix(line, "---") }

func runs(blank Edit, start int, lines []string) []edit {
	var edits []edit
	isOpen := false
	for i, line := range lines {
		text := strings.TrimSpace(line)
		if isSeparator(line) {
			isOpen = false
		}
		if isSeparator(line) || text == "" || text[0] == '#' {
			continue
		}
		if !isOpen {
			blank.Line = start + i
			edits = append(edits, edit{Edit: blank})
			isOpen = true
		}
		last := &edits[len(edits)-1]
		last.EndLine = start + i
		last.values = append(last.values, valueOf(text))
	}
	return edits
}

// valueOf is a line without its key, its comment and its punctuation.
func valueOf(line string) string {
	line, _, _ = strings.Cut(line, " #")
	if at := strings.LastIndex(line, ": "); at >= 0 {
		line = line[at+2:]
	}
	return strings.Trim(line, `-"'{}[], `)
}

// documentAround is the first and the last line of the document that has this line.
func documentAround(lines []manifest.Line, line int) (first, last int) {
	for first = line; first > 1 && !isSeparator(lines[first-2].Text); {
		first--
	}
	for last = line; last < len(lines) && !isSeparator(lines[last].Text); {
		last++
	}
	return first, last
}
