// Package walk makes snapshots. It confirms a cluster's root, finds the units,
// resolves their references and has them built, as far as it is asked to.
package walk

import (
	"context"
	"path"
	"sync/atomic"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/helmrepo"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/oci"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Options are the user's choices, the same for both sides of a diff.
type Options struct {
	Helm        helm.Settings
	Kubernetes  model.Kubernetes
	FluxVersion *semver.Version // nil reads it from the repository
	// Variables fill in what is otherwise unknown.
	Variables map[string]string
	Assumed   model.Assumed
	// RevealAssumed renders with the real values of assumed Secrets. Otherwise they are
	// stand-ins, since a manifest could copy them, in any encoding, into the output.
	RevealAssumed   bool
	AllowGenerators bool
	RegistryConfig  string
	// SkipMissingPaths and SkipMissingCharts turn those failures into skips.
	SkipMissingPaths  bool
	SkipMissingCharts bool
	// NoCharts skips every release that is asked for.
	NoCharts bool
	// Trace builds every Kustomization, with its exact origins and Outcome.Written.
	Trace bool
}

// Walker holds what all clusters of a run share. It is safe for concurrent use.
type Walker struct {
	generators cache.Memo[uintptr, *knownGenerator]
	kit        *tools.Kit
	options    Options
	assumed    assumed

	fetcher    *fetch.Client
	registries *oci.Client
	charts     *helmrepo.Client
	index      *discover.Index
	kustomize  *kustomize.Builder
	helm       *helm.Builder
	artifacts  cache.Memo[artifactKey, *source.Tree]

	started, finished atomic.Int64
}

// New returns a Walker.
func New(fetcher *fetch.Client, options Options) *Walker {
	w := &Walker{kit: fetcher.Kit, options: options, assumed: newAssumed(options), fetcher: fetcher, index: &discover.Index{}}
	w.registries = &oci.Client{Client: fetcher, RegistryConfig: options.RegistryConfig}
	w.charts = &helmrepo.Client{Client: fetcher, Registries: w.registries}
	w.kustomize = &kustomize.Builder{Kit: w.kit, Index: w.index, Fetcher: fetcher}
	w.helm = &helm.Builder{Kit: w.kit, Kustomize: w.kustomize, Settings: options.Helm, Trust: fetcher.Trust}
	return w
}

// Progress counts builds.
func (w *Walker) Progress() (finished, started int64) { return w.finished.Load(), w.started.Load() }

// Side is one state of the repository: the working tree, or a baseline.
type Side struct {
	Tree     *source.Tree
	Upstream git.Upstream
	// Path is where to look for clusters.
	Path     string
	Mappings []Mapping

	// decoys gives units other values in place of those of Secrets.
	decoys bool
	// edited marks a side whose files a what-if has changed, so that a chart's schema must not refuse them.
	edited bool
}

// Mapping takes a source from a directory.
type Mapping struct {
	Name string // "name" or "namespace/name"
	Dir  string
	Tree *source.Tree
	// Exclusive mappings name the only sources that Kustomizations may use.
	Exclusive bool
}

// FilesListed is the set of files that any kustomization file of the side leads to, whether or not a cluster uses it.
func (w *Walker) FilesListed(side *Side) map[string]bool {
	listed := map[string]bool{}
	for _, name := range side.Tree.Names() {
		if !paths.IsKustomizationFile(name) || listed[name] {
			continue
		}
		inputs, _ := w.index.Inputs(side.Tree, discover.Build{Dir: path.Dir(name)}) // what was found before a fault still counts
		for _, file := range inputs.Files {
			listed[file] = true
		}
	}
	return listed
}

func (w *Walker) build(ctx context.Context, jobs ...kustomize.Job) []kustomize.Result {
	defer w.count(jobs)()
	return w.kustomize.Build(ctx, jobs)
}

// buildUnits gives empty traces unless the options ask for them.
func (w *Walker) buildUnits(ctx context.Context, jobs []kustomize.Job) ([]kustomize.Result, []kustomize.Trace) {
	if !w.options.Trace {
		return w.build(ctx, jobs...), make([]kustomize.Trace, len(jobs))
	}
	defer w.count(jobs)()
	return w.kustomize.BuildTraced(ctx, jobs)
}

func (w *Walker) count(jobs []kustomize.Job) (finish func()) {
	w.started.Add(int64(len(jobs)))
	return func() { w.finished.Add(int64(len(jobs))) }
}
