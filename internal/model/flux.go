package model

import (
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// LatestPatch stands for the newest patch release of a minor version.
const LatestPatch = 99

// NoRemoteBases is the flag by which kustomize-controller refuses bases in other Git repositories.
const NoRemoteBases = "--no-remote-bases"

// Flux is the Flux that a cluster runs.
type Flux struct {
	Minor, Patch uint64
	// Given is true if the repository or a flag gives the version, and false if it is that of the flux binary.
	Given bool
	// Gates has the feature gates that are set, and NoRemoteBases.
	Gates map[string]bool
	// Lockdowns has each controller's, by its name.
	Lockdowns map[string]Lockdown
}

// Lockdown is what a controller keeps its tenants from.
type Lockdown struct {
	NoCrossNamespaceRefs bool
	// DefaultAccount is the service account of a unit that names none, or "" for the controller's own.
	DefaultAccount string
}

// Controllers has the name of the one that reconciles each kind which can refer to another namespace.
func Controllers() map[string]string {
	return map[string]string{
		manifest.Kustomization: "kustomize-controller", manifest.HelmRelease: "helm-controller", manifest.ArtifactGenerator: "source-watcher",
		"Alert": "notification-controller", "Receiver": "notification-controller",
		"ImagePolicy": "image-reflector-controller", "ImageUpdateAutomation": "image-automation-controller",
	}
}

// LockdownOf is that of the controller of a kind.
func (f Flux) LockdownOf(kind string) Lockdown {
	if len(f.Lockdowns) == 0 {
		return Lockdown{}
	}
	return f.Lockdowns[Controllers()[kind]]
}

// AccountOf is the service account that a unit is applied as, or "" if it has the rights of Flux itself.
func (f Flux) AccountOf(u *Unit, fluxNamespace string) string {
	name := u.Manifest.Text("spec", "serviceAccountName")
	if name == "" && !u.Implicit {
		name = f.LockdownOf(u.ID.Kind).DefaultAccount
	}
	if u.ID.Namespace == fluxNamespace && slices.Contains([]string{"kustomize-controller", "helm-controller", "flux-operator"}, name) {
		return ""
	}
	return name
}

func (f Flux) String() string {
	if f.Patch == LatestPatch {
		return fmt.Sprintf("2.%d.x", f.Minor)
	}
	return fmt.Sprintf("2.%d.%d", f.Minor, f.Patch)
}

// AtLeast reports whether this is Flux 2.minor.patch or later.
func (f Flux) AtLeast(minor, patch uint64) bool {
	if f.Minor != minor {
		return f.Minor > minor
	}
	return f.Patch >= patch
}

// Predates reports whether the cluster is known to run something older than Flux 2.minor.
func (f Flux) Predates(minor uint64) bool { return f.Given && f.Minor < minor }

// Strict reports whether a variable with no value and no default fails a build.
func (f Flux) Strict() bool {
	if on, set := f.Gates["StrictPostBuildSubstitutions"]; set {
		return on
	}
	return f.AtLeast(9, 0)
}

// PostRenderStrategy says whether hooks are post-rendered, for a release that does not choose.
func (f Flux) PostRenderStrategy() string {
	early := f.Minor == 8 && f.Patch <= 5
	late := f.AtLeast(9, 0) && !f.Gates["UseHelm3Defaults"]
	if early || late {
		return "combined"
	}
	return "nohooks"
}

// HelmMajor is the major version of the Helm inside helm-controller.
func (f Flux) HelmMajor() uint64 {
	if f.AtLeast(8, 0) {
		return 4
	}
	return 3
}

// AlwaysSubstitute is the variable that a build gets when it has no other, so that flux substitutes all the same.
const AlwaysSubstitute = "FLUX_LOCAL_SUBSTITUTE"
