package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// ReviewFormat is one way to print a review.
type ReviewFormat struct {
	Name  string
	Print func(gate.Review, Options) ([]byte, error)
}

// ReviewFormats lists the formats, the default first.
func ReviewFormats() []ReviewFormat {
	return []ReviewFormat{
		{"text", reviewText},
		{"brief", func(result gate.Review, options Options) ([]byte, error) {
			return []byte(firstScreen(result, options)), nil
		}},
		{"markdown", ReviewMarkdown},
		{"json", func(result gate.Review, _ Options) ([]byte, error) { return JSON(result) }},
		{"compact", compactJSON},
		{"outputs", func(result gate.Review, _ Options) ([]byte, error) {
			return fmt.Appendf(nil, "level=%s\nclass=%s\n", result.Verdict.Level, result.Class), nil
		}},
		{"sarif", func(result gate.Review, _ Options) ([]byte, error) { return sarif(located(result.Result)) }},
		{"codequality", func(result gate.Review, _ Options) ([]byte, error) { return codeQuality(located(result.Result)) }},
	}
}

// compactJSON is the JSON on one line, with only the units that have errors.
func compactJSON(result gate.Review, _ Options) ([]byte, error) {
	result.Test.Units = append([]check.Unit{}, lists.Filter(result.Test.Units, func(u check.Unit) bool { return u.Errors > 0 })...)
	printed, err := JSON(result)
	var line bytes.Buffer
	err = cmp.Or(err, json.Compact(&line, printed))
	return append(line.Bytes(), '\n'), err
}

// located is the findings and the refusals. A refusal that no server has placed stands at its first cause.
func located(result review.Result) []check.Finding {
	findings := slices.Clone(result.Test.Findings)
	for _, cluster := range result.Diff.Clusters {
		for _, risk := range cluster.Risks {
			finding := check.Finding{
				Check: "rehearsal", Severity: check.Error, File: risk.File, Line: risk.Line,
				Message: risk.Object.String() + ": " + risk.Reason, Fix: "change it as the API server says",
			}
			if risk.File == "" && risk.IsRefusal() {
				finding.Check = risk.Type
				finding.Fix = cmp.Or(risk.Advice, "undo that part of the change")
				finding.File, finding.Line = firstCause(result.Causes, cluster.Name, risk.Object)
			}
			if risk.Accepted {
				finding.Severity = check.Warning
			}
			if finding.File != "" {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// firstCause falls back on the cluster's directory, as a finding does.
func firstCause(causes []review.Cause, cluster string, object manifest.ID) (file string, line int) {
	for _, cause := range causes {
		if cause.Cluster == cluster && cause.Object == object && len(cause.Lines) > 0 {
			return cause.Lines[0].File, cause.Lines[0].Line
		}
	}
	return cluster, 0
}

func firstScreen(result gate.Review, options Options) string {
	color := painter(options.Color)
	text := color.paint(bold+";"+styleOf(result.Verdict.Level).color, firstLine(result.Verdict)) + "\n"
	for _, part := range screenOf(partsOf(result, options)) {
		text += "\n" + color.paint(bold, part.Title) + "\n"
		for _, line := range part.Lines {
			if line.Warning {
				text += color.paint(yellow, "! "+line.Text) + "\n"
			} else {
				text += "  " + line.Text + "\n"
			}
		}
	}
	return text
}

func reviewText(result gate.Review, options Options) ([]byte, error) {
	color := painter(options.Color)
	head := firstScreen(result, options)
	texts := hunksOf(result.Diff, options, color, func(_, _, hunks string) string { return "\n" + hunks })
	texts, cut := fitting(texts, bytesOf, len(head), options.MaxBytes)
	if cut != "" {
		texts = append(texts, "\n# "+cut+"\n")
	}
	return []byte(head + strings.Join(texts, "")), nil
}

// ReviewMarkdown always fits a comment, even if that cuts the summary.
func ReviewMarkdown(result gate.Review, options Options) ([]byte, error) {
	limit := cmp.Or(options.MaxBytes, defaultMarkdownBytes)
	head := "### " + styleOf(result.Verdict.Level).emoji + " " + firstLine(result.Verdict) + "\n"
	const headingBytes = 120
	parts := partsOf(result, options)
	for i, p := range parts {
		// Losses of data are served first. A part gets half of the rest, and leaves some room for the headings after it.
		left := limit - len(head)
		share := max(0, left-pinnedBytes(parts[i:])) / min(2, len(parts)-i)
		head += "\n" + p.markdown(min(pinnedBytes(parts[i:i+1])+share, left-headingBytes*(len(parts)-i-1)))
	}
	const hunksListed, aroundThem = 5, 100
	texts, cut := fitting(hunksOf(result.Diff, options, false, collapsed), bytesOf, len(head)+aroundThem, limit)
	hunks := strings.Join(texts, "")
	if len(texts) > hunksListed {
		hunks = folded(fmt.Sprintf("<b>Diffs</b> (%d)", len(texts)), hunks)
	}
	if cut != "" {
		hunks += "\n**" + cut + ".**\n"
	}
	return []byte(head + "\n" + hunks), nil
}

// hunksOf also covers a result that was read from JSON, which has its hunks only as text.
func hunksOf(result diff.Result, options Options, color painter, frame func(action, title, hunks string) string) []string {
	var texts []string
	for _, s := range sections(result, options.Fold) {
		texts = append(texts, frame(s.Action, s.Title(), color.section(s)))
	}
	type printed struct{ action, object, hunks string }
	var clusters phrase.Groups[printed]
	for _, cluster := range result.Clusters {
		for _, change := range cluster.Changes {
			if change.Hunks == nil && change.Diff != "" {
				clusters.Add(printed{change.Action, fmt.Sprintf("%s (%s)", change.Object, change.Owner), change.Diff}, cluster.Name)
			}
		}
	}
	for change, names := range clusters.All() {
		title := manifest.Printable(change.object + " in " + phrase.FirstNames(names, 3))
		before, after := title, title
		switch change.action {
		case diff.Added:
			before = "/dev/null"
		case diff.Removed:
			after = "/dev/null"
		}
		hunks := "--- " + before + "\n+++ " + after + "\n"
		var lines []textdiff.Line
		for line := range strings.Lines(change.hunks) {
			lines = append(lines, textdiff.Line{Op: line[0], Text: strings.TrimSuffix(line[1:], "\n")})
		}
		for _, line := range textdiff.Abridged([]textdiff.Hunk{{Lines: lines}})[0].Lines {
			hunks += manifest.Printable(string([]byte{line.Op})+line.Text) + "\n"
		}
		texts = append(texts, frame(manifest.Printable(change.action), title, hunks))
	}
	return texts
}
