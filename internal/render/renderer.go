// Package render makes snapshots. It finds the clusters of a side, pairs those of two, and has each walked as far as it is asked to.
// It holds the one thing that changes, which is each cluster's latest state.
package render

import (
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/forecast"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/run"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Options are the user's choices, the same for both sides of a diff.
type Options struct {
	reconcile.Options
	Kubernetes  model.Kubernetes
	FluxVersion *semver.Version // nil reads it from the repository
	// RevealAssumed renders with the real values of assumed Secrets. Otherwise they are
	// stand-ins, since a manifest could copy them, in any encoding, into the output.
	RevealAssumed bool
	// StartEarly is the one shortcut that lies outside the runner. It needs run.Once.
	StartEarly bool
}

// Renderer holds what all clusters of a run share. It is safe for concurrent use.
type Renderer struct {
	kit         *tools.Kit
	runner      *run.Runner
	kubernetes  model.Kubernetes
	finder      bootstrap.Finder
	walker      walk.Walker
	startsEarly bool
}

// New returns a Renderer.
func New(kit *tools.Kit, runner *run.Runner, options Options) *Renderer {
	units := options.Options
	if !options.RevealAssumed {
		units.Assumed = slices.Clone(units.Assumed)
		for i, object := range units.Assumed {
			if object.IsSecret() {
				units.Assumed[i] = units.AssumedMarks.Conceal(object)
			}
		}
	}
	return &Renderer{
		kit: kit, runner: runner, kubernetes: options.Kubernetes, startsEarly: options.StartEarly && kit.StartsCold(),
		finder: bootstrap.Finder{Runner: runner, Index: runner.Index, Specs: &reconcile.Specs{}, Options: units, FluxVersion: options.FluxVersion},
		walker: walk.Walker{Runner: runner, Log: kit.Secrets},
	}
}

// AssumeKubeVersion changes the version of the clusters that state none. Call it before any is opened.
func (r *Renderer) AssumeKubeVersion(version model.KubeVersion) {
	if !r.kubernetes.Version.IsStated() {
		r.kubernetes.Version = version
	}
}

// FilesListed is the set of files that any kustomization file of the side leads to, whether or not a cluster uses it.
func (r *Renderer) FilesListed(side *source.Side) map[string]bool {
	listed := map[string]bool{}
	for _, name := range side.Own().Names() {
		if !paths.IsKustomizationFile(name) || listed[name] {
			continue
		}
		inputs, _ := r.finder.Index.Inputs(side.Own(), discover.Build{Dir: path.Dir(name)}) // what was found before a fault still counts
		for _, file := range inputs.Files {
			listed[file] = true
		}
	}
	return listed
}

// FilesOfOthers is what the clusters of a side, other than these, read as far as their files tell.
func (r *Renderer) FilesOfOthers(side *source.Side, dirs []string) model.Paths {
	return forecast.FilesOfOthers(r.finder.Index, side.Tree, dirs)
}
