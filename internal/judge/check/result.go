package check

import (
	"fmt"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
)

// Silence hides a check's findings: all of them, or those in files that match a glob.
type Silence struct{ Check, Glob string }

// Result is the outcome of a test. Its JSON field names are a public interface.
type Result struct {
	Version  int       `json:"version"`
	Units    []Unit    `json:"units"`
	Findings []Finding `json:"findings"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Silenced int       `json:"silenced"`
	// Old counts the findings that are left out because the baseline has them too.
	Old int `json:"old"`
	// Fixed counts those that only the baseline has.
	Fixed              int      `json:"fixed"`
	WithoutSchema      int      `json:"objectsWithoutSchema"`
	KindsWithoutSchema []string `json:"kindsWithoutSchema"`
	Notices            []string `json:"notices"`
	// Policies says which were evaluated, and which were not.
	Policies []string `json:"policies,omitempty"`
}

// Unit is the outcome of one unit.
type Unit struct {
	Cluster string      `json:"cluster" mask:"-"`
	Unit    manifest.ID `json:"unit"`
	State   string      `json:"state" mask:"-"`
	Reason  string      `json:"reason"`
	Objects int         `json:"objects"`
	Errors  int         `json:"errors"`
}

// Finding is one mistake. The same one in several clusters is given once.
type Finding struct {
	Check    string      `json:"check" mask:"-"`
	Severity string      `json:"severity" mask:"-"`
	File     string      `json:"file" mask:"-"`
	Line     int         `json:"line"`
	Message  string      `json:"message"`
	Fix      string      `json:"fix"`
	Unit     manifest.ID `json:"unit"`
	Clusters []string    `json:"clusters" mask:"-"`
	// AlsoIn has the other units that the same cause affects.
	AlsoIn []manifest.ID `json:"alsoIn,omitempty"`

	cause, subject string
	// isShared makes one finding of those with its cause, wherever they lie.
	isShared bool
	// schemaOf is the kind without whose schema it could not be found, or "".
	schemaOf string
}

// BySchemaOf says that a finding rests on the schema of this object's kind.
func (f Finding) BySchemaOf(id manifest.ID) Finding {
	f.schemaOf = kindAndGroup(id)
	return f
}

// Because makes one finding of all those at its place that have this cause.
func (f Finding) Because(cause string) Finding {
	f.cause = cause
	return f
}

// BecauseAnywhere is Because for a cause that lies outside the places of its victims.
func (f Finding) BecauseAnywhere(cause string) Finding {
	f.isShared = true
	return f.Because(cause)
}

// About says what makes a finding the same as one of the baseline, where its message does not.
func (f Finding) About(subject ...any) Finding {
	f.subject = fmt.Sprintln(subject...)
	return f
}

// Place is "file:line", or as much of it as is known.
func (f Finding) Place() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return f.File
}

// As gives a finding another severity than its analyzer's.
func (f Finding) As(severity string) Finding {
	f.Severity = severity
	return f
}

func (s Silence) hides(f Finding) bool { return s.Check == f.Check && s.Covers(f.File) }

// Covers reports whether a file is among those that are silenced.
func (s Silence) Covers(file string) bool {
	return s.Glob == "" || doublestar.MatchUnvalidated(s.Glob, file) || doublestar.MatchUnvalidated(s.Glob+"/**", file)
}
