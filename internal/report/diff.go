package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Options shape a report.
type Options struct {
	Color    bool
	Fold     bool
	MaxBytes int
	// Outside, if set, is what another differ printed. It takes the place of the hunks.
	Outside []byte
	// AcceptsTrailers is true if a commit's trailers count as --accept.
	AcceptsTrailers bool
}

// DiffFormat is one way to print a diff. To add one, list it in DiffFormats.
type DiffFormat struct {
	Name  string
	Print func(diff.Result, Options) ([]byte, error)
	// Whole is true for a format that is never cut or folded.
	Whole bool
}

// DiffFormats lists the formats, the default first.
func DiffFormats() []DiffFormat {
	return []DiffFormat{
		{Name: "diff", Print: diffText},
		{Name: "brief", Print: func(result diff.Result, options Options) ([]byte, error) {
			options.Outside = []byte{}
			return diffText(result, options)
		}},
		{Name: "markdown", Print: diffMarkdown},
		{Name: "html", Print: diffHTML},
		{Name: "json", Whole: true, Print: func(result diff.Result, _ Options) ([]byte, error) { return JSON(result) }},
		{Name: "yaml", Whole: true, Print: func(result diff.Result, _ Options) ([]byte, error) { return YAML(result) }},
	}
}

// JSON prints a value for programs.
func JSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	// encoding/json leaves DEL and the C1 controls, on which terminals act.
	var safe bytes.Buffer
	for _, r := range out.String() {
		if r >= 0x7f && r <= 0x9f {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.Bytes(), err
}

// YAML prints the same fields as JSON.
func YAML(value any) ([]byte, error) {
	var plain any
	err := manifest.Convert(value, &plain)
	return manifest.Encode(plain), err
}

// GainedImages lists, in order, the references that changed objects gain.
func GainedImages(result diff.Result) []string {
	images := []string{}
	for _, cluster := range result.Clusters {
		images = append(images, cluster.GainedImages...)
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// ImageChanges is a diff with nothing but its images, in a code fence if asked.
func ImageChanges(result diff.Result, fenced bool) []byte {
	var out strings.Builder
	for _, cluster := range result.Clusters {
		for _, e := range versionEntries(cluster.Name+":", cluster.Images) {
			out.WriteString(e.wholeLines()[0].Text + "\n")
		}
	}
	if fenced && out.Len() > 0 {
		return []byte(fence("text", out.String()))
	}
	return []byte(out.String())
}

// Streams returns both sides of every change as YAML, masked as in any report, for an outside differ.
func Streams(result diff.Result) (before, after []byte) {
	add := func(stream []byte, cluster string, object manifest.Object) []byte {
		if object == nil {
			return stream
		}
		return append(fmt.Appendf(stream, "---\n# %s\n", manifest.Printable(cluster)), manifest.Encode(object)...)
	}
	for _, cluster := range result.Clusters {
		for _, change := range cluster.Changes {
			if change.Brief == "" {
				before, after = add(before, cluster.Name, change.Before), add(after, cluster.Name, change.After)
			}
		}
	}
	return before, after
}
