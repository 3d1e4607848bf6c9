package review

import (
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// EffectsOnCluster are those that its diff shows: its coming or going, and the steps of its versions.
func EffectsOnCluster(cluster diff.Cluster, root manifest.ID) []Effect {
	var found []Effect
	add := func(kind string, object manifest.ID, format string, args ...any) {
		found = append(found, Effect{Type: kind, Cluster: cluster.Name, Object: object, Reason: fmt.Sprintf(format, args...)})
	}
	switch cluster.Action {
	case diff.Added:
		add(ClusterAdded, root, "the cluster %s is added", cluster.Name)
	case diff.Removed:
		add(ClusterRetired, root, "the cluster %s is retired", cluster.Name)
	}
	if change := cluster.Kubernetes; change != nil {
		add(KubernetesVersion, root, "Kubernetes %s -> %s (%s)", change.From, change.To, change.StatedIn)
	}
	if change := cluster.Flux; change != nil {
		add(FluxVersion, root, "Flux %s -> %s", change.From, change.To)
	}
	for _, change := range cluster.Charts {
		if step := change.Step(); step != "" {
			add(step, change.Object, "chart %s %s -> %s", change.Name, change.From, change.To)
		}
	}
	// The images that come with a new chart are its authors' choice, and its own version speaks for them.
	upgraded, fromNewChart := model.IDs{}, model.IDs{}
	for _, change := range cluster.Charts {
		upgraded[change.Object] = change.ChangesVersion()
	}
	for _, change := range cluster.Changes {
		fromNewChart[change.Object] = upgraded[change.Owner]
	}
	for _, change := range cluster.Images {
		if step := change.Step(); step == Downgrade || step == MajorStep && !fromNewChart[change.Object] {
			add(step, change.Object, "image %s %s -> %s", change.Name, change.From, change.To)
		}
	}
	return found
}
