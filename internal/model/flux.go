package model

import (
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// LatestPatch stands for the newest patch release of a minor version.
const LatestPatch = 99

// NoRemoteBases is the flag by which kustomize-controller refuses bases in other Git repositories.
const NoRemoteBases = "--no-remote-bases"

// DefaultAccountFlag is the flag by which the controllers choose the service account of a unit that names none.
const DefaultAccountFlag = "--default-service-account="

// Flux is the Flux that a cluster runs.
type Flux struct {
	Minor, Patch uint64
	// Given is true if the repository or a flag gives the version, and false if it is that of the flux binary.
	Given bool
	// Gates has the feature gates that are set, NoRemoteBases, and DefaultAccountFlag with its value.
	Gates map[string]bool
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

// DefaultAccount is the service account of a unit that names none, or "" for the controllers' own.
func (f Flux) DefaultAccount() string {
	for _, gate := range manifest.SortedKeys(f.Gates) {
		if name, found := strings.CutPrefix(gate, DefaultAccountFlag); found {
			return name
		}
	}
	return ""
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
