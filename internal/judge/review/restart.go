package review

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/update"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

func keepsPodsRunning(id manifest.ID) bool {
	return inventory.PodSpecAt(id) != nil && id.Group != "batch" && id.Kind != "Pod"
}

func (e *effects) findRestart(match pairing.Match) {
	if match.After == nil || !keepsPodsRunning(match.After.ID) {
		return
	}
	it := match.After
	if !match.IsUpdate() {
		e.restarted[it.ID] = true
		return
	}
	spec := it.Object.Map("spec")
	rolls := spec.Text("updateStrategy", "type") != "OnDelete" && !spec.Bool("paused") && !strings.HasPrefix(it.ID.Kind, "Replica")
	isRunning := manifest.Scalar(spec["replicas"]) != "0" && manifest.Scalar(match.Before.Object.Get("spec", "replicas")) != "0"
	var fields []string
	for _, field := range diff.ChangedFields(update.PodTemplate(e.Stored(match.Before)), update.PodTemplate(e.Stored(it))) {
		fields = append(fields, strings.TrimPrefix(field.Path, "spec."))
	}
	why := phrase.FirstNames(fields, 3) + " changes"
	if len(fields) > 1 {
		why = strings.TrimSuffix(why, "s")
	}
	getsNewRandomValue := it.Unit.Key != match.Before.Unit.Key && redact.HasRandomValue(spec["template"])
	if len(fields) == 0 && getsNewRandomValue {
		why = "its chart draws a new value for the pod template on each upgrade"
	} else if len(fields) == 0 {
		return
	}
	e.restarted[it.ID] = rolls || !isRunning
	if rolls && isRunning && e.IsSelected(it.Unit.ID) {
		e.add(Restart, it.ID, why, downtimeOf(it.Object))
	}
}

func downtimeOf(workload manifest.Object) string {
	spec := workload.Map("spec")
	isAlone := slices.Contains([]string{"", "1"}, manifest.Scalar(spec["replicas"]))
	unavailable := manifest.Scalar(spec.Get("strategy", "rollingUpdate", "maxUnavailable"))
	count, err := strconv.Atoi(unavailable)
	switch {
	case spec.Text("strategy", "type") == "Recreate":
		return "its strategy is Recreate"
	case workload.Kind() == "StatefulSet" && isAlone:
		return "it has one replica"
	case unavailable == "100%", isAlone && err == nil && count > 0:
		return "its maxUnavailable covers every replica"
	}
	return ""
}

func (e *effects) findStaleConfig(match pairing.Match, uses func() []inventory.Use) {
	if !match.IsUpdate() || match.After.Destination != "" {
		return
	}
	it := match.After
	if !it.ID.Is("", manifest.ConfigMap) && !it.ID.Is("", manifest.Secret) {
		return
	}
	differs := func(key string) bool {
		return slices.ContainsFunc([]string{"data", "binaryData"}, func(field string) bool {
			return !reflect.DeepEqual(match.Before.Object.Get(field, key), it.Object.Get(field, key))
		})
	}
	var keys []string
	for _, version := range []manifest.Object{match.Before.Object, it.Object} {
		keys = slices.Concat(keys, manifest.SortedKeys(version.Map("data")), manifest.SortedKeys(version.Map("binaryData")))
	}
	if !slices.ContainsFunc(keys, differs) {
		return
	}
	for _, use := range uses() {
		workload := use.From.ID()
		readsChange := len(use.Keys) == 0 || slices.ContainsFunc(use.Keys, differs)
		readsIt := use.Target == inventory.NameOf(it.ID) && readsChange && !slices.Contains(use.Field, "imagePullSecrets")
		if !readsIt || !keepsPodsRunning(workload) || e.restarted[workload] {
			continue
		}
		switch {
		case isReloaded(use.From.Object, it.Object):
			e.add(Restart, workload, "Reloader sees "+it.ID.String()+" change", downtimeOf(use.From.Object))
		case slices.Contains(use.Field, "volumes"):
			e.add(StaleConfig, workload, "it mounts "+it.ID.String()+", which changes, and nothing restarts it", "")
		default:
			e.add(StaleConfig, workload, "its environment comes from "+it.ID.String()+", which changes, and nothing restarts it", "")
		}
	}
}

func isReloaded(workload, config manifest.Object) bool {
	const prefix = "reloader.stakater.com/"
	annotation := func(key string) string {
		return cmp.Or(workload.Text("metadata", "annotations", key), workload.Text("spec", "template", "metadata", "annotations", key))
	}
	kind := strings.ToLower(config.Kind())
	switch {
	case config.Text("metadata", "annotations", prefix+"ignore") == "true":
		return false
	case annotation(prefix+"auto") == "true" || annotation(kind+"."+prefix+"auto") == "true":
		return true
	case annotation(prefix+"search") == "true" && config.Text("metadata", "annotations", prefix+"match") == "true":
		return true
	}
	return slices.Contains(strings.Fields(strings.ReplaceAll(annotation(kind+"."+prefix+"reload"), ",", " ")), config.ID().Name)
}
