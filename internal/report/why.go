package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Why prints each field's writers, or with blame the whole object with the last writer of each line in the margin.
func Why(answers []why.Answer, blame bool) []byte {
	var out bytes.Buffer
	for i, answer := range answers {
		if i > 0 {
			out.WriteString("\n")
		}
		if len(answers) > 1 || blame {
			fmt.Fprintln(&out, manifest.Printable(fmt.Sprintf("# %s in %s, from %s (%s)", answer.Object, answer.Cluster, answer.Owner, answer.Source)))
		}
		if blame {
			writeBlame(&out, answer)
			continue
		}
		for _, field := range answer.Fields {
			writeWriters(&out, answer, field)
		}
	}
	return out.Bytes()
}

func placeOf(answer why.Answer, writer why.Writer) string {
	if writer.File == "" {
		return manifest.Printable("chart " + answer.Chart)
	}
	return manifest.Printable(fmt.Sprintf("%s:%d", writer.File, writer.Line))
}

func writeWriters(out io.Writer, answer why.Answer, field why.Field) {
	fmt.Fprintln(out, manifest.Printable(fmt.Sprintf("%s  %s = %s", answer.Object, field.Path, manifest.Scalar(field.Value))))
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, writer := range field.Writers {
		role := writer.Role
		if writer.Overridden {
			role = strings.TrimPrefix(role+", overridden", ", ")
		}
		cell := func(text string) string { return manifest.Printable(strings.ReplaceAll(text, "\t", " ")) }
		fmt.Fprintln(table, strings.TrimRight("  "+placeOf(answer, writer)+"\t"+cell(writer.Value)+"\t"+cell(role), "\t"))
	}
	_ = table.Flush() // into memory
	switch source := manifest.Printable(answer.Source); {
	case answer.Owner.Kind == manifest.HelmRelease && len(field.Writers) > 0:
		fmt.Fprintf(out, "  through %s\n", source)
	case answer.Owner.Kind == manifest.HelmRelease:
		fmt.Fprintf(out, "  no line of this repository, and no default of chart %s, was shown to set it; the object comes from %s\n", manifest.Printable(answer.Chart), source)
	case len(field.Writers) == 0:
		fmt.Fprintf(out, "  no line of this repository was shown to set it; the object comes from %s\n", cmp.Or(source, answer.Owner.String()))
	}
}

func writeBlame(out io.Writer, answer why.Answer) {
	margins := map[string]string{}
	width := 0
	for _, field := range answer.Fields {
		if len(field.Writers) > 0 {
			last := field.Writers[len(field.Writers)-1]
			margins[field.Path] = placeOf(answer, last)
			if last.File == "" {
				margins[field.Path] = manifest.Printable("default " + last.Key)
			}
			width = max(width, len(margins[field.Path]))
		}
	}
	for _, line := range manifest.Lines(answer.Shown) {
		fmt.Fprintf(out, "%-*s | %s\n", width, margins[line.Field.String()], manifest.Printable(line.Text))
	}
}

// Values prints those of releases, as YAML documents or as a JSON array.
func Values(releases []listing.Values, asJSON bool) ([]byte, error) {
	if asJSON {
		return JSON(releases)
	}
	var out []byte
	for _, r := range releases {
		out = fmt.Appendf(out, "---\n# %s\n%s", manifest.Printable(r.Release.String()+" in "+r.Cluster), manifest.Encode(r.Values))
	}
	return out, nil
}
