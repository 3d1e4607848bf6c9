package review

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file follows stakater/Reloader 1.4. It hashes a whole ConfigMap or Secret, so it does not matter which key changes.

// reloader has the flags of the cluster's Reloader. One that Git does not show is taken to run with none.
type reloader struct{ args []string }

func reloaderOf(cluster *model.Snapshot) reloader {
	for _, u := range cluster.Units {
		for _, object := range u.Objects {
			if !object.ID().Is("apps", "Deployment") {
				continue
			}
			for _, container := range object.Maps("spec", "template", "spec", "containers") {
				if strings.Contains(container.Text("image"), "stakater/reloader") {
					return reloader{container.Texts("args")}
				}
			}
		}
	}
	return reloader{}
}

// flag is "true" for one that is given with no value.
func (r reloader) flag(name string) string {
	for _, arg := range r.args {
		if given, value, hasValue := strings.Cut(arg, "="); given == "--"+name && hasValue {
			return strings.Trim(value, `"`)
		} else if given == "--"+name {
			return "true"
		}
	}
	return ""
}

// listed parts a value at its commas.
func listed(value string) []string {
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

func isTrue(value string) bool {
	holds, _ := strconv.ParseBool(value) // anything else is false
	return holds
}

const reloaderPrefix = "reloader.stakater.com/"

func (r reloader) ignores(workload, config manifest.Object) bool {
	id := config.ID()
	plural := strings.ToLower(id.Kind) + "s"
	return config.Text("metadata", "annotations", reloaderPrefix+"ignore") == "true" ||
		slices.Contains(listed(strings.ToLower(r.flag("resources-to-ignore"))), plural) ||
		slices.Contains(listed(r.flag("namespaces-to-ignore")), id.Namespace) ||
		slices.Contains(listed(workload.Text("metadata", "annotations", plural+".exclude."+reloaderPrefix+"reload")), id.Name) ||
		workload.Kind() == "Rollout" && r.args != nil && !isTrue(r.flag("is-Argo-Rollouts"))
}

// restarts needs no reference to an object that an annotation names.
func (r reloader) restarts(workload, config manifest.Object, isRead bool) bool {
	typed := strings.ToLower(config.Kind()) + "." + reloaderPrefix
	named, search, auto, typedAuto := typed+"reload", reloaderPrefix+"search", reloaderPrefix+"auto", typed+"auto"
	// The pod template's annotations count only if the workload has none of these.
	annotations := workload.Map("metadata", "annotations")
	if !slices.ContainsFunc([]string{named, search, auto, typedAuto}, func(key string) bool { return annotations[key] != nil }) {
		annotations = workload.Map("spec", "template", "metadata", "annotations")
	}
	namesIt := func(pattern string) bool {
		matches, _ := regexp.MatchString("^"+pattern+"$", config.ID().Name) // it skips a broken pattern
		return matches
	}
	switch {
	case r.ignores(workload, config):
		return false
	case slices.ContainsFunc(listed(annotations.Text(named)), namesIt):
		return true
	case annotations.Text(search) == "true" && config.Text("metadata", "annotations", reloaderPrefix+"match") == "true":
		return isRead
	case annotations.Text(auto)+annotations.Text(typedAuto) == "":
		return isRead && isTrue(r.flag("auto-reload-all"))
	}
	return isRead && (isTrue(annotations.Text(auto)) || isTrue(annotations.Text(typedAuto)))
}
