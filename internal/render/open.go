package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// batchDelay is how long an idle process waits for the builds of other clusters.
const batchDelay = 25 * time.Millisecond

// Open finds the clusters of a side and walks each. Names, if any, narrow them. Finding none is an error.
func (r *Renderer) Open(ctx context.Context, side *source.Side, names []string) ([]*Walk, error) {
	walks, err := r.open(ctx, side, side, names)
	if err == nil && len(walks) == 0 {
		return nil, r.nothingFound(side, names)
	}
	return walks, err
}

// open takes the side itself as the other if nothing is compared.
func (r *Renderer) open(ctx context.Context, side, other *source.Side, names []string) ([]*Walk, error) {
	candidates, err := r.candidates(side, names)
	if err != nil {
		return nil, err
	}
	if len(candidates) > 1 {
		r.runner.SetBatchDelay(batchDelay)
	}
	if r.startsEarly && len(candidates) == 1 { // several keep the processes busy as it is
		isChanged := func(name string) bool { return side.Files().Sum(name) != other.Files().Sum(name) }
		ahead := early{finder: r.finder, log: r.kit.Secrets, processes: r.kit.Runner.Concurrency()}
		r.kit.Background.Go(func() { ahead.start(ctx, side, candidates[0], isChanged) })
	}
	walks, err := tools.Map(r.kit, candidates, func(candidate discover.Root) (*Walk, error) { return r.openOne(ctx, side, candidate, nil) })
	if err != nil {
		return nil, err
	}
	walks = lists.Without(walks, (*Walk).isEmpty)
	for i := len(walks) - 1; i >= 0; i-- {
		if slices.ContainsFunc(walks, walks[i].isPartOf) {
			walks = slices.Delete(walks, i, i+1)
		}
	}
	if side.Tenant != nil && len(walks) > 0 {
		return r.withTenant(ctx, walks)
	}
	return walks, nil
}

// openOne finds a cluster's root and its Kustomizations. before is the same cluster in the baseline, or nil.
func (r *Renderer) openOne(ctx context.Context, side *source.Side, candidate discover.Root, before *walk.Root) (*Walk, error) {
	root, err := r.finder.Find(ctx, side, candidate, before)
	if err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	w := r.newWalk(root)
	if err := w.finish(ctx, walk.Demand{}); err != nil {
		return nil, err
	}
	version := r.kubernetes.Version
	if !version.IsStated() {
		version = cmp.Or(bootstrap.KubeVersion(w.Snapshot(), &root.Setting), version)
	}
	w.setKubeVersion(version)
	return w, nil
}

// candidates lists the directories that may be clusters, without building anything.
func (r *Renderer) candidates(side *source.Side, names []string) ([]discover.Root, error) {
	if !side.Tree.IsDir(side.Path) {
		return nil, nil
	}
	roots, err := r.finder.Index.Roots(side.Tree, side.Path)
	return lists.Filter(roots, func(root discover.Root) bool { return IsNamed(root.Dir, names) }), err
}

// IsNamed reports whether one of the names, which are globs, is some steps of a cluster's directory. With no names, every cluster is named.
func IsNamed(dir string, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		name = paths.Clean(name)
		return strings.Contains("/"+dir+"/", "/"+name+"/") || doublestar.MatchUnvalidated("**/"+name+"/**", dir)
	})
}

func (w *Walk) isNamed(names []string) bool { return w != nil && IsNamed(w.dir(), names) }

// DeclaredClusters lists, with no build, the clusters that both sides declare. It is false if only a walk can tell which there are.
func (r *Renderer) DeclaredClusters(before, after *source.Side, names []string) ([]string, bool) {
	dirsOf := func(side *source.Side) (dirs []string, declared bool) {
		roots, err := r.candidates(side, names)
		for _, root := range roots {
			dirs = append(dirs, root.Dir)
		}
		return dirs, err == nil && !slices.ContainsFunc(roots, func(root discover.Root) bool { return !root.Declared })
	}
	if after.Tenant != nil {
		return nil, false
	}
	olds, wereDeclared := dirsOf(before)
	news, areDeclared := dirsOf(after)
	return news, wereDeclared && areDeclared && slices.Equal(olds, news)
}

// isEmpty reports whether nothing makes the directory Flux's: no declared root, and no Flux object in it.
func (w *Walk) isEmpty() bool {
	if !w.root.Setting.IsGuessed() || len(w.Snapshot().Units) > 1 {
		return false
	}
	root := w.Snapshot().Root
	switch {
	case root.State == model.Rendered:
		return true
	case root.Failure.Blame == model.Machine || w.dir() != w.root.Setting.Side.Path:
		return false
	}
	return !root.MayEmit() && !root.Survey.MayHold(manifest.HelmRelease)
}

// isPartOf reports whether the other cluster's walk reaches this one's directory.
func (w *Walk) isPartOf(other *Walk) bool {
	if other == w || w.Snapshot().Root.Survey == nil {
		return false
	}
	setting := &w.root.Setting
	isInside := func(origin string) bool {
		name, _ := source.InFleet(origin)
		return paths.Within(name, setting.Dir)
	}
	return slices.ContainsFunc(other.Snapshot().Units, func(u *model.Unit) bool {
		if u.Survey == nil {
			return false
		}
		isChild := u.Parent != nil
		mayBePart := isChild || !setting.Declared
		if mayBePart && builds(u, setting.Dir) {
			return true
		}
		// A declared cluster stays one even if another borrows its files.
		liesBelow := isChild || paths.Within(setting.Dir, other.dir())
		return setting.IsGuessed() && liesBelow && slices.ContainsFunc(u.Files, isInside)
	})
}

// builds reports whether a unit's path is this directory of the repository.
func builds(u *model.Unit, dir string) bool {
	return u.Survey != nil && u.Survey.Dir == dir && len(u.Files) > 0
}

// NoClusterError says that a side has none of the clusters that were asked for.
type NoClusterError string

func (e NoClusterError) Error() string { return string(e) }

func (r *Renderer) nothingFound(side *source.Side, names []string) error {
	if len(names) == 0 {
		return NoClusterError(fmt.Sprintf("no Flux Kustomization or HelmRelease was found in %q; point --path at a cluster's directory", side.Path))
	}
	var dirs []string
	roots, _ := r.candidates(side, nil) // any error was reported with the clusters
	for _, root := range roots {
		dirs = append(dirs, root.Dir)
	}
	return NoClusterError(fmt.Sprintf("no cluster is named %s; there are: %s", strings.Join(names, " or "), phrase.FirstNames(dirs, 20)))
}
