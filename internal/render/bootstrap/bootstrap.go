// Package bootstrap finds what a cluster starts from: its root Kustomization, the source that is this repository, and the version of Flux.
package bootstrap

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Finder builds candidate directories as flux bootstrap would.
type Finder struct {
	Runner  job.Runner
	Index   *discover.Index
	Specs   *reconcile.Specs
	Options reconcile.Options
	// FluxVersion, if set, takes the place of the one that the repository gives.
	FluxVersion *semver.Version
}

// search is the work on one directory. It fills in the Setting as it goes.
type search struct {
	finder Finder
	reconcile.Setting
	seed map[manifest.ID]manifest.Object
}

// Find returns the root of the cluster in a candidate directory. before is the same cluster in the baseline, or nil.
func (f Finder) Find(ctx context.Context, side *source.Side, candidate discover.Root, before *walk.Root) (walk.Root, error) {
	s := &search{finder: f, seed: map[manifest.ID]manifest.Object{}}
	s.Setting = reconcile.Setting{
		Options: f.Options, Side: side, Index: f.Index, Specs: f.Specs,
		Dir: candidate.Dir, RootDir: candidate.Dir, Declared: candidate.Declared || before != nil,
	}
	if s.isFluxV1(candidate) {
		s.Self = bootstrapSource()
		return walk.Root{Setting: s.Setting, ID: manifest.ID{Kind: model.FluxV1, Name: s.Dir}}, nil
	}
	root := s.declaredRoot(ctx, before)
	instance := s.builtInstance(candidate.Instance)
	s.ImplicitRoot = root == nil
	if s.ImplicitRoot {
		var err error
		if root, err = s.implicitRoot(ctx, instance, before); err != nil {
			return walk.Root{}, err
		}
	}
	s.Self, _ = root.SourceRef()
	s.Subtree = s.isSubtree()
	s.PushedFrom = s.topOf(s.Self.Kind, cmp.Or(instance.Text("spec", "sync", "path"), root.Path()))
	err := s.readFlux(ctx, instance)
	return walk.Root{Setting: s.Setting, ID: root.ID(), Manifest: root, Seed: s.seed}, err
}

func (s *search) isFluxV1(candidate discover.Root) bool {
	if candidate.Declared || fluxv1.Find(s.Side.Tree, s.Dir) == "" {
		return false
	}
	inputs, _ := s.Index.Inputs(s.Side.Tree, discover.Build{Dir: s.Dir}) // what was found before a fault still counts
	return !slices.ContainsFunc(inputs.Documents, func(document discover.Document) bool {
		fields, _ := document.Content.(map[string]any)
		return manifest.Object(fields).ID().Is(manifest.KustomizeGroup, manifest.Kustomization)
	})
}

// isSubtree reports whether the directory is only a part of a cluster whose root lies elsewhere.
func (s *search) isSubtree() bool {
	if !s.IsGuessed() || s.Side.Path == "." {
		return false
	}
	roots, _ := s.Index.Roots(s.Side.Tree, ".") // it succeeded for this side before
	return !slices.ContainsFunc(roots, func(root discover.Root) bool {
		foundNone := root.Dir == "." && !root.Declared
		return foundNone || root.Dir == s.Dir
	})
}

// topOf is the directory from which a root's path leads to the cluster's, or "" if that is the repository or there is none.
// Git gives a whole repository, but any directory can be pushed to a registry or a bucket.
func (s *search) topOf(sourceKind, written string) string {
	dir := paths.Clean(written)
	top, isEnd := strings.CutSuffix(s.Dir, "/"+dir)
	if !isEnd || !manifest.MayBePushed(sourceKind) || s.Side.Tree.IsDir(dir) {
		return ""
	}
	return top
}

func (s *search) isOwnPath(sourceKind, written string) bool {
	return paths.Clean(written) == s.Dir || s.topOf(sourceKind, written) != ""
}
