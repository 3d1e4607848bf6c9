package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// newestKnownMinor is the last release of Flux 2 whose behaviour is followed.
const newestKnownMinor = 9

// latestPatch stands for the newest patch release of a minor version.
const latestPatch = 99

// noRemoteBases is the flag by which kustomize-controller refuses bases in other Git repositories.
const noRemoteBases = "--no-remote-bases"

// Flux is the Flux that a cluster runs.
type Flux struct {
	Minor, Patch uint64
	// Given is true if the repository or a flag gives the version, and false if it is that of the flux binary.
	Given bool
	// Gates has the feature gates that are set, and noRemoteBases.
	Gates map[string]bool
}

func (f Flux) String() string {
	if f.Patch == latestPatch {
		return fmt.Sprintf("2.%d.x", f.Minor)
	}
	return fmt.Sprintf("2.%d.%d", f.Minor, f.Patch)
}

// AtLeast reports whether this is Flux 2.minor.patch or later.
func (f Flux) AtLeast(minor, patch uint64) bool {
	return f.Minor > minor || f.Minor == minor && f.Patch >= patch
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
	if f.Minor == 8 && f.Patch <= 5 || f.AtLeast(9, 0) && !f.Gates["UseHelm3Defaults"] {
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

// readFlux takes the version and the feature gates from what installs Flux.
func (c *Cluster) readFlux(ctx context.Context, instance manifest.Object) error {
	c.Flux = Flux{Gates: map[string]bool{}}
	wanted := instance.Text("spec", "distribution", "version")
	c.Flux.readGates(instance.Get("spec", "kustomize", "patches"))
	for _, id := range slices.SortedFunc(maps.Keys(c.seed), manifest.ID.Compare) {
		object := c.seed[id]
		from, _ := object.SourceRef()
		switch {
		case id.Kind == "Deployment" && object.Text("metadata", "labels", "app.kubernetes.io/part-of") == "flux":
			wanted = cmp.Or(wanted, object.Text("metadata", "labels", "app.kubernetes.io/version"))
			c.Flux.readGates(object["spec"])
		case id.Kind == manifest.Kustomization && strings.HasSuffix(c.seed[from].Text("spec", "url"), "/flux-manifests"):
			wanted = cmp.Or(wanted, c.seed[from].Text("spec", "ref", "semver"), c.seed[from].Text("spec", "ref", "tag"))
			c.Flux.readGates(object.Get("spec", "patches"))
		}
	}
	version, given := c.renderer.Options.FluxVersion, true
	if version == nil {
		binary, err := c.renderer.Kit.Flux.SemVer(ctx)
		if err != nil {
			return err
		}
		version, given = chooseVersion(wanted, binary)
	}
	c.Flux.Minor, c.Flux.Patch, c.Flux.Given = version.Minor(), version.Patch(), given
	if version.Major() < 2 { // a release candidate, or a binary built from source
		c.Flux.Minor, c.Flux.Patch = 0, 0
	}
	return nil
}

// ParseFluxVersion reads a version such as 2.8.8. Without its patch, it means the newest.
func ParseFluxVersion(text string) (*semver.Version, error) {
	if text = strings.TrimSuffix(text, ".x"); strings.Count(text, ".") == 1 {
		text = fmt.Sprintf("%s.%d", text, latestPatch)
	}
	return semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
}

// chooseVersion resolves a range such as 2.8.x. One that leaves the minor version open does not give it.
func chooseVersion(wanted string, binary *semver.Version) (version *semver.Version, given bool) {
	if exact, err := semver.StrictNewVersion(strings.TrimPrefix(wanted, "v")); err == nil {
		return exact, true
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return binary, false
	}
	var matches []*semver.Version
	for minor := range uint64(newestKnownMinor + 20) {
		if latest := semver.New(2, minor, latestPatch, "", ""); constraint.Check(latest) {
			matches = append(matches, latest)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], true
	case len(matches) == 0 || constraint.Check(binary):
		return binary, false
	}
	return matches[min(len(matches)-1, max(0, newestKnownMinor-int(matches[0].Minor())))], false //nolint:gosec // a small number
}

// readGates finds --feature-gates among a Deployment's arguments, or in patches that add them.
func (f Flux) readGates(value any) {
	manifest.MapLeaves(value, func(path []string, leaf any) any {
		text, _ := leaf.(string)
		if gates, found := strings.CutPrefix(text, "--feature-gates="); found {
			for gate := range strings.SplitSeq(gates, ",") {
				name, state, _ := strings.Cut(gate, "=")
				f.Gates[strings.TrimSpace(name)] = strings.EqualFold(strings.TrimSpace(state), "true")
			}
		} else if flag, state, _ := strings.Cut(text, "="); flag == noRemoteBases {
			f.Gates[flag] = state != "false"
		} else if len(path) > 0 && path[len(path)-1] == "patch" {
			documents, _ := manifest.Documents([]byte(text)) // a broken patch sets no gate
			f.readGates(documents)
		}
		return leaf
	})
}
