package bootstrap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// newestKnownMinor is the last release of Flux 2 whose behaviour is followed.
const newestKnownMinor = 9

// readFlux takes the version and the feature gates from what installs Flux.
func (s *search) readFlux(ctx context.Context, instance manifest.Object) error {
	s.Flux = model.Flux{Gates: map[string]bool{}, Lockdowns: lockdownsOf(instance)}
	wanted := instance.Text("spec", "distribution", "version")
	readGates(s.Flux.Gates, instance.Get("spec", "kustomize", "patches"))
	for _, id := range slices.SortedFunc(maps.Keys(s.seed), manifest.ID.Compare) {
		object := s.seed[id]
		from, _ := object.SourceRef()
		switch {
		case id.Kind == "Deployment" && object.Text("metadata", "labels", "app.kubernetes.io/part-of") == "flux":
			wanted = cmp.Or(wanted, object.Text("metadata", "labels", "app.kubernetes.io/version"))
			readGates(s.Flux.Gates, object["spec"])
			readLockdown(s.Flux.Lockdowns, id.Name, object["spec"])
		case id.Kind == manifest.Kustomization && strings.HasSuffix(s.seed[from].Text("spec", "url"), "/flux-manifests"):
			wanted = cmp.Or(wanted, s.seed[from].Text("spec", "ref", "semver"), s.seed[from].Text("spec", "ref", "tag"))
			readGates(s.Flux.Gates, object.Get("spec", "patches"))
			readPatchedLockdowns(s.Flux.Lockdowns, object.Maps("spec", "patches"))
		}
	}
	version := s.finder.FluxVersion
	s.Flux.Given = true
	if version == nil {
		binary, err := job.Do[*semver.Version](ctx, s.finder.Runner, job.FluxVersion{})
		if err != nil {
			return err
		}
		version, s.Flux.Given = chooseVersion(wanted, binary)
	}
	if version.Major() >= 2 { // and not a release candidate, or a binary built from source
		s.Flux.Minor, s.Flux.Patch = version.Minor(), version.Patch()
	}
	return nil
}

// ParseFluxVersion reads a version such as 2.8.8. Without its patch, it means the newest.
func ParseFluxVersion(text string) (*semver.Version, error) {
	if text = strings.TrimSuffix(text, ".x"); strings.Count(text, ".") == 1 {
		text = fmt.Sprintf("%s.%d", text, model.LatestPatch)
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
		if latest := semver.New(2, minor, model.LatestPatch, "", ""); constraint.Check(latest) {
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
func readGates(gates map[string]bool, value any) {
	manifest.MapLeaves(value, func(path []string, leaf any) any {
		text, _ := leaf.(string)
		if list, found := strings.CutPrefix(text, "--feature-gates="); found {
			for gate := range strings.SplitSeq(list, ",") {
				name, state, _ := strings.Cut(gate, "=")
				gates[strings.TrimSpace(name)] = strings.EqualFold(strings.TrimSpace(state), "true")
			}
		} else if flag, state, _ := strings.Cut(text, "="); flag == model.NoRemoteBases {
			gates[flag] = state != "false"
		} else if len(path) > 0 && path[len(path)-1] == "patch" {
			documents, _ := manifest.Documents([]byte(text)) // a broken patch sets no gate
			readGates(gates, documents)
		}
		return leaf
	})
}
