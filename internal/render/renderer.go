// Package render walks a cluster on demand: it confirms the root, finds the
// units, resolves their references and has them built.
package render

import (
	"context"
	"sync/atomic"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/helmrepo"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/oci"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Options are the user's choices, the same for both sides of a diff.
type Options struct {
	Helm        release.Settings
	APIVersions []string
	FluxVersion *semver.Version // nil reads it from the repository
	// Variables fill in what is otherwise unknown.
	Variables map[string]string
	// Assumed are objects that exist in the cluster but not in Git.
	Assumed []manifest.Object
	// RevealAssumed renders with the real values of assumed Secrets. Otherwise they are
	// stand-ins, since a manifest could copy them, in any encoding, into the output.
	RevealAssumed   bool
	AllowGenerators bool
	RegistryConfig  string
	// SkipMissingPaths and SkipMissingCharts turn those failures into skips.
	SkipMissingPaths  bool
	SkipMissingCharts bool
}

// Renderer holds what all clusters of a run share. It is safe for concurrent use.
type Renderer struct {
	Kit     *tools.Kit
	Options Options
	// Started and Finished count builds, for a progress display.
	Started, Finished atomic.Int64

	fetcher    *fetch.Client
	registries *oci.Client
	charts     *helmrepo.Client
	index      *discover.Index
	kustomize  *kustomization.Builder
	helm       *release.Builder
	artifacts  cache.Memo[artifactKey, *source.Tree]
}

// New returns a Renderer.
func New(kit *tools.Kit, fetcher *fetch.Client, options Options) *Renderer {
	r := &Renderer{Kit: kit, Options: options, fetcher: fetcher, index: &discover.Index{}}
	r.registries = &oci.Client{Client: fetcher, RegistryConfig: options.RegistryConfig}
	r.charts = &helmrepo.Client{Client: fetcher, Registries: r.registries}
	r.kustomize = &kustomization.Builder{Kit: kit, Index: r.index, Fetcher: fetcher}
	r.helm = &release.Builder{Kit: kit, Kustomize: r.kustomize, Settings: options.Helm}
	return r
}

// Side is one state of the repository: the working tree, or a baseline.
type Side struct {
	Tree     *source.Tree
	Upstream git.Upstream
	// Path is where to look for clusters.
	Path     string
	Mappings []Mapping
}

// Mapping takes a source from a directory.
type Mapping struct {
	Name string // "name" or "namespace/name"
	Tree *source.Tree
	// Exclusive mappings name the only sources that Kustomizations may use.
	Exclusive bool
}

func (r *Renderer) build(ctx context.Context, jobs ...kustomization.Job) []kustomization.Result {
	r.Started.Add(int64(len(jobs)))
	defer r.Finished.Add(int64(len(jobs)))
	return r.kustomize.Build(ctx, jobs)
}
