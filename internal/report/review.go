package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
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
		{"markdown", ReviewMarkdown},
		{"json", func(result gate.Review, _ Options) ([]byte, error) { return JSON(result) }},
		{"sarif", func(result gate.Review, _ Options) ([]byte, error) { return sarif(located(result.Result)) }},
		{"codequality", func(result gate.Review, _ Options) ([]byte, error) { return codeQuality(located(result.Result)) }},
	}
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

func reviewText(result gate.Review, options Options) ([]byte, error) {
	color := painter(options.Color)
	head := color.paint(bold+";"+styleOf(result.Verdict.Level).color, firstLine(result.Verdict)) + "\n"
	for _, part := range partsOf(result, options) {
		head += "\n" + color.paint(bold, part.Title) + "\n"
		for _, line := range part.Lines {
			if line.Warning {
				head += color.paint(yellow, "! "+line.Text) + "\n"
			} else {
				head += "  " + line.Text + "\n"
			}
		}
	}
	texts := hunksOf(result.Diff, options, color, func(_, _, hunks string) string { return "\n" + hunks })
	texts, cut := fitting(texts, bytesOf, len(head), options.MaxBytes)
	if cut != "" {
		texts = append(texts, "\n# "+cut+"\n")
	}
	return []byte(head + strings.Join(texts, "")), nil
}

// ReviewMarkdown keeps all text from the repository in code. It always fits a comment, even if that cuts the summary.
func ReviewMarkdown(result gate.Review, options Options) ([]byte, error) {
	limit := cmp.Or(options.MaxBytes, defaultMarkdownBytes)
	head := "### " + styleOf(result.Verdict.Level).emoji + " " + firstLine(result.Verdict) + "\n"
	parts := partsOf(result, options)
	for i, part := range parts {
		head += "\n#### " + part.Title + "\n\n"
		const reserve, longestLine = 200, 1500
		share := len(head) + (limit-len(head))/min(2, len(parts)-i) - reserve
		for at, line := range part.Lines {
			text := strings.TrimSpace(line.Text)
			if len(text) > longestLine {
				text = strings.ToValidUTF8(text[:longestLine], "") + "…"
			}
			item := "- " + code(text) + "\n"
			if line.Warning {
				item = "- :warning: " + code(text) + "\n"
			} else if text != line.Text && at > 0 {
				item = "  " + item
			}
			if len(head)+len(item) > share {
				head += fmt.Sprintf("- **%s left out**\n", phrase.Count(len(part.Lines)-at, "more line"))
				break
			}
			head += item
		}
	}
	texts, cut := fitting(hunksOf(result.Diff, options, false, collapsed), bytesOf, len(head), limit)
	if cut != "" {
		texts = append(texts, "\n**"+cut+".**\n")
	}
	return []byte(head + "\n" + strings.Join(texts, "")), nil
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
		for line := range strings.Lines(change.hunks) {
			hunks += manifest.Printable(strings.TrimSuffix(line, "\n")) + "\n"
		}
		texts = append(texts, frame(manifest.Printable(change.action), title, hunks))
	}
	return texts
}
