package report

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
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
	Quiet  bool // only findings are wanted
}

// TestFormats lists the formats, the default first.
func TestFormats() []TestFormat {
	return []TestFormat{
		{"text", testText},
		{"json", func(result check.Result, _ TestOptions) ([]byte, error) { return JSON(result) }},
		{"junit", testJUnit},
		{"github", testGitHub},
		{"markdown", testMarkdown},
		{"sarif", func(result check.Result, _ TestOptions) ([]byte, error) { return sarif(result.Findings) }},
		{"codequality", func(result check.Result, _ TestOptions) ([]byte, error) { return codeQuality(result.Findings) }},
	}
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
	// Of cases with one name and class, GitLab keeps only one.
	seen := map[[2]string]int{}
	for i, c := range suite.Cases {
		key := [2]string{c.Name, c.ClassName}
		if seen[key]++; seen[key] > 1 {
			suite.Cases[i].Name += fmt.Sprintf(" (%d)", seen[key])
		}
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}
