// Package check turns rendered clusters into findings: the mistakes that Flux
// accepts in silence. It does no I/O, and no finding rests on a stand-in or a skipped unit.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
)

// check is one kind of mistake. To add one, write its function and list it in checks.
type check struct {
	name     string
	severity string // unless the finding sets its own
	find     func(*inspection) []Finding
}

func checks() []check {
	return []check{
		{"build", Error, eachCluster(failedBuilds)},
		{"schema", Error, eachCluster(schemaViolations)},
		{"missing-namespace", Error, eachCluster(missingNamespaces)},
		{"missing-dependency", Error, eachCluster(missingDependencies)},
		{"dependency-cycle", Error, eachCluster(dependencyCycles)},
		{"missing-source", Warning, eachCluster(missingSources)},
		{"flux-not-self-managed", Warning, eachCluster(unmanagedFlux)},
		{"duplicate-object", Warning, eachCluster(duplicateObjects)},
		{"undefined-variable", Warning, eachCluster(undefinedVariables)},
		{"unmatched-patch", Warning, unmatchedPatches},
		{"unreferenced-file", Warning, unreferencedFiles},
		{"undecrypted-secret", Error, eachCluster(undecryptedSecrets)},
		{"removed-api", Error, eachCluster(removedAPIs)},
		{"leftover-flux-v1", Warning, eachCluster(leftoverFluxV1)},
	}
}

// Names lists the checks.
func Names() []string {
	var names []string
	for _, c := range checks() {
		names = append(names, c.name)
	}
	return names
}

// Input is what the checks look at. The clusters are rendered and traced.
type Input struct {
	Clusters  []*render.Cluster
	Selection render.Selection
	Schemas   *schema.Catalog
	// KubeMinor is the minor version of Kubernetes that the user gave, or 0.
	KubeMinor int
	// SourceExists reports whether a source exists in a cluster.
	SourceExists func(*render.Cluster, manifest.ID) bool
	// ListedElsewhere has the files that builds which were not run may read.
	ListedElsewhere map[string]bool
	Silences        []Silence
}

// Silence hides a check's findings: all of them, or those in files that match a glob.
type Silence struct{ Check, Glob string }

// Result is the outcome of a test. Its JSON field names are a public interface.
type Result struct {
	Version       int       `json:"version"`
	Units         []Unit    `json:"units"`
	Findings      []Finding `json:"findings"`
	Errors        int       `json:"errors"`
	Warnings      int       `json:"warnings"`
	Silenced      int       `json:"silenced"`
	WithoutSchema int       `json:"objectsWithoutSchema"`
}

// Unit is the outcome of one unit.
type Unit struct {
	Cluster string   `json:"cluster"`
	Unit    diff.Ref `json:"unit"`
	State   string   `json:"state"`
	Reason  string   `json:"reason"`
	Objects int      `json:"objects"`
	Errors  int      `json:"errors"`
}

// Finding is one mistake. The same one in several clusters is given once.
type Finding struct {
	Check    string   `json:"check"`
	Severity string   `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Unit     diff.Ref `json:"unit"`
	Clusters []string `json:"clusters"`
}

// Place is "file:line", or as much of it as is known.
func (f Finding) Place() string {
	if f.Line > 0 {
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return f.File
}

type inspection struct {
	Input
	positions     map[string]manifest.Positions
	withoutSchema int
}

// view is one cluster under inspection.
type view struct {
	*inspection
	*render.Cluster
}

func eachCluster(find func(view) []Finding) func(*inspection) []Finding {
	return func(in *inspection) []Finding {
		var findings []Finding
		for _, cluster := range in.Clusters {
			findings = append(findings, find(view{in, cluster})...)
		}
		return findings
	}
}

// units lists the selected units.
func (v view) units() []*render.Unit {
	return slices.DeleteFunc(slices.Clone(v.Units()), func(u *render.Unit) bool { return !v.Selection.Has(u) })
}

// Run applies every check.
func Run(input Input) Result {
	in := &inspection{Input: input, positions: map[string]manifest.Positions{}}
	result := Result{Version: 1, Findings: []Finding{}, Units: []Unit{}}
	errorsOf := map[Unit]int{}
	for _, c := range checks() {
		merged := map[[2]string]int{}
		for _, finding := range c.find(in) {
			finding.Check, finding.Severity = c.name, cmp.Or(finding.Severity, c.severity)
			key := [2]string{finding.Place(), finding.Severity + finding.Message}
			at, seen := merged[key]
			silenced := slices.ContainsFunc(input.Silences, finding.isSilencedBy)
			if !silenced && finding.Severity == Error {
				errorsOf[Unit{Cluster: finding.Clusters[0], Unit: finding.Unit}]++
			}
			switch {
			case silenced && !seen:
				merged[key] = 0
				result.Silenced++
			case !silenced && !seen:
				merged[key], result.Findings = len(result.Findings), append(result.Findings, finding)
			case !silenced && !slices.Contains(result.Findings[at].Clusters, finding.Clusters[0]):
				result.Findings[at].Clusters = append(result.Findings[at].Clusters, finding.Clusters[0])
			}
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	for _, finding := range result.Findings {
		if finding.Severity == Error {
			result.Errors++
		}
	}
	result.Warnings, result.WithoutSchema = len(result.Findings)-result.Errors, in.withoutSchema
	result.Units = append(result.Units, in.outcomes(errorsOf)...)
	return result
}

func (f Finding) isSilencedBy(s Silence) bool {
	return s.Check == f.Check && (s.Glob == "" || doublestar.MatchUnvalidated(s.Glob, f.File) || doublestar.MatchUnvalidated(s.Glob+"/**", f.File))
}

func (in *inspection) outcomes(errorsOf map[Unit]int) []Unit {
	var units []Unit
	for _, cluster := range in.Clusters {
		for _, u := range cluster.Units() {
			if !in.Selection.Has(u) && (!in.Selection.Concerns(u) || !u.Unrendered()) {
				continue
			}
			outcome := Unit{Cluster: cluster.Dir, Unit: diff.Ref(u.ID)}
			outcome.Errors, outcome.State, outcome.Objects = errorsOf[outcome], u.State.String(), len(u.Objects)
			if u.Unrendered() {
				outcome.Reason = u.Failure().Error()
			}
			if onlyNeedsConsent(u) {
				outcome.State = render.Skipped.String()
			}
			units = append(units, outcome)
		}
	}
	return units
}
