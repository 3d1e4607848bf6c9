package walk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Open finds the clusters of a side and walks each. Names, if any, narrow them. Finding none is an error.
func (w *Walker) Open(ctx context.Context, side *Side, names []string) ([]*Cluster, error) {
	clusters, err := w.clusters(ctx, side, names, nil)
	if err == nil && len(clusters) == 0 {
		return nil, w.nothingFound(side, names)
	}
	return clusters, err
}

func (w *Walker) clusters(ctx context.Context, side *Side, names, edits []string) ([]*Cluster, error) {
	roots, err := w.candidates(side, names)
	if err != nil {
		return nil, err
	}
	if len(roots) > 1 {
		w.kustomize.ExpectCompany()
	}
	clusters, err := tools.Map(w.kit, roots, func(root discover.Root) (*Cluster, error) {
		c := w.newCluster(side, root, nil)
		c.isAlone = len(roots) == 1
		if c.isAlone {
			c.edits = edits
		}
		return c, c.walk(ctx, root, nil)
	})
	if err != nil {
		return nil, err
	}
	clusters = slices.DeleteFunc(clusters, (*Cluster).isEmpty)
	for i := len(clusters) - 1; i >= 0; i-- {
		if slices.ContainsFunc(clusters, clusters[i].isPartOf) {
			clusters = slices.Delete(clusters, i, i+1)
		}
	}
	return clusters, nil
}

// candidates lists the directories that may be clusters, without building anything.
func (w *Walker) candidates(side *Side, names []string) ([]discover.Root, error) {
	if !side.Tree.IsDir(side.Path) {
		return nil, nil
	}
	roots, err := w.index.Roots(side.Tree, side.Path)
	return slices.DeleteFunc(roots, func(root discover.Root) bool { return !IsNamed(root.Dir, names) }), err
}

// IsNamed reports whether one of the names is a cluster's directory, or its last steps. With no names, every cluster is named.
func IsNamed(dir string, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix("/"+dir, "/"+paths.Clean(name)) })
}

func (c *Cluster) isNamed(names []string) bool { return c != nil && IsNamed(c.dir, names) }

// DeclaredClusters lists, with no build, the clusters that both sides declare. It is false if only a walk can tell which there are.
func (w *Walker) DeclaredClusters(before, after *Side, names []string) ([]string, bool) {
	dirsOf := func(side *Side) (dirs []string, declared bool) {
		roots, err := w.candidates(side, names)
		for _, root := range roots {
			dirs = append(dirs, root.Dir)
		}
		return dirs, err == nil && !slices.ContainsFunc(roots, func(root discover.Root) bool { return !root.Declared })
	}
	olds, wereDeclared := dirsOf(before)
	news, areDeclared := dirsOf(after)
	return news, wereDeclared && areDeclared && slices.Equal(olds, news)
}

// Covers reports whether a directory is this cluster's on either side, or one that a unit of it builds.
func (s *Sides) Covers(dir string) bool {
	buildsIt := func(u *unit) bool {
		return u.Parent != nil && u.Survey != nil && u.Survey.Dir == dir && len(u.Files) > 0
	}
	return slices.ContainsFunc([]*Cluster{s.before, s.after}, func(c *Cluster) bool {
		if c == nil {
			return false
		}
		return c.dir == dir || slices.ContainsFunc(c.ordered, buildsIt)
	})
}

// newCluster takes the same cluster in the baseline, or nil.
func (w *Walker) newCluster(side *Side, root discover.Root, before *Cluster) *Cluster {
	c := &Cluster{walker: w, side: side, dir: root.Dir, declared: root.Declared || before != nil}
	c.bootstrapped = bootstrapped{rootDir: root.Dir, seed: map[manifest.ID]manifest.Object{}}
	return c
}

// walk finds the cluster's root and its Kustomizations.
func (c *Cluster) walk(ctx context.Context, root discover.Root, before *Cluster) error {
	if c.walker.isFluxV1(c.side, root) {
		c.root = &unit{Unit: model.Unit{ID: manifest.ID{Kind: model.FluxV1, Name: root.Dir}}}
		c.self = bootstrapSource()
	} else if err := c.bootstrap(ctx, root.Instance, before); err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	return c.build(ctx, func(u *model.Unit) bool { return u.Parent == nil })
}

func (w *Walker) isFluxV1(side *Side, root discover.Root) bool {
	if root.Declared || fluxv1.Find(side.Tree, root.Dir) == "" {
		return false
	}
	inputs, _ := w.index.Inputs(side.Tree, discover.Build{Dir: root.Dir}) // what was found before a fault still counts
	return !slices.ContainsFunc(inputs.Documents, func(document discover.Document) bool {
		fields, _ := document.Content.(map[string]any)
		return manifest.Object(fields).ID().Is(manifest.KustomizeGroup, manifest.Kustomization)
	})
}

// isGuessed reports whether nothing declares the cluster or its root.
func (c *Cluster) isGuessed() bool { return !c.declared && c.root.Implicit }

// isEmpty reports whether nothing makes the directory Flux's: no declared root, and no Flux object in it.
func (c *Cluster) isEmpty() bool {
	switch {
	case !c.isGuessed() || len(c.ordered) > 1:
		return false
	case c.root.State == model.Rendered:
		return true
	case c.root.Failure.Blame == model.Machine || c.dir != c.side.Path:
		return false
	}
	return !c.root.MayEmit() && !c.root.Survey.MayHold(manifest.HelmRelease)
}

// isLastResort reports whether the whole repository is read as a cluster, for want of anything that names one.
func (c *Cluster) isLastResort() bool { return c.dir == "." && c.isGuessed() }

// explainLastResort adds to the root's error that its files may be no cluster's at all.
func (c *Cluster) explainLastResort(u *unit, err error) error {
	placed, isPlaced := errors.AsType[*manifest.FileError](err)
	if !isPlaced || u != c.root || !c.isLastResort() {
		return err
	}
	return &manifest.FileError{File: placed.File, Line: placed.Line, Err: fmt.Errorf(
		"%w (no cluster's directory was found, so the whole repository was read as one; --path can name it)", placed.Err)}
}

// isSubtree reports whether the directory is only a part of a cluster whose root lies elsewhere.
func (c *Cluster) isSubtree() bool {
	if !c.isGuessed() || c.side.Path == "." {
		return false
	}
	roots, _ := c.walker.index.Roots(c.side.Tree, ".") // it succeeded for this side before
	return !slices.ContainsFunc(roots, func(root discover.Root) bool {
		foundNone := root.Dir == "." && !root.Declared
		return foundNone || root.Dir == c.dir
	})
}

// isPartOf reports whether the other cluster's walk reaches this one's directory.
func (c *Cluster) isPartOf(other *Cluster) bool {
	if other == c || c.root.Survey == nil {
		return false
	}
	return slices.ContainsFunc(other.ordered, func(u *unit) bool {
		if u.Survey == nil || u.plan.foreign {
			return false
		}
		isChild := u.Parent != nil
		buildsIt := u.Survey.Dir == c.dir && len(u.Files) > 0
		mayBePart := isChild || !c.declared
		if buildsIt && mayBePart {
			return true
		}
		// A declared cluster stays one even if another borrows its files.
		liesBelow := isChild || paths.Within(c.dir, other.dir)
		return c.isGuessed() && liesBelow && slices.ContainsFunc(u.Files, func(name string) bool { return paths.Within(name, c.dir) })
	})
}

// NoClusterError says that a side has none of the clusters that were asked for.
type NoClusterError string

func (e NoClusterError) Error() string { return string(e) }

func (w *Walker) nothingFound(side *Side, names []string) error {
	if len(names) == 0 {
		return NoClusterError(fmt.Sprintf("no Flux Kustomization or HelmRelease was found in %q; point --path at a cluster's directory", side.Path))
	}
	var dirs []string
	roots, _ := w.candidates(side, nil) // any error was reported with the clusters
	for _, root := range roots {
		dirs = append(dirs, root.Dir)
	}
	return NoClusterError(fmt.Sprintf("no cluster is named %s; there are: %s", strings.Join(names, " or "), phrase.FirstNames(dirs, 20)))
}
