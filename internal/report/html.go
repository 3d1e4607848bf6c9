package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

type page struct {
	Style     template.CSS
	Script    template.JS
	ScriptSum string
	Baseline  string
	Summaries []summary
	Sections  []pageSection
	Cut       string
}

// pageSection is a link and what it leads to, which are kept or cut together.
type pageSection struct{ Link, Body template.HTML }

func (s pageSection) size() int { return len(s.Link) + len(s.Body) }

// pageWriter keeps the first error of many executions.
type pageWriter struct {
	templates *template.Template
	err       error
}

func (w *pageWriter) execute(name string, data any) template.HTML {
	var out bytes.Buffer
	w.err = cmp.Or(w.err, w.templates.ExecuteTemplate(&out, name, data))
	return template.HTML(out.String()) //nolint:gosec // the template has escaped it
}

func diffHTML(result diff.Result, options Options) ([]byte, error) {
	templates, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	w := &pageWriter{templates: templates}
	sum := sha256.Sum256([]byte(pageScript))
	p := page{
		Style: template.CSS(pageStyle), Script: template.JS(pageScript), //nolint:gosec // our own files
		ScriptSum: base64.StdEncoding.EncodeToString(sum[:]), Baseline: result.Baseline, Summaries: summarise(result),
	}
	var all []pageSection
	for i, s := range sections(result, options.Fold) {
		numbered := numberedSection{s, i}
		all = append(all, pageSection{w.execute("link", numbered), w.execute("section", numbered)})
	}
	p.Sections, p.Cut = fitting(all, pageSection.size, len(w.execute("page", p)), options.MaxBytes)
	return []byte(w.execute("page", p)), w.err
}

type numberedSection struct {
	section
	Number int
}

// ShortTitle is the section's name in the list of links.
func (s numberedSection) ShortTitle() string {
	if len(s.Objects) > 1 {
		return fmt.Sprintf("%s and %d more", s.Objects[0], len(s.Objects)-1)
	}
	return s.Objects[0]
}

// AllObjects is "" if the title names them all.
func (s numberedSection) AllObjects() string {
	if len(s.Objects) <= namesShown {
		return ""
	}
	return strings.Join(s.Objects, ", ")
}

// sideBySide is a hunk in two columns.
type sideBySide struct {
	Header string
	Rows   []pageRow
}

// pageRow has nil for a side with no line.
type pageRow struct{ Before, After *pageCell }

type pageCell struct {
	span
	Number int
	Class  string
}

// Tables lays out the hunks.
func (s numberedSection) Tables() []sideBySide {
	var tables []sideBySide
	for _, hunk := range s.Hunks {
		tables = append(tables, sideBySide{hunk.Header(), rowsOf(hunk)})
	}
	return tables
}

func rowsOf(hunk textdiff.Hunk) []pageRow {
	before, after := hunk.BeforeStart, hunk.AfterStart
	cell := func(number *int, class string, text span) *pageCell {
		*number++
		return &pageCell{text, *number - 1, class}
	}
	var rows []pageRow
	partners := textdiff.Partners(hunk.Lines)
	for i, line := range hunk.Lines {
		whole := span{Head: line.Text}
		switch other, paired := partners[i]; {
		case line.Op == ' ':
			rows = append(rows, pageRow{cell(&before, "same", whole), cell(&after, "same", whole)})
		case paired && line.Op == '+':
		case paired:
			next := hunk.Lines[other].Text
			rows = append(rows, pageRow{cell(&before, "old", changedWords(line.Text, next)), cell(&after, "new", changedWords(next, line.Text))})
		case line.Op == '-':
			rows = append(rows, pageRow{Before: cell(&before, "old", whole)})
		default:
			rows = append(rows, pageRow{After: cell(&after, "new", whole)})
		}
	}
	return rows
}
