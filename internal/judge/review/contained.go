package review

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// IsContained reports whether a change can be judged without the charts that it does not reach. That holds if it only gives
// Kubernetes' own workloads other versions of their images, since no other object refers to an image or decides if it is valid.
// A check that holds an image against another unit's objects would break this.
func IsContained(paired *pairing.Pairing) bool {
	if ClassOf(paired, diff.Cluster{}).Or(Versions) != Versions || len(paired.Unfollowed) > 0 {
		return false
	}
	pending := paired.After.Select((*model.Unit).IsPending)
	reachesOut := func(match pairing.Match) bool {
		if match.IsUpdate() && reflect.DeepEqual(match.Before.Object, match.After.Object) {
			return false
		}
		return !match.IsUpdate() || changesMoreThanImages(match) || mayHaveTwin(match.After, pending)
	}
	return !slices.ContainsFunc(paired.Reached, changesShape) && !slices.ContainsFunc(paired.Matches, reachesOut)
}

func changesShape(pair model.Pair) bool {
	return !pair.HasBoth() || pair.ChangesChartVersion() || !slices.Equal(pair.Before.Files, pair.After.Files)
}

// mayHaveTwin looks for a release that may apply the same workload, since the two would now undo each other.
func mayHaveTwin(it *pairing.Item, releases []*model.Unit) bool {
	isNamedByChart := it.Unit.IsRelease() && !strings.Contains(it.ID.Name, it.Unit.Manifest.ReleaseName())
	return !it.ID.IsUnit() && slices.ContainsFunc(releases, func(release *model.Unit) bool {
		isThere := it.ID.Namespace == cmp.Or(release.Manifest.Text("spec", "targetNamespace"), release.ID.Namespace)
		return isThere && (inventory.MayName(release, it.ID.Name) || isNamedByChart && release.Chart.Name == it.Unit.Chart.Name)
	})
}

func changesMoreThanImages(match pairing.Match) bool {
	id, images := match.After.ID, changedImages(match)
	return slices.ContainsFunc(diff.ChangedFields(match.Before.Object, match.After.Object), func(field diff.Field) bool {
		if id.IsUnit() { // what its inputs change is among the other matches
			return !strings.HasPrefix(field.Path, "spec.") || strings.HasPrefix(field.Path, "spec.chart")
		}
		_, isImage := images[field.Path]
		return !isImage || !manifest.IsKubernetesGroup(id.Group)
	})
}
