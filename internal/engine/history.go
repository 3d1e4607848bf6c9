package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/walk"
)

// HistoryLimit is how many commits are searched for the revision that a cluster still runs.
const HistoryLimit = 50

// History is the line of first parents before a baseline.
type History struct {
	// Commits lists up to HistoryLimit of them, the latest first, and says whether the clone lacks some.
	Commits func() (commits []string, shallow bool, err error)
	Side    func(commit string) (*walk.Side, error)
}

// lookBack finds the revisions that the cluster runs for the units that the change repairs or resumes, and says what it found.
func (e *Engine) lookBack(ctx context.Context, baseline *reach.Reach, history *History) (earlier []*reach.Reach, remarks []string, err error) {
	sought := baseline.Stale()
	if len(sought) == 0 {
		return nil, nil, nil
	}
	remark := func(stale reach.Stale, text string) {
		if len(stale) > 0 {
			remarks = append(remarks, describeStale(baseline.Sides, stale)+text)
		}
	}
	const unknown = ", so what it deletes is not known"
	if history == nil {
		remark(sought, ", and a second checkout has no history"+unknown)
		return nil, remarks, nil
	}
	commits, shallow, err := history.Commits()
	if err != nil {
		return nil, nil, err
	}
	for _, commit := range commits {
		if len(sought) == 0 {
			break
		}
		r, err := e.reachFrom(ctx, history, commit, baseline.Name, sought)
		if err != nil {
			return nil, nil, fmt.Errorf("at %.10s: %w", commit, err)
		}
		var ran reach.Stale
		absent := sought
		if r != nil {
			ran, absent = r.Ran()
		}
		if len(ran) > 0 {
			earlier = append(earlier, r.For(ran))
		}
		remark(ran, fmt.Sprintf("; compared with %.10s, the last revision that Flux could apply", commit))
		remark(absent, ", and no earlier revision could be applied either, so there is nothing to delete")
		sought = maps.Clone(sought)
		maps.DeleteFunc(sought, func(id manifest.ID, _ reach.StaleUnit) bool { return ran.Has(id) || absent.Has(id) })
	}
	switch {
	case len(commits) == HistoryLimit:
		remark(sought, fmt.Sprintf(", and no revision in the %d commits before it could be applied", HistoryLimit)+unknown)
	case shallow:
		remark(sought, ", and this shallow clone has no earlier revision that could be applied"+unknown+"; fetch more history")
	default:
		remark(sought, ", and no earlier revision could be applied either, so there is nothing to delete")
	}
	return earlier, remarks, nil
}

// reachFrom compares one cluster of the working tree with an earlier commit. It is nil if neither has that cluster.
func (e *Engine) reachFrom(ctx context.Context, history *History, commit, name string, stale reach.Stale) (*reach.Reach, error) {
	side, err := history.Side(commit)
	if err != nil {
		return nil, err
	}
	clusters, err := e.walker.OpenBoth(ctx, side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		if cluster.Snapshot().Name == name {
			change := reach.Change{Before: side.Tree, After: e.settings.Work.Tree}
			return settle(ctx, cluster, reach.Scope{Selection: e.settings.Selection, Full: e.kit.NoShortcuts, Change: change, Stale: stale})
		}
	}
	return nil, nil
}

func describeStale(sides model.Sides, stale reach.Stale) string {
	var names manifest.Groups[string]
	for _, id := range slices.SortedFunc(maps.Keys(stale), manifest.ID.Compare) {
		state := "broken"
		if stale[id].Resumed {
			state = "suspended"
		}
		names.Add(state, sides.Pair(id).Latest().ShownID().String())
	}
	var parts []string
	for state, units := range names.All() {
		parts = append(parts, manifest.FirstNames(units, 5)+": "+state+" in the baseline")
	}
	return strings.Join(parts, "; ")
}
