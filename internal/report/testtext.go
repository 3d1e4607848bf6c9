package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

func hasSeveralClusters(result check.Result) bool {
	return slices.ContainsFunc(result.Units, func(u check.Unit) bool { return u.Cluster != result.Units[0].Cluster })
}

// testText ends in what matters most, since that is what stays on the screen.
func testText(result check.Result, options TestOptions) ([]byte, error) {
	var out strings.Builder
	color := painter(options.Color)
	several := hasSeveralClusters(result)
	switch {
	case options.Quiet:
	case several:
		writeClusters(&out, color, result.Units)
	default:
		writeUnits(&out, color, result.Units)
	}
	if hint := schemaHint(result); hint != "" && !options.Quiet {
		out.WriteString("\n" + manifest.Printable(hint) + "\n")
	}
	styles := map[string]string{check.Error: red, check.Warning: yellow}
	for _, f := range result.Findings {
		if out.Len() > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(&out, "%s: %s [%s] %s\n", color.paint(bold, manifest.Printable(f.Place())), color.paint(styles[f.Severity], f.Severity), f.Check, manifest.Printable(f.Message))
		for _, detail := range detailsOf(f, several) {
			out.WriteString("  " + manifest.Printable(detail) + "\n")
		}
	}
	if !options.Quiet {
		out.WriteString("\n" + testSummary(result) + "\n")
	}
	return []byte(out.String()), nil
}

func detailsOf(f check.Finding, several bool) []string {
	var details, others []string
	if several {
		details = append(details, "in: "+phrase.FirstNames(f.Clusters, 3))
	}
	for _, id := range f.AlsoIn {
		others = append(others, id.String())
	}
	if len(others) > 2 {
		details = append(details, fmt.Sprintf("also: %s, so %d units in all", phrase.FirstNames(others, 2), len(others)+1))
	} else if others != nil {
		details = append(details, "also: "+strings.Join(others, ", "))
	}
	return append(details, "fix: "+f.Fix)
}

func schemaHint(result check.Result) string {
	if len(result.KindsWithoutSchema) == 0 {
		return ""
	}
	return "no schema for " + phrase.FirstNames(result.KindsWithoutSchema, 12) + "; --schema-location, or --assume with their CRDs, supplies them"
}

func skippedOf(units []check.Unit) []check.Unit {
	return lists.Without(units, func(u check.Unit) bool { return u.State != "skipped" || u.Errors > 0 })
}

func testSummary(result check.Result) string {
	old := ""
	if result.Old > 0 {
		old = fmt.Sprintf(", %d as in the baseline", result.Old)
	}
	return fmt.Sprintf("%s (%d skipped), %s, %s, %d silenced%s; %s had no schema", phrase.Count(len(result.Units), "unit"), len(skippedOf(result.Units)),
		phrase.Count(result.Errors, "error"), phrase.Count(result.Warnings, "warning"), result.Silenced, old, phrase.Count(result.WithoutSchema, "object"))
}

func writeUnits(out *strings.Builder, color painter, units []check.Unit) {
	for _, u := range units {
		mark, detail := color.paint(green, "ok  "), phrase.Count(u.Objects, "object")
		switch {
		case u.State == "failed":
			mark, detail = color.paint(red, "FAIL"), "does not render"
		case u.Errors > 0:
			mark, detail = color.paint(red, "FAIL"), phrase.Count(u.Errors, "error")
		case u.State == "skipped":
			mark, detail = color.paint(yellow, "skip"), u.Reason
		}
		fmt.Fprintf(out, "%s %s %s\n", mark, manifest.Printable(u.Unit.String()), color.paint(dim, "("+manifest.Printable(detail)+")"))
	}
}

// writeClusters gives each cluster one line, and each reason for a skip one for all of them.
func writeClusters(out *strings.Builder, color painter, units []check.Unit) {
	const reasonsShown = 10
	var order []string
	byCluster := map[string][]check.Unit{}
	for _, u := range units {
		if byCluster[u.Cluster] == nil {
			order = append(order, u.Cluster)
		}
		byCluster[u.Cluster] = append(byCluster[u.Cluster], u)
	}
	for _, name := range order {
		mark := color.paint(green, "ok  ")
		if slices.ContainsFunc(byCluster[name], func(u check.Unit) bool { return u.State == "failed" || u.Errors > 0 }) {
			mark = color.paint(red, "FAIL")
		}
		detail := fmt.Sprintf("(%s, %d skipped)", phrase.Count(len(byCluster[name]), "unit"), len(skippedOf(byCluster[name])))
		fmt.Fprintf(out, "%s %s %s\n", mark, manifest.Printable(name), color.paint(dim, detail))
	}
	var reasons phrase.Groups[string]
	for _, u := range skippedOf(units) {
		reasons.Add(u.Reason, u.Unit.String())
	}
	count := 0
	for reason, names := range reasons.All() {
		if count++; count <= reasonsShown {
			names = lists.Set(names)
			fmt.Fprintf(out, "%s %s %s\n", color.paint(yellow, "skip"), manifest.Printable(phrase.FirstNames(names, 3)), color.paint(dim, "("+manifest.Printable(reason)+")"))
		}
	}
	if count > reasonsShown {
		fmt.Fprintf(out, "%s for %s, which -o json lists\n", color.paint(yellow, "skip"), phrase.Count(count-reasonsShown, "more reason"))
	}
}

// testMarkdown stays within the size of a comment.
func testMarkdown(result check.Result, options TestOptions) ([]byte, error) {
	var head string
	if !options.Quiet {
		head = "#### " + prose(testSummary(result)) + "\n\n"
		for _, notice := range slices.Concat(result.Notices, result.Policies) {
			head += "- " + prose(shortened(notice)) + "\n"
		}
	}
	if len(result.Findings) == 0 {
		return []byte(head), nil
	}
	findings := part{Title: "Findings"}
	for _, f := range result.Findings {
		findings.Entries = append(findings.Entries, findingEntry(f, hasSeveralClusters(result)))
	}
	return []byte(head + "\n" + findings.markdown(defaultMarkdownBytes-len(head))), nil
}
