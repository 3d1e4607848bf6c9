// Package missingsource finds the references to a source that nothing declares.
package missingsource

import (
	"cmp"
	_ "embed"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "missing-source", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	if c.Subtree {
		return nil
	}
	declared := c.Existing()
	// A unit with no source applies nothing, so it cannot be what declares one.
	stuck := c.Select(func(u *model.Unit) bool { return lacksSource(c, declared, u, u.Manifest) })
	var findings []check.Finding
	for _, owner := range c.Units {
		for _, object := range owner.Objects {
			u := userOf(c, owner, object.ID())
			if u == nil || !c.Selection.Has(u) || !lacksSource(c, declared, u, object.Object) {
				continue
			}
			id, field := object.SourceRef()
			switch {
			case c.MayExist(id, stuck...):
			case wasThere(c, u, id) && c.IsOrphaned(inventory.NameOf(id)):
				finding := c.Finding(u, c.PlaceOf(owner, object, field...), "keep it, or remove the reference", "%s refers to %s%s", object.ID(), id, check.Orphaned)
				findings = append(findings, finding.BecauseAnywhere(id.String()))
			case wasThere(c, u, id):
				finding := c.Finding(u, c.PlaceOf(owner, object, field...), "keep it, or remove the reference", "%s refers to %s, which this change removes", object.ID(), id)
				findings = append(findings, finding.As(check.Error).BecauseAnywhere(id.String()))
			default:
				fix := cmp.Or(check.Suggestion(id, declared), "declare it, or pass it with --assume if it is made outside Git")
				findings = append(findings, c.Finding(u, c.PlaceOf(owner, object, field...), fix, "%s refers to %s, which nothing declares", object.ID(), id))
			}
		}
	}
	return findings
}

// wasThere reports whether the baseline declared the source, or generated it for this unit.
func wasThere(c check.Cluster, u *model.Unit, source manifest.ID) bool {
	was := c.OldInventory()
	if was == nil {
		return false
	}
	old := was.Unit(u.ID)
	if old == nil || source.Kind != manifest.ExternalArtifact {
		return was.Source(source) != nil
	}
	oldSource, _ := old.Manifest.SourceRef()
	return oldSource == source && old.State == model.Rendered
}

// userOf is the unit that suffers if an object's source is missing, or nil if the object has no source here.
func userOf(c check.Cluster, owner *model.Unit, id manifest.ID) *model.Unit {
	if id.Is(manifest.SourceGroup, manifest.HelmChart) && owner.Destination() == "" {
		return owner
	}
	return c.Unit(id)
}

func lacksSource(c check.Cluster, declared model.IDs, u *model.Unit, object manifest.Object) bool {
	id, _ := object.SourceRef()
	if id.Name == "" || declared[id] || u.StandIns.In(id.Path()) {
		return false
	}
	if id.Kind == manifest.ExternalArtifact && u.Skip.Object != id { // a generator makes it
		return false
	}
	return !c.HasSource(id)
}
