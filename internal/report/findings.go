package report

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// TestFormat is one way to print the result of a test. To add one, list it in TestFormats.
type TestFormat struct {
	Name  string
	Print func(result check.Result, options TestOptions) ([]byte, error)
}

// TestOptions shape the report of a test.
type TestOptions struct {
	Color  bool
	Strict bool // warnings fail
}

// TestFormats lists the formats, the default first.
func TestFormats() []TestFormat {
	return []TestFormat{
		{"text", testText},
		{"json", func(result check.Result, _ TestOptions) ([]byte, error) { return JSON(result) }},
		{"junit", testJUnit},
		{"github", testGitHub},
	}
}

func testText(result check.Result, options TestOptions) ([]byte, error) {
	var out strings.Builder
	color := painter(options.Color)
	several := slices.ContainsFunc(result.Units, func(u check.Unit) bool { return u.Cluster != result.Units[0].Cluster })
	skipped := 0
	for i, u := range result.Units {
		if several && (i == 0 || u.Cluster != result.Units[i-1].Cluster) {
			out.WriteString(color.paint(bold, manifest.Printable(u.Cluster)) + "\n")
		}
		mark, detail := color.paint(green, "ok  "), manifest.Count(u.Objects, "object")
		switch {
		case u.State == "failed":
			mark, detail = color.paint(red, "FAIL"), "does not render"
		case u.Errors > 0:
			mark, detail = color.paint(red, "FAIL"), manifest.Count(u.Errors, "error")
		case u.State == "skipped":
			mark, detail = color.paint(yellow, "skip"), u.Reason
			skipped++
		}
		fmt.Fprintf(&out, "%s %s %s\n", mark, manifest.Printable(u.Unit.String()), color.paint(dim, "("+manifest.Printable(detail)+")"))
	}
	styles := map[string]string{check.Error: red, check.Warning: yellow}
	for _, f := range result.Findings {
		fmt.Fprintf(&out, "\n%s: %s [%s] %s\n", color.paint(bold, manifest.Printable(f.Place())), color.paint(styles[f.Severity], f.Severity), f.Check, manifest.Printable(f.Message))
		if several {
			fmt.Fprintf(&out, "  in: %s\n", manifest.Printable(manifest.FirstNames(f.Clusters, 3)))
		}
		fmt.Fprintf(&out, "  fix: %s\n", manifest.Printable(f.Fix))
	}
	if kinds := result.KindsWithoutSchema; len(kinds) > 0 {
		fmt.Fprintf(&out, "\nno schema for %s; --schema-location, or --assume with their CRDs, supplies them\n", manifest.Printable(manifest.FirstNames(kinds, 12)))
	}
	fmt.Fprintf(&out, "\n%s (%d skipped), %s, %s, %d silenced; %s had no schema\n", manifest.Count(len(result.Units), "unit"), skipped,
		manifest.Count(result.Errors, "error"), manifest.Count(result.Warnings, "warning"), result.Silenced, manifest.Count(result.WithoutSchema, "object"))
	return []byte(out.String()), nil
}

// testGitHub prints workflow commands, which become annotations on the pull request.
func testGitHub(result check.Result, options TestOptions) ([]byte, error) {
	var out []byte
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, f := range result.Findings {
		out = fmt.Appendf(out, "::%s file=%s,line=%d,title=%s::%s\n", f.Severity, property.Replace(manifest.Printable(f.File)), max(f.Line, 1), f.Check,
			message.Replace(manifest.Printable(f.Message+". Fix: "+f.Fix)))
	}
	result.Findings = nil
	text, err := testText(result, options)
	// A line that starts with :: is a command, and a cluster's name starts a line.
	return append(out, strings.NewReplacer("::", ": :", "##[", "## [").Replace(string(text))...), err
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Skipped   *junitMessage `xml:"skipped"`
	Failure   *junitMessage `xml:"failure"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

// testJUnit has a case for each unit, and one for each finding.
func testJUnit(result check.Result, options TestOptions) ([]byte, error) {
	suite := junitSuite{Name: "kubectl flux-local test"}
	for _, u := range result.Units {
		c := junitCase{Name: manifest.Printable(u.Unit.String()), ClassName: manifest.Printable(u.Cluster)}
		if u.State == "skipped" {
			c.Skipped = &junitMessage{Message: manifest.Printable(u.Reason)}
			suite.Skipped++
		}
		if u.State != "failed" { // its finding stands for it
			suite.Cases = append(suite.Cases, c)
		}
	}
	for _, f := range result.Findings {
		text := manifest.Printable(fmt.Sprintf("%s: %s [%s] %s. Fix: %s", f.Place(), f.Severity, f.Check, f.Message, f.Fix))
		c := junitCase{Name: manifest.Printable(f.Check + " " + f.Place()), ClassName: manifest.Printable(f.Clusters[0]), Output: text}
		if f.Severity == check.Error || options.Strict {
			c.Failure, c.Output = &junitMessage{manifest.Printable(f.Message), text}, ""
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}
