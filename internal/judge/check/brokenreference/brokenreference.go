// Package brokenreference finds the references to objects, keys, ports and pods that do not exist.
package brokenreference

import (
	"cmp"
	_ "embed"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "broken-reference", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	is := c.Inventory()
	policies := sync.OnceValue(func() []manifest.Object { return clusterPolicies(c) })
	oldUses := sync.OnceValue(func() map[string]bool {
		subjects := map[string]bool{}
		if was := c.OldInventory(); was != nil {
			for _, use := range was.Uses {
				subjects[subjectOf(use)] = true
			}
		}
		return subjects
	})
	for _, use := range is.Uses {
		if use.Optional || !c.Selection.Has(use.Unit) {
			continue
		}
		if entry, exists := is.Find(use.Target); exists {
			findings = append(findings, missingParts(c, use, entry)...)
			continue
		}
		if isCloned(c, policies(), use.Target) {
			continue
		}
		isNew := c.Baseline != nil && !oldUses()[subjectOf(use)]
		if finding, found := missingTarget(c, use, isNew); found {
			findings = append(findings, finding)
		}
	}
	return slices.Concat(findings, missingVolumes(c), missingPods(c))
}

func subjectOf(use inventory.Use) string { return use.From.ID().String() + " " + use.Target.String() }

func findingOn(c check.Cluster, use inventory.Use, part, fix, format string, args ...any) check.Finding {
	at := c.PlaceOf(use.Unit, use.From, use.Field...)
	if use.Unit.IsRelease() {
		at = c.PlaceOfValue(use.Unit, cmp.Or(part, use.Target.Name), at)
	}
	finding := c.Finding(use.Unit, at, fix, "%s refers to %s"+format, append([]any{use.From.ID(), use.Target}, args...)...)
	return finding.About(subjectOf(use), part).Because(use.Target.Kind + use.Target.Name + part)
}

func missingTarget(c check.Cluster, use inventory.Use, isNew bool) (check.Finding, bool) {
	if kind := misspeltKind(use); kind != "" {
		return findingOn(c, use, "", "rename the kind to "+kind, ", and there is no such kind"), true
	}
	meant := c.Inventory().Meant(use.Target)
	if old, existed := oldEntry(c, use.Target); existed {
		fix := cmp.Or(meant, "keep it, or remove the reference")
		if c.IsOrphaned(use.Target) {
			return findingOn(c, use, "", fix, check.Orphaned).BecauseAnywhere(use.Target.String()), true
		}
		return findingOn(c, use, "", fix, ", which this change removes").As(check.Error).BecauseAnywhere(use.Target.String()), isStillKnown(c, old.Unit)
	}
	// Flux's own kinds are seldom made outside Git.
	isOfFlux := slices.ContainsFunc(manifest.FluxAPIs(), func(api manifest.API) bool { return api.Kind == use.Target.Kind })
	if meant == "" && !isNew && !isOfFlux || isChartsOwn(use) {
		return check.Finding{}, false
	}
	absence := c.Inventory().AbsenceOf(use.Target, c.Unit(use.From.ID())) // a unit cannot supply what it needs in order to render
	fix := cmp.Or(meant, "add it, or pass it with --assume if it is made outside Git")
	return findingOn(c, use, "", fix, ", which nothing makes%s", absence.Doubting()), absence.IsLikely() || c.HasEvidence(use.Target, absence, isNew)
}

func oldEntry(c check.Cluster, name inventory.Name) (inventory.Entry, bool) {
	if was := c.OldInventory(); was != nil {
		return was.Find(name)
	}
	return inventory.Entry{}, false
}

// isStillKnown is false if a unit of the baseline, or one above it, no longer renders.
func isStillKnown(c check.Cluster, old *model.Unit) bool {
	return !slices.ContainsFunc(old.Lineage(), func(u *model.Unit) bool {
		there := c.Unit(u.ID)
		return there != nil && there.State != model.Rendered
	})
}

func misspeltKind(use inventory.Use) string {
	kinds := []string{manifest.InputProvider, manifest.ResourceSet, manifest.FluxInstance}
	for _, api := range manifest.FluxAPIs() {
		kinds = append(kinds, api.Kind)
	}
	if use.From.ID().Group != manifest.OperatorGroup || slices.Contains(kinds, use.Target.Kind) {
		return "" // Flux's own kinds have schemas
	}
	return inventory.NearMiss(use.Target.Kind, kinds, func(_ string, likeness inventory.Likeness) bool { return likeness == inventory.Misspelt })
}

func missingParts(c check.Cluster, use inventory.Use, entry inventory.Entry) []check.Finding {
	old, _ := oldEntry(c, use.Target)
	var findings []check.Finding
	lacks := func(what, part string, has, had []string) {
		if slices.Contains(has, part) || slices.ContainsFunc(has, func(other string) bool { return entry.Unit != nil && entry.Unit.StandIns.In(other) }) {
			return
		}
		fix := "use one that it has: " + phrase.FirstNames(has, 8)
		finding := findingOn(c, use, part, fix, ", which has no %s %s", what, part)
		if slices.Contains(had, part) {
			finding = finding.As(check.Error)
		}
		findings = append(findings, finding)
	}
	if keys, known := entry.Keys(); known {
		oldKeys, _ := old.Keys()
		for _, key := range use.Keys {
			lacks("key", key, keys, oldKeys)
		}
	}
	if ports := portsOf(entry.Object); use.Port != "" && len(ports) > 0 && !use.Unit.StandIns.In(use.Port) {
		lacks("port", use.Port, ports, portsOf(old.Object))
	}
	return findings
}

func portsOf(service manifest.Object) []string {
	if service.Text("spec", "type") == "ExternalName" {
		return nil
	}
	var ports []string
	for _, port := range service.Maps("spec", "ports") {
		ports = append(ports, manifest.Scalar(port["port"]), port.Text("name"))
	}
	return slices.DeleteFunc(ports, func(port string) bool { return port == "" })
}

// isChartsOwn covers a Secret that a chart mounts and that its values do not name. Its own jobs and controllers make those.
func isChartsOwn(use inventory.Use) bool {
	if !use.Unit.IsRelease() || use.Target.Kind != manifest.Secret {
		return false
	}
	return len(secret.Values{use.Target.Name}.FoundIn(map[string]any(use.Unit.Chart.Values))) == 0
}
