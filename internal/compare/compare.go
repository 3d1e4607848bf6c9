// Package compare drives both sides of a diff, and decides what need not be built.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Request is one diff to make.
type Request struct {
	Before, After *render.Side
	Clusters      []string
	Selection     render.Selection
	Options       diff.Options
}

// Outcome is a diff, and what only stderr is told.
type Outcome struct {
	diff.Result
	// Unreached are the units that did not render, but that the change cannot affect.
	Unreached []*render.Unit
}

// Run renders what the change can reach, on both sides, and compares it.
func Run(ctx context.Context, renderer *render.Renderer, request Request) (Outcome, error) {
	outcome := Outcome{Result: diff.Result{Version: diff.Version, Notices: []string{}}}
	var before, after []*render.Cluster
	err := both(func() (err error) {
		before, err = renderer.Clusters(ctx, request.Before, request.Clusters)
		return err
	}, func() (err error) {
		after, err = renderer.Clusters(ctx, request.After, request.Clusters)
		return err
	})
	if err != nil {
		return outcome, err
	}
	if len(before)+len(after) == 0 {
		return outcome, renderer.NothingFound(request.After, request.Clusters)
	}
	clusters, err := pairClusters(ctx, renderer, request, before, after)
	if err != nil {
		return outcome, err
	}
	unread := unreadManifests(request, clusters)
	outcome.Clusters = make([]diff.Cluster, len(clusters))
	unreached := make([][]*render.Unit, len(clusters))
	err = render.EachCluster(renderer, clusters, func(i int, sides diff.Sides) error {
		d := &driver{Sides: sides, renderer: renderer, request: request, reached: map[manifest.ID]*diff.Pair{}, hasUnread: len(unread) > 0}
		if err := d.run(ctx); err != nil {
			return err
		}
		outcome.Clusters[i], unreached[i] = diff.Compute(d.Sides, request.Options), d.unreached()
		return nil
	})
	if err != nil {
		return outcome, err
	}
	if len(before) == 0 && slices.ContainsFunc(request.Before.Tree.Names(), func(name string) bool { return path.Base(name) == fluxv1.FileName }) {
		outcome.Notices = append(outcome.Notices, "the baseline uses Flux v1 at another path; --path-orig can name its target in a second checkout")
	}
	outcome.Unreached = slices.Concat(unreached...)
	if notice := unreadNotice(request, clusters, unread); notice != "" {
		outcome.Notices = append(outcome.Notices, notice)
	}
	return outcome, render.CheckFound(request.Selection, slices.Concat(before, after))
}

// both runs the work for the two sides at once.
func both(before, after func() error) error {
	var wait sync.WaitGroup
	var beforeErr error
	wait.Go(func() { beforeErr = before() })
	afterErr := after()
	wait.Wait()
	if beforeErr != nil {
		beforeErr = fmt.Errorf("in the baseline: %w", beforeErr)
	}
	return cmp.Or(afterErr, beforeErr)
}

// pairClusters matches clusters by their place below each side's path.
func pairClusters(ctx context.Context, renderer *render.Renderer, request Request, before, after []*render.Cluster) ([]diff.Sides, error) {
	var pairs []diff.Sides
	if len(after) == 1 && after[0].IsLastResort() && slices.ContainsFunc(before, func(c *render.Cluster) bool {
		return c.Dir != "." && c.Root.Is(manifest.Kustomization)
	}) {
		after = nil // the change removes the last cluster, which does not make one of the rest
	}
	unpaired := slices.Clone(after)
	for _, old := range before {
		below, _ := manifest.Below(old.Dir, request.Before.Path)
		sides := diff.Sides{Name: path.Join(request.After.Path, below), Before: old}
		at := slices.IndexFunc(unpaired, func(c *render.Cluster) bool { return c.Dir == sides.Name })
		if at < 0 && len(before) == 1 && len(after) == 1 { // its directory moved, as in a migration from Flux v1
			at = 0
		}
		if moved := movedInstance(old, before, unpaired); moved >= 0 {
			at = moved
		}
		if at >= 0 {
			sides.After, sides.Name = unpaired[at], unpaired[at].Dir
			unpaired = slices.Delete(unpaired, at, at+1)
		}
		// A change may remove the root's manifest, but the root still runs in the cluster.
		lostRoot := sides.After == nil || sides.After.Root.Implicit && !old.Root.Implicit && !sides.After.FromInstance
		if lostRoot && request.After.Tree.IsDir(sides.Name) {
			var err error
			if sides.After, err = renderer.Walk(ctx, request.After, discover.Root{Dir: sides.Name}, old); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, sides)
	}
	for _, added := range unpaired {
		pairs = append(pairs, diff.Sides{Name: added.Dir, After: added})
	}
	slices.SortFunc(pairs, func(a, b diff.Sides) int { return cmp.Compare(a.Name, b.Name) })
	return pairs, nil
}

// movedInstance returns the index of the new cluster to which the old one's FluxInstance now points, or -1.
func movedInstance(old *render.Cluster, before, after []*render.Cluster) int {
	if !old.FromInstance || slices.ContainsFunc(after, func(c *render.Cluster) bool { return c.Dir == old.Dir && (c.FromInstance || !c.Root.Implicit) }) {
		return -1
	}
	return slices.IndexFunc(after, func(c *render.Cluster) bool {
		return c.FromInstance && c.Follows() == old.Follows() && !slices.ContainsFunc(before, func(other *render.Cluster) bool { return other.Dir == c.Dir })
	})
}
