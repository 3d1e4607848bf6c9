// Package diff turns the rendered units of two sides into one result: what is
// destroyed, what changes, and what was not compared.
package diff

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Version is the version of the JSON form of a Result.
const Version = 1

// Result is a whole diff. Its JSON field names are a public interface.
type Result struct {
	Version  int    `json:"version"`
	Baseline string `json:"baseline" mask:"-"`
	// BaselineFault says why the sides are not those that a merge would give, and what to do. It is "" if they are.
	BaselineFault string    `json:"baselineFault,omitempty" mask:"-"`
	Clusters      []Cluster `json:"clusters"`
	Notices       []string  `json:"notices"`
}

// Cluster is the diff of one cluster.
type Cluster struct {
	Name string `json:"name" mask:"-"`
	// Caveats qualify all the rest.
	Caveats []string         `json:"caveats"`
	Summary Summary          `json:"summary"`
	Risks   []lifecycle.Risk `json:"risks"`
	// Action is Added or Removed for a cluster that only one side has.
	Action string `json:"action,omitempty" mask:"-"`
	// Kubernetes and Flux are set if the version that Git states for the cluster changes.
	Kubernetes  *PlatformChange    `json:"kubernetes,omitempty"`
	Flux        *PlatformChange    `json:"flux,omitempty"`
	Charts      []VersionChange    `json:"charts"`
	Images      []VersionChange    `json:"images"`
	Changes     []Change           `json:"changes"`
	NotCompared []pairing.Obstacle `json:"notCompared"`
	Notices     []string           `json:"notices"`

	// Deletes is true if any object will be deleted or may be, shown or not.
	Deletes bool `json:"deletes"`
	// GainedImages are the references that changed objects gain.
	GainedImages []string `json:"-"`

	// Refuses is true if the API server will refuse any object, shown or not.
	Refuses bool `json:"refuses"`
	// Ignored is true if --ignore-field hides a change.
	Ignored bool `json:"ignored,omitempty"`
	// HiddenRisks are the deletions and refusals that a filter keeps out of Risks. Gates see them all the same.
	HiddenRisks []lifecycle.Risk `json:"hiddenRisks,omitempty"`
}

// Summary counts the objects that are shown.
type Summary struct {
	Changed  int `json:"changed"`
	Added    int `json:"added"`
	Deleted  int `json:"deleted"`
	AtRisk   int `json:"atRisk"`
	Orphaned int `json:"orphaned"`
	Hidden   int `json:"hidden"`
}

// The actions of a Change.
const (
	Added   = "added"
	Changed = "changed"
	Removed = "removed"
)

// Change is one object that differs.
type Change struct {
	Action string      `json:"action" mask:"-"`
	Object manifest.ID `json:"object"`
	Owner  manifest.ID `json:"owner"`
	// FormerOwner is set if the object moves from another unit.
	FormerOwner manifest.ID `json:"formerOwner,omitzero"`
	// Verdict says what becomes of a removed object.
	Verdict string `json:"verdict,omitempty" mask:"-"`
	// Brief stands in for the hunks of a Secret or a CRD.
	Brief  string  `json:"brief,omitempty"`
	Fields []Field `json:"fields" mask:"-"`
	Diff   string  `json:"diff" mask:"-"`
	// CutLines is how many lines the cap on one object's diff left out.
	CutLines int `json:"cutLines,omitempty"`

	Hunks         []textdiff.Hunk `json:"-" mask:"-"`
	CutHunkLines  int             `json:"-"`
	Before, After manifest.Object `json:"-" mask:"-"` // as shown: masked and stripped
}

// Field is one value that differs. The side that lacks it has null.
type Field struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// VersionChange is a chart or an image that changes. From or To is empty if it comes or goes.
type VersionChange struct {
	Name   string      `json:"name"`
	From   string      `json:"from"`
	To     string      `json:"to"`
	Object manifest.ID `json:"object"`
}

// PlatformChange is an upgrade of the cluster itself.
type PlatformChange struct {
	From string `json:"from"`
	To   string `json:"to"`
	// StatedIn is the file or the object that gives the new version of Kubernetes.
	StatedIn string `json:"statedIn,omitempty"`
}

// HasChanges reports whether there is an object or a risk to show.
func (c Cluster) HasChanges() bool { return len(c.Changes)+len(c.Risks) > 0 }

// IsReached reports whether the change does anything to the cluster, or may.
func (c Cluster) IsReached() bool {
	return c.HasChanges() || len(c.NotCompared)+c.Summary.Hidden > 0 || c.Ignored
}

// Removes reports whether an object leaves, whatever becomes of it.
func (c Cluster) Removes() bool {
	return c.Deletes || slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Action == Removed })
}

// HasChanges reports whether any cluster has something to show.
func (r Result) HasChanges() bool { return slices.ContainsFunc(r.Clusters, Cluster.HasChanges) }

// Differs is HasChanges, and also counts the changes that --ignore-field hides and the units that only the change makes build.
func (r Result) Differs() bool {
	isRepaired := func(obstacle pairing.Obstacle) bool { return obstacle.Outcome == pairing.BaselineFailed }
	return slices.ContainsFunc(r.Clusters, func(c Cluster) bool {
		return c.HasChanges() || c.Ignored || slices.ContainsFunc(c.NotCompared, isRepaired)
	})
}

// AllRisks lists the risks, shown or not. A stored result may say that it has hidden ones without naming them.
func (c Cluster) AllRisks() []lifecycle.Risk {
	risks := slices.Concat(c.Risks, c.HiddenRisks)
	unnamed := manifest.ID{Kind: secret.Hidden, Name: secret.Hidden}
	if c.Deletes && !slices.ContainsFunc(risks, lifecycle.Risk.Destroys) {
		risks = append(risks, lifecycle.Risk{Type: lifecycle.Deleted, Object: unnamed})
	}
	if c.Refuses && !slices.ContainsFunc(risks, lifecycle.Risk.IsRefusal) {
		risks = append(risks, lifecycle.Risk{Type: lifecycle.Refused, Object: unnamed})
	}
	return risks
}

// KubernetesUpgrade words the change of its version of Kubernetes, which must be set.
func (c Cluster) KubernetesUpgrade() string {
	return fmt.Sprintf("Kubernetes %s -> %s (%s)", c.Kubernetes.From, c.Kubernetes.To, c.Kubernetes.StatedIn)
}

// FluxUpgrade words the change of its version of Flux, which must be set.
func (c Cluster) FluxUpgrade() string { return fmt.Sprintf("Flux %s -> %s", c.Flux.From, c.Flux.To) }
