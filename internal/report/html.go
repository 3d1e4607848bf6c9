package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// The policy lets the page run its own script and load nothing, whatever slips into it.
const pageFrame = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<title>Flux diff</title>
<style>%s</style>
</head>
<body>
<nav>
<input id="filter" type="search" placeholder="Filter by name or text" aria-label="Filter">
<p id="count" aria-live="polite"></p>
<ol>
%s</ol>
</nav>
<main>
<h1>Flux diff</h1>
<p class="baseline">Baseline: %s</p>
%s</main>
<script>%s</script>
</body>
</html>
`

func diffHTML(result diff.Result, options Options) ([]byte, error) {
	var body, links strings.Builder
	for _, s := range summarise(result) {
		fmt.Fprintf(&body, "<div class=\"summary\"><h2>%s</h2><ul>\n", html.EscapeString(s.Title))
		for _, line := range s.Lines {
			fmt.Fprintf(&body, "<li class=\"warning-%t\">%s</li>\n", line.Warning, html.EscapeString(line.Text))
		}
		body.WriteString("</ul></div>\n")
	}
	if body.Len() == 0 {
		body.WriteString("<p>No object changes.</p>\n")
	}
	// Each text is a link and a section, which are kept or cut together.
	const separator = "\x00"
	var texts []string
	for i, s := range sections(result, options.Fold) {
		texts = append(texts, fmt.Sprintf("<li class=\"%s\"><a href=\"#s%d\">%s</a></li>\n", s.Action, i, html.EscapeString(s.shortTitle()))+separator+sectionHTML(i, s))
	}
	texts, cut := fitting(texts, len(pageFrame)+len(pageStyle)+len(pageScript)+len(result.Baseline)+body.Len()+100, options.MaxBytes)
	for _, text := range texts {
		link, content, _ := strings.Cut(text, separator)
		links.WriteString(link)
		body.WriteString(content)
	}
	if cut != "" {
		body.WriteString("<p class=\"cut\">" + cut + "</p>\n")
	}
	sum := sha256.Sum256([]byte(pageScript))
	return fmt.Appendf(nil, pageFrame, base64.StdEncoding.EncodeToString(sum[:]), pageStyle, links.String(),
		html.EscapeString(result.Baseline), body.String(), pageScript), nil
}

func (s section) shortTitle() string {
	if len(s.Objects) > 1 {
		return fmt.Sprintf("%s and %d more", s.Objects[0], len(s.Objects)-1)
	}
	return s.Objects[0]
}

func sectionHTML(number int, s section) string {
	var out strings.Builder
	fmt.Fprintf(&out, "<section id=\"s%d\" class=\"%s\"><h3>%s</h3>\n", number, s.Action, html.EscapeString(s.Title()))
	if len(s.Objects) > namesShown {
		fmt.Fprintf(&out, "<details><summary>All objects</summary>%s</details>\n", html.EscapeString(strings.Join(s.Objects, ", ")))
	}
	out.WriteString("<table><colgroup><col class=\"n\"><col><col class=\"n\"><col></colgroup>\n")
	for _, hunk := range s.Hunks {
		fmt.Fprintf(&out, "<tr><th colspan=\"4\">%s</th></tr>\n", html.EscapeString(hunk.Header()))
		writeRows(&out, hunk)
	}
	out.WriteString("</table>\n")
	if notice := s.CutNotice(); notice != "" {
		out.WriteString("<p class=\"cut\">" + notice + "</p>\n")
	}
	return out.String() + "</section>\n"
}

func writeRows(out *strings.Builder, hunk diff.Hunk) {
	partners := partnersOf(hunk.Lines)
	before, after := hunk.BeforeStart, hunk.AfterStart
	cell := func(number *int, class string, text span) string {
		*number++
		marked := ""
		if text.Changed != "" {
			marked = "<mark>" + html.EscapeString(text.Changed) + "</mark>"
		}
		return fmt.Sprintf(`<td class="n">%d</td><td class="%s">%s%s%s</td>`, *number-1, class, html.EscapeString(text.Head), marked, html.EscapeString(text.Tail))
	}
	const blank = `<td class="n"></td><td class="none"></td>`
	for i, line := range hunk.Lines {
		left, right, whole := blank, blank, span{Head: line.Text}
		switch other, paired := partners[i]; {
		case line.Op == ' ':
			left, right = cell(&before, "same", whole), cell(&after, "same", whole)
		case paired && line.Op == '+':
			continue
		case paired:
			next := hunk.Lines[other].Text
			left, right = cell(&before, "old", changedWords(line.Text, next)), cell(&after, "new", changedWords(next, line.Text))
		case line.Op == '-':
			left = cell(&before, "old", whole)
		default:
			right = cell(&after, "new", whole)
		}
		out.WriteString("<tr>" + left + right + "</tr>\n")
	}
}
