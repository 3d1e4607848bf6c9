package newimage

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the images that a change adds to a cluster.

// use is one field that names such an image.
type use struct {
	manifest.ImageUse
	unit   *model.Unit
	object model.Object
	// replaces is the image that the field had, or "".
	replaces string
}

type field struct {
	object manifest.ID
	name   string
}

// eachImage visits those of a cluster, which may be nil.
func eachImage(cluster *model.Snapshot, visit func(use)) {
	if cluster == nil {
		return
	}
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			for _, image := range object.Images() {
				visit(use{ImageUse: image, unit: u, object: object})
			}
		}
	}
}

func addedTo(c check.Cluster) []use {
	had := map[manifest.ImageRef]bool{}
	byField := map[field]string{}
	eachImage(c.Sides().Before, func(old use) {
		had[manifest.ParseImage(old.Reference).Whole()] = true
		byField[field{old.object.ID(), old.Field}] = old.Reference
	})
	var added []use
	eachImage(c.Snapshot, func(u use) {
		if c.Selection.Has(u.unit) && !had[manifest.ParseImage(u.Reference).Whole()] {
			u.replaces = byField[field{u.object.ID(), u.Field}]
			added = append(added, u)
		}
	})
	return added
}

// podSpec is nil for an operator's resource.
func (u use) podSpec() manifest.Object {
	if at := inventory.PodSpecAt(u.object.ID()); at != nil {
		return u.object.Map(at...)
	}
	return nil
}

// unaskable says why a registry's answer would prove nothing, or is "".
func (u use) unaskable() string {
	isNeverPulled := slices.ContainsFunc(slices.Concat(u.podSpec().Maps("containers"), u.podSpec().Maps("initContainers")), func(container manifest.Object) bool {
		return container.Text("image") == u.Reference && container.Text("imagePullPolicy") == "Never"
	})
	switch {
	case u.unit.StandIns.In(u.Reference) || len(u.unit.Unread) > 0:
		return "it may come from a value that cannot be read"
	case isNeverPulled:
		return "its imagePullPolicy is Never"
	case u.Reference == "auto":
		return "a webhook fills it in"
	case u.podSpec() == nil && manifest.ParseImage(u.Reference).Registry() == "":
		return "its operator chooses the registry"
	}
	return ""
}

// Wanted lists what to ask the registries, each reference once.
func Wanted(input check.Input) []model.ImageQuestion {
	known := map[string]bool{}
	for _, cluster := range input.Baseline.Snapshots {
		eachImage(cluster, func(old use) { known[manifest.ParseImage(old.Reference).Whole().Repository] = true })
	}
	questions := map[string]model.ImageQuestion{}
	ask := func(next model.ImageQuestion) {
		next.IsKnown = known[manifest.ParseImage(next.Reference).Whole().Repository]
		if earlier, isAsked := questions[next.Reference]; isAsked {
			next.IsAdded = next.IsAdded || earlier.IsAdded
			next.WantsPlatforms = next.WantsPlatforms || earlier.WantsPlatforms
			next.Unaskable = min(next.Unaskable, earlier.Unaskable) // any use that can be asked for has it asked
		}
		questions[next.Reference] = next
	}
	for _, c := range check.ClustersOf(input) {
		for _, u := range addedTo(c) {
			ask(model.ImageQuestion{Reference: u.Reference, IsAdded: true, WantsPlatforms: u.replaces != "" || len(input.Platforms) > 0, Unaskable: u.unaskable()})
			if u.replaces != "" && u.unaskable() == "" && !u.unit.StandIns.In(u.replaces) {
				ask(model.ImageQuestion{Reference: u.replaces, WantsPlatforms: true})
			}
		}
	}
	return slices.SortedFunc(maps.Values(questions), func(a, b model.ImageQuestion) int { return strings.Compare(a.Reference, b.Reference) })
}
