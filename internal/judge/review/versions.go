package review

import (
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// EffectsOnCluster are those that its diff shows: its coming or going, and the steps of its versions.
func EffectsOnCluster(cluster diff.Cluster, after *model.Snapshot) []Effect {
	var found []Effect
	root := after.Root.ID
	add := func(kind string, object manifest.ID, format string, args ...any) {
		found = append(found, Effect{Type: kind, Cluster: cluster.Name, Object: object, Reason: fmt.Sprintf(format, args...)})
	}
	switch cluster.Action {
	case diff.Added:
		add(ClusterAdded, root, "the cluster %s is added", cluster.Name)
	case diff.Removed:
		add(ClusterRetired, root, "the cluster %s is retired", cluster.Name)
	}
	if cluster.Kubernetes != nil {
		add(KubernetesVersion, root, "%s", cluster.KubernetesUpgrade())
	}
	if cluster.Flux != nil {
		add(FluxVersion, root, "%s", cluster.FluxUpgrade())
	}
	upgraded := model.IDs{}
	for _, change := range cluster.Charts {
		upgraded[change.Object] = change.ChangesVersion()
		if step := change.Step(); step != "" {
			add(step, change.Object, "chart %s %s -> %s", change.Name, change.From, change.To)
		}
	}
	owners := map[manifest.ID]manifest.ID{}
	for _, change := range cluster.Changes {
		owners[change.Object] = change.Owner
	}
	for _, change := range cluster.Images {
		step, owner := change.Step(), owners[change.Object]
		// An image that comes with a new chart is its authors' choice, and the chart's version speaks for it.
		if step == MajorStep && upgraded[owner] && !mentions(after.Unit(owner), change.NewNumber()) {
			continue
		}
		if step != "" {
			add(step, change.Object, "image %s %s -> %s", change.Name, change.From, change.To)
		}
	}
	return found
}

// mentions reports whether a release's values or post-renderers hold a text.
func mentions(release *model.Unit, text string) bool {
	return release != nil && strings.Contains(fmt.Sprint(release.Chart.Values, release.Manifest.Get("spec", "postRenderers")), text)
}
