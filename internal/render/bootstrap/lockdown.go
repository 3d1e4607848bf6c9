package bootstrap

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file reads the flags by which each controller confines its tenants.

// lockdownsOf has those of a FluxInstance, which may be nil.
func lockdownsOf(instance manifest.Object) map[string]model.Lockdown {
	lockdowns := map[string]model.Lockdown{}
	if cluster := instance.Map("spec", "cluster"); cluster.Bool("multitenant") {
		for kind, controller := range model.Controllers() {
			lockdown := model.Lockdown{NoCrossNamespaceRefs: true}
			if kind == manifest.Kustomization || kind == manifest.HelmRelease {
				lockdown.DefaultAccount = cmp.Or(cluster.Text("tenantDefaultServiceAccount"), "default")
			}
			lockdowns[controller] = lockdown
		}
	}
	readPatchedLockdowns(lockdowns, instance.Maps("spec", "kustomize", "patches"))
	return lockdowns
}

// readPatchedLockdowns is for controllers whose Deployments are not in Git.
func readPatchedLockdowns(lockdowns map[string]model.Lockdown, patches []manifest.Object) {
	for _, patch := range patches {
		documents, _ := manifest.Documents([]byte(patch.Text("patch"))) // a broken one sets no flag
		pattern := cmp.Or(patch.Text("target", "name"), ".*")
		if patch["target"] == nil {
			fields, _ := manifest.DecodeMap([]byte(patch.Text("patch")))
			pattern = regexp.QuoteMeta(fields.ID().Name)
		}
		for _, controller := range model.Controllers() {
			if isTarget, _ := regexp.MatchString("^(?:"+pattern+")$", controller); isTarget {
				readLockdown(lockdowns, controller, documents)
			}
		}
	}
}

// readLockdown finds the flags among a controller's arguments. The last of a name wins.
func readLockdown(lockdowns map[string]model.Lockdown, controller string, arguments any) {
	manifest.MapLeaves(arguments, func(_ []string, leaf any) any {
		lockdown := lockdowns[controller]
		switch flag, value, _ := strings.Cut(manifest.Scalar(leaf), "="); flag {
		case "--no-cross-namespace-refs":
			lockdown.NoCrossNamespaceRefs, _ = strconv.ParseBool(cmp.Or(value, "true")) // a controller does not start with another word
		case "--default-service-account":
			lockdown.DefaultAccount = value
		default:
			return leaf
		}
		lockdowns[controller] = lockdown
		return leaf
	})
}
