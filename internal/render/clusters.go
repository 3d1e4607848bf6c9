package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Clusters finds the clusters of a side and walks each. Names, if any, narrow them.
func (r *Renderer) Clusters(ctx context.Context, side *Side, names []string) ([]*Cluster, error) {
	roots, err := r.Candidates(side, names)
	if err != nil {
		return nil, err
	}
	clusters := make([]*Cluster, len(roots))
	err = EachCluster(r, roots, func(i int, root discover.Root) (err error) {
		clusters[i], err = r.Walk(ctx, side, root, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	clusters = slices.DeleteFunc(clusters, (*Cluster).IsEmpty)
	for i := len(clusters) - 1; i >= 0; i-- {
		if slices.ContainsFunc(clusters, clusters[i].isPartOf) {
			clusters = slices.Delete(clusters, i, i+1)
		}
	}
	return clusters, nil
}

// EachCluster calls do for a few clusters at a time, which bounds memory, and returns the first item's error.
func EachCluster[T any](r *Renderer, items []T, do func(index int, item T) error) error {
	var group errgroup.Group
	group.SetLimit(r.Kit.Runner.Concurrency() + 1)
	errs := make([]error, len(items)+1)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(i, item)
			return nil
		})
	}
	errs[len(items)] = group.Wait()
	return errs[max(0, slices.IndexFunc(errs, func(err error) bool { return err != nil }))]
}

// Candidates lists the directories that may be clusters, without building anything.
func (r *Renderer) Candidates(side *Side, names []string) ([]discover.Root, error) {
	if !side.Tree.IsDir(side.Path) {
		return nil, nil
	}
	roots, err := r.index.Roots(side.Tree, side.Path)
	if len(names) == 0 {
		return roots, err
	}
	return slices.DeleteFunc(roots, func(root discover.Root) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return IsNamed(root.Dir, name) })
	}), err
}

// IsNamed reports whether a name is a cluster's directory, or its last steps.
func IsNamed(dir, name string) bool { return strings.HasSuffix("/"+dir, "/"+manifest.CleanPath(name)) }

// Walk opens a cluster and finds its Kustomizations. before is the same cluster in the baseline, or nil.
func (r *Renderer) Walk(ctx context.Context, side *Side, root discover.Root, before *Cluster) (*Cluster, error) {
	c := &Cluster{
		Dir: root.Dir, rootDir: root.Dir, Side: side, renderer: r, declared: root.Declared || before != nil,
		seed: map[manifest.ID]manifest.Object{}, standIns: map[string]bool{},
	}
	if config := fluxv1.Find(side.Tree, root.Dir); config != "" && !root.Declared && !r.holdsFlux2(side, root.Dir) {
		c.Root = &Unit{ID: manifest.ID{Kind: FluxV1, Name: root.Dir}, Files: []string{config}}
		c.self = manifest.Reference{Kind: manifest.GitRepository, Name: manifest.FluxSystem}.Source(manifest.FluxSystem)
	} else if err := c.bootstrap(ctx, root.Instance, before); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	err := c.Build(ctx, func(u *Unit) bool { return u == c.Root })
	if placed, ok := errors.AsType[*manifest.FileError](c.Root.Err); ok && c.IsLastResort() {
		c.Root.Err = &manifest.FileError{File: placed.File, Line: placed.Line, Err: fmt.Errorf(
			"%w (no cluster's directory was found, so the whole repository was read as one; --path can name it)", placed.Err)}
	}
	return c, err
}

func (r *Renderer) holdsFlux2(side *Side, dir string) bool {
	inputs, _ := r.index.Inputs(side.Tree, discover.Build{Dir: dir}) // what was found before a fault still counts
	return slices.ContainsFunc(inputs.Documents, func(document discover.Document) bool {
		fields, _ := document.Content.(map[string]any)
		return manifest.Object(fields).ID().Is(manifest.KustomizeGroup, manifest.Kustomization)
	})
}

// IsEmpty reports whether nothing makes the directory Flux's: no declared root, and no Flux object in it.
func (c *Cluster) IsEmpty() bool {
	if c.declared || !c.Root.Implicit || len(c.ordered) > 1 {
		return false
	}
	return c.Root.State == Rendered || IsRepositoryFault(c.Root.Err) && !c.Root.MayEmit() && !c.Root.Survey().MayHold(manifest.HelmRelease) && c.Dir == c.Side.Path
}

// IsLastResort reports whether the whole repository is read as a cluster, for want of anything that names one.
func (c *Cluster) IsLastResort() bool { return c.Dir == "." && c.Root.Implicit && !c.declared }

// IsSubtree reports whether the directory is only a part of a cluster whose root lies elsewhere.
func (c *Cluster) IsSubtree() bool {
	if c.declared || !c.Root.Implicit || c.Side.Path == "." {
		return false
	}
	roots, _ := c.renderer.index.Roots(c.Side.Tree, ".") // it succeeded for this side before
	return !slices.ContainsFunc(roots, func(root discover.Root) bool { return root.Dir == c.Dir || root.Dir == "." && !root.Declared })
}

// isPartOf reports whether the other cluster's walk reaches this one's directory.
func (c *Cluster) isPartOf(other *Cluster) bool {
	if other == c || c.Root.Job == nil {
		return false
	}
	return slices.ContainsFunc(other.ordered, func(u *Unit) bool {
		if u.Job == nil || u.foreign {
			return false
		}
		if u.Survey().Dir == c.Dir && len(u.Files) > 0 && (u.Parent != nil || !c.declared) {
			return true
		}
		// A declared cluster stays one even if another borrows its files.
		return !c.declared && c.Root.Implicit && slices.ContainsFunc(u.Files, func(name string) bool {
			return manifest.Within(name, c.Dir) && (u.Parent != nil || manifest.Within(c.Dir, other.Dir))
		})
	})
}

// NothingFound is the error for a side with no cluster.
func (r *Renderer) NothingFound(side *Side, names []string) error {
	if roots, _ := r.Candidates(side, nil); len(names) > 0 { // any error was reported by Clusters
		var dirs []string
		for _, root := range roots {
			dirs = append(dirs, root.Dir)
		}
		return fmt.Errorf("no cluster is named %s; there are: %s", strings.Join(names, " or "), manifest.FirstNames(dirs, 20))
	}
	return fmt.Errorf("no Flux Kustomization or HelmRelease was found in %q; point --path at a cluster's directory", side.Path)
}
