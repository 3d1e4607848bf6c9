// Package schema finds the objects that break their schemas.
package schema

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

//go:embed doc.md
var doc string

// Name is the check's.
const Name = "schema"

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	shared := &verdicts{}
	return check.Analyzer{Name: Name, Severity: check.Error, Doc: doc, Run: check.EachCluster(func(c check.Cluster) []check.Finding { return run(c, shared) })}
}

// checker is the work on one cluster.
type checker struct {
	check.Cluster
	verdicts    *verdicts
	sides       model.Sides
	definitions model.Definitions
	builtin     []manifest.API
	// oldDefinitions are those of the baseline.
	oldDefinitions func() model.Definitions
}

// subject is one object of a unit.
type subject struct {
	unit    *model.Unit
	written model.Object
	// object has stand-ins for what is encrypted.
	object   manifest.Object
	standIns secret.StandIns
}

func run(c check.Cluster, shared *verdicts) []check.Finding {
	k := checker{Cluster: c, verdicts: shared, sides: c.Sides(), builtin: slices.Concat(manifest.KubernetesAPIs(), manifest.FluxAPIs())}
	k.definitions = k.sides.Definitions()
	k.oldDefinitions = sync.OnceValue(model.Sides{After: k.sides.Before}.Definitions)
	var subjects []subject
	for u, written := range c.SelectedObjects() {
		object, encrypted := secret.Readable(written.Object)
		subjects = append(subjects, subject{u, written, object, u.StandIns.With(encrypted...)})
	}
	// Validation takes most of the time, and is all that may run side by side.
	parallel.Each(runtime.GOMAXPROCS(0), subjects, func(_ int, s subject) { k.verdictUnder(k.definitions.Of(s.written.ID()).CRD, s.object) })
	var findings []check.Finding
	for _, s := range subjects {
		findings = append(findings, k.findingsOf(s)...)
	}
	return findings
}

func (k checker) verdictUnder(crd, object manifest.Object) verdict {
	return k.verdicts.of(k.Schemas, object, schema.Sources{CRD: crd, Fetched: k.FetchedSchemas[object.APIVersion()+"/"+object.Kind()]})
}

// findingsOf goes by the CRD that the cluster will have. If that may be either of two, only the newer one makes errors.
func (k checker) findingsOf(s subject) []check.Finding {
	definition := k.definitions.Of(s.written.ID())
	findings := k.under(definition.CRD, s)
	if old := k.sides.Before.Unit(s.unit.ID); definition.IsSkipped && (old == nil || old.Object(s.written.ID()) == nil) {
		owner := definition.Owner
		fix := "set " + k.sides.ActionOf(owner) + ".crds: Create on " + owner.ID.String() + ", or apply the CRD in another way"
		finding := k.Finding(s.unit, k.PlaceOf(s.unit, s.written), fix, "%s is refused unless its CRD comes from outside Git, since %s skips it", s.written.ID(), owner.ID)
		findings = append(findings, finding.As(check.Warning))
	}
	if !definition.IsStale && definition.Former == nil {
		return findings
	}
	owner := definition.Owner.ID
	if definition.IsStale {
		for i := range findings {
			findings[i].Fix += ", or have " + owner.String() + " upgrade its CRD, which it leaves as it is"
		}
		return findings
	}
	if len(findings) > 0 {
		return findings
	}
	findings = k.under(definition.Former, s)
	for i := range findings {
		findings[i].Severity = check.Warning
		findings[i].Message += ", if its CRD is not upgraded"
		findings[i].Fix = "set upgrade.crds: CreateReplace on " + owner.String() + ", or leave it out"
	}
	return findings
}

// under takes nil for a kind that has no CRD here.
func (k checker) under(crd manifest.Object, s subject) []check.Finding {
	u, object, id := s.unit, s.object, s.written.ID()
	if served := servedVersions(crd); served != nil && !slices.Contains(served, path.Base(object.APIVersion())) && !s.standIns.In(object.APIVersion()) {
		fix := "use one of the versions that it serves: " + strings.Join(served, ", ")
		return []check.Finding{k.Finding(u, k.PlaceOf(u, s.written, "apiVersion"), fix, "%s: its CRD does not serve %s", id, object.APIVersion()).BySchemaOf(id)}
	}
	found := k.verdictUnder(crd, object)
	if !found.hasSchema {
		k.CountWithoutSchema(id)
		if fix := unknownAPI(object, k.builtin); fix != "" && !s.standIns.In(object.APIVersion()+object.Kind()) {
			return []check.Finding{k.Finding(u, k.PlaceOf(u, s.written, "apiVersion"), fix, "%s has no kind %s", object.APIVersion(), object.Kind())}
		}
	}
	var findings []check.Finding
	for _, violation := range found.violations {
		if outcome, counts := k.outcomeOf(s, violation); counts {
			findings = append(findings, k.findingOf(s, violation, outcome))
		}
	}
	return findings
}

func (k checker) findingOf(s subject, violation schema.Violation, outcome outcome) check.Finding {
	u, id := s.unit, s.written.ID()
	if text, _ := s.object.At(violation.Field...).(string); len(u.Variables) == 0 && strings.Contains(text, "${") {
		violation.Fix = "give its Kustomization variables in postBuild, without which ${...} stays as it is written"
	}
	field := cmp.Or(fieldName(violation.Field), "it")
	finding := k.Finding(u, k.PlaceOf(u, s.written, violation.Field...), violation.Fix, "%s: %s %s%s", id, field, violation.Problem, outcome.remark)
	return finding.As(outcome.severity).Because(fmt.Sprint(s.written.Origin, field, violation.Problem)).BySchemaOf(id)
}

func servedVersions(crd manifest.Object) []string {
	var served []string
	for _, version := range crd.Maps("spec", "versions") {
		if version["served"] != false {
			served = append(served, version.Text("name"))
		}
	}
	return served
}

// unknownAPI returns a fix if the object is in a group of Kubernetes or Flux that has no such kind, and else "".
func unknownAPI(object manifest.Object, builtin []manifest.API) string {
	apiVersion := object.APIVersion()
	id := object.ID()
	var kinds []string
	fix := ""
	for _, api := range builtin {
		if api.APIVersion == apiVersion && api.Kind == id.Kind {
			return ""
		}
		if api.Kind == id.Kind && api.Removed == 0 {
			fix = "use apiVersion: " + api.APIVersion
		}
		if manifest.GroupOf(api.APIVersion) == id.Group {
			kinds = append(kinds, api.Kind)
		}
	}
	// The group of a CRD has a dot, so one without is a misspelt group of Kubernetes.
	misspeltGroup := fix != "" && !strings.Contains(id.Group, ".")
	knownGroup := len(kinds) > 0 || misspeltGroup
	// Alpha and beta versions come and go faster than any list of them.
	if !knownGroup || strings.Contains(apiVersion, "alpha") || strings.Contains(apiVersion, "beta") {
		return ""
	}
	if nearest := phrase.Nearest(id.Kind, kinds); fix == "" && nearest != "" {
		return "rename the kind to " + nearest
	}
	return cmp.Or(fix, "correct the apiVersion or the kind")
}

func fieldName(steps []string) string {
	var field *manifest.Field
	for _, step := range steps {
		field = &manifest.Field{Parent: field, Name: step, IsItem: isIndex(step)}
	}
	return field.String()
}
