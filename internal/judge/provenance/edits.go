package provenance

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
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
	added, removed []setting
	// replaces is the first of the baseline's lines whose place it takes, or 0.
	replaces int
	// cosmetic marks one that changes nothing for a reader of YAML.
	cosmetic bool
}

// setting is the last key and value of a line.
type setting struct{ key, value string }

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

// editsBetween never joins the lines of two documents.
func editsBetween(file string, before, after []byte) []edit {
	const mostTried = 40
	lines := linesOf(after)
	hunks := textdiff.Hunks(linesOf(before), lines, 0)
	parsed, err := manifest.Documents(after)
	var edits []edit
	for _, hunk := range hunks {
		texts := map[byte][]string{}
		for _, line := range hunk.Lines {
			texts[line.Op] = append(texts[line.Op], line.Text)
		}
		blank := edit{Edit: Edit{File: file}}
		if err == nil && len(hunks) <= mostTried {
			undone, err := manifest.Documents(withoutHunk(lines, hunk, texts['-']))
			blank.cosmetic = err == nil && reflect.DeepEqual(undone, parsed)
		}
		added := runs(blank, hunk.AfterStart, texts['+'])
		blank.Removed = true
		removed := runs(blank, hunk.BeforeStart, texts['-'])
		if len(added) > 0 && len(removed) > 0 { // a replacement is named by its new lines
			added[0].removed = removed[0].removed
			added[0].replaces = removed[0].Line
			removed = removed[1:]
		}
		edits = slices.Concat(edits, added, removed)
	}
	return edits
}

func withoutHunk(lines []manifest.Line, hunk textdiff.Hunk, removed []string) []byte {
	var texts []string
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	start := hunk.AfterStart - min(1, hunk.AfterLines) // an empty range names the line before it
	return []byte(strings.Join(slices.Replace(texts, start, start+hunk.AfterLines, removed...), "\n") + "\n")
}

func linesOf(data []byte) []manifest.Line {
	var lines []manifest.Line
	for line := range strings.Lines(string(manifest.UTF8(data))) {
		lines = append(lines, manifest.Line{Text: strings.TrimRight(line, "\r\n")})
	}
	return lines
}

func isSeparator(line string) bool { return strings.HasPrefix(line, "---") }

func runs(blank edit, start int, lines []string) []edit {
	var edits []edit
	isOpen := false
	for i, line := range lines {
		if isSeparator(line) {
			isOpen = false
			continue
		}
		if !isOpen {
			blank.Line = start + i
			edits = append(edits, blank)
			isOpen = true
		}
		last := &edits[len(edits)-1]
		last.EndLine = start + i
		if blank.Removed {
			last.removed = append(last.removed, settingOf(line))
		} else {
			last.added = append(last.added, settingOf(line))
		}
	}
	return edits
}

func settingOf(line string) setting {
	const punctuation = `-"'{}[], `
	line, _, _ = strings.Cut(line, " #")
	at := strings.LastIndex(line, ": ")
	if at < 0 {
		return setting{value: strings.Trim(line, punctuation)}
	}
	key := line[strings.LastIndexAny(line[:at], punctuation)+1 : at]
	return setting{key, strings.Trim(line[at+2:], punctuation)}
}

// explains reports whether the field gains a value that the edit adds, or loses one that it removes.
func (e edit) explains(field Field) bool {
	shows := func(settings []setting, has, lacks string) bool {
		return slices.ContainsFunc(settings, func(s setting) bool {
			const telling = 4 // anything shorter may be there by chance
			if len(s.value) < telling || s.value == "true" || s.value == "false" {
				return s.value == has && strings.HasSuffix(field.Path, "."+s.key)
			}
			return strings.Contains(has, s.value) && !strings.Contains(lacks, s.value)
		})
	}
	return shows(e.added, field.After, field.Before) || shows(e.removed, field.Before, field.After)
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
