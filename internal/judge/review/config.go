package review

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says what a change to a ConfigMap or a Secret does to the workloads that read it.

func (e *effects) findConfigChange(match pairing.Match) {
	it := match.After
	if !match.IsUpdate() || it.Destination != "" || !it.ID.Is("", manifest.ConfigMap) && !it.ID.Is("", manifest.Secret) {
		return
	}
	changed := changedKeys(match.Before.Object, it.Object)
	if len(changed) == 0 {
		return
	}
	reloader := reloaderOf(e.After)
	for _, workload := range workloadsIn(e.After, it.ID.Namespace) {
		if e.restarted[workload.ID()] {
			continue
		}
		reads := lists.Filter(e.is().UsesOf(inventory.NameOf(it.ID)), func(use inventory.Use) bool { return use.From.ID() == workload.ID() && isRead(use) })
		after := rolloutOf(workload, e.is())
		switch {
		case after.replicas == 0:
		case after.replacesPods() && reloader.restarts(workload, it.Object, len(reads) > 0):
			before := after
			if old, _ := e.was().Find(inventory.NameOf(workload.ID())); old.Object != nil {
				before = rolloutOf(old.Object, e.was())
			}
			e.add(restartOf(before, after, "Reloader sees "+it.ID.String()+" change"))
		default:
			e.findStaleReads(reads, it.ID, changed)
		}
	}
}

func changedKeys(before, after manifest.Object) []string {
	var changed []string
	for _, field := range []string{"data", "binaryData"} {
		for _, key := range lists.Union(manifest.SortedKeys(before.Map(field)), manifest.SortedKeys(after.Map(field))) {
			if !reflect.DeepEqual(before.Get(field, key), after.Get(field, key)) {
				changed = append(changed, key)
			}
		}
	}
	return changed
}

func workloadsIn(cluster *model.Snapshot, namespace string) []manifest.Object {
	var workloads []manifest.Object
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			if id := object.ID(); id.Namespace == namespace && keepsPodsRunning(id) && u.Destination() == "" {
				workloads = append(workloads, object.Object)
			}
		}
	}
	return workloads
}

// isRead is false for what only the kubelet reads, and for a volume that no container mounts.
func isRead(use inventory.Use) bool {
	at := slices.Index(use.Field, "volumes")
	if at < 0 {
		return !slices.Contains(use.Field, "imagePullSecrets")
	}
	name := use.From.At(append(slices.Clone(use.Field[:at+2]), "name")...)
	mountsIt := func(container manifest.Object) bool {
		return slices.ContainsFunc(container.Maps("volumeMounts"), func(mount manifest.Object) bool { return mount["name"] == name })
	}
	return !slices.Contains(use.Field, "csi") && slices.ContainsFunc(containersOf(use.From.Map(use.Field[:at]...)), mountsIt)
}

func (e *effects) findStaleReads(reads []inventory.Use, config manifest.ID, changed []string) {
	for _, use := range reads {
		if len(use.Keys) > 0 && !slices.ContainsFunc(use.Keys, func(key string) bool { return slices.Contains(changed, key) }) {
			continue
		}
		how := "its environment comes from "
		if slices.Contains(use.Field, "volumes") {
			how = "it mounts "
		}
		e.add(Effect{Type: StaleConfig, Object: use.From.ID(), Reason: how + config.String() + ", which changes, and nothing restarts it"})
	}
}
