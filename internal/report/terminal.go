package report

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
)

// ANSI styles.
const (
	bold    = "1"
	dim     = "2"
	red     = "31"
	green   = "32"
	yellow  = "33"
	cyan    = "36"
	reverse = ";7"
)

type painter bool

func (color painter) paint(style, text string) string {
	if !bool(color) || text == "" || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func diffText(result diff.Result, options Options) ([]byte, error) {
	if !result.HasChanges() {
		return nil, nil
	}
	color := painter(options.Color)
	head := color.summaries(summarise(result))
	var texts []string
	if options.Outside == nil {
		for _, s := range sections(result, options.Fold) {
			texts = append(texts, "\n"+color.section(s))
		}
	} else if len(options.Outside) > 0 {
		texts = []string{"\n" + string(options.Outside)}
	}
	texts, cut := fitting(texts, bytesOf, len(head), options.MaxBytes)
	if cut != "" {
		texts = append(texts, "\n# "+cut+"\n")
	}
	return []byte(head + strings.Join(texts, "")), nil
}

func (color painter) summaries(summaries []summary) string {
	var out strings.Builder
	for _, s := range summaries {
		out.WriteString(color.paint(bold, "# "+s.Title) + "\n")
		for _, line := range s.Lines {
			if line.Warning {
				out.WriteString(color.paint(bold+";"+red, "# ! "+line.Text) + "\n")
			} else {
				out.WriteString("#   " + line.Text + "\n")
			}
		}
	}
	return out.String()
}

func (color painter) section(s section) string {
	var out strings.Builder
	out.WriteString(color.paint(bold, "--- "+s.Before) + "\n" + color.paint(bold, "+++ "+s.After) + "\n")
	styles := map[byte]string{'-': red, '+': green}
	for _, hunk := range s.Hunks {
		out.WriteString(color.paint(cyan, hunk.Header()) + "\n")
		partners := textdiff.Partners(hunk.Lines)
		for i, line := range hunk.Lines {
			style := styles[line.Op]
			parts := span{Head: line.Text}
			if other, paired := partners[i]; paired && bool(color) {
				parts = changedWords(line.Text, hunk.Lines[other].Text)
			}
			out.WriteString(color.paint(style, string(line.Op)+parts.Head) + color.paint(style+reverse, parts.Changed) + color.paint(style, parts.Tail) + "\n")
		}
	}
	if notice := s.CutNotice(); notice != "" {
		out.WriteString("# " + notice + "\n")
	}
	return out.String()
}

// span is a line in three parts, of which the middle one differs from its partner's.
type span struct{ Head, Changed, Tail string }

func changedWords(text, other string) span {
	inWord := func(b byte) bool {
		return b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
	}
	var head, tail int
	shorter := min(len(text), len(other))
	for head < shorter && text[head] == other[head] {
		head++
	}
	for head > 0 && inWord(text[head-1]) {
		head--
	}
	for head+tail < shorter && text[len(text)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	for tail > 0 && inWord(text[len(text)-tail]) {
		tail--
	}
	if strings.TrimSpace(text[:head]) == "" && tail == 0 { // the lines have nothing in common
		return span{Head: text}
	}
	return span{text[:head], text[head : len(text)-tail], text[len(text)-tail:]}
}
