package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// HistoryLimit is how many commits are searched for the revision that a cluster still runs.
const HistoryLimit = 50

// History is the line of first parents before a baseline.
type History struct {
	// Commits lists up to HistoryLimit of them, the latest first, and says whether the clone lacks some.
	Commits func() (commits []string, shallow bool, err error)
	// BeforeEdits lists the commit before each of the last HistoryLimit that edit one of these paths, the latest first.
	// It also says whether the clone lacks some.
	BeforeEdits func(paths []string) (commits []string, isCutOff bool, err error)
	Side        func(commit string) (*source.Side, error)
}

// lookedBack is what history says of the units that a change repairs or resumes.
type lookedBack struct {
	// earlier has the revisions that the cluster runs for them, and remarks says which those are.
	earlier []*reach.Reach
	remarks []string
	// unknown has the units for which none was found, although there may be one.
	unknown []pairing.Obstacle
}

// lookBack finds the revisions that the cluster runs for the units that the change repairs or resumes.
func (e *Engine) lookBack(ctx context.Context, baseline *reach.Reach, history *History) (found lookedBack, err error) {
	sought := baseline.Stale()
	if len(sought) == 0 {
		return found, nil
	}
	if history == nil {
		found.unknown = withoutHistory(sought, "the second copy has no history")
		return found, nil
	}
	remark := func(stale reach.Stale, text string) {
		if len(stale) > 0 {
			found.remarks = append(found.remarks, describeStale(stale)+text)
		}
	}
	const neverRan = ", and no earlier revision could be applied either, so there is nothing to delete"
	commits, shallow, err := history.Commits()
	if err != nil {
		return found, err
	}
	for _, commit := range commits {
		if len(sought) == 0 {
			break
		}
		r, err := e.reachFrom(ctx, history, commit, baseline.Name, sought)
		if err != nil {
			return found, fmt.Errorf("at %.10s: %w", commit, err)
		}
		var ran reach.Stale
		absent := sought
		if r != nil {
			ran, absent = r.Ran()
		}
		if len(ran) > 0 {
			found.earlier = append(found.earlier, r.For(ran))
		}
		remark(ran, fmt.Sprintf("; compared with %.10s, the last revision that Flux could apply", commit))
		remark(absent, neverRan)
		sought = maps.Clone(sought)
		maps.DeleteFunc(sought, func(id manifest.ID, _ reach.StaleUnit) bool { return ran.Has(id) || absent.Has(id) })
	}
	switch {
	case len(commits) >= HistoryLimit:
		found.unknown = withoutHistory(sought, fmt.Sprintf("Flux could apply none of the %d commits before it", HistoryLimit))
	case shallow:
		found.unknown = withoutHistory(sought, "this shallow clone has no earlier revision that Flux could apply (fetch more history)")
	default:
		remark(sought, neverRan)
	}
	return found, nil
}

func withoutHistory(stale reach.Stale, why string) []pairing.Obstacle {
	var obstacles []pairing.Obstacle
	for _, id := range slices.SortedFunc(maps.Keys(stale), manifest.ID.Compare) {
		reason := fmt.Sprintf("it is %s in the baseline, and %s, so what it deletes is not known", stateOf(stale[id]), why)
		obstacles = append(obstacles, pairing.Obstacle{Unit: id, Outcome: pairing.Skipped, Reason: reason})
	}
	return obstacles
}

func stateOf(stale reach.StaleUnit) string {
	if stale.Resumed {
		return "suspended"
	}
	return "broken"
}

// reachFrom compares one cluster of the working tree with an earlier commit. It is nil if neither has that cluster.
func (e *Engine) reachFrom(ctx context.Context, history *History, commit, name string, stale reach.Stale) (*reach.Reach, error) {
	side, err := history.Side(commit)
	if err != nil {
		return nil, err
	}
	clusters, err := e.renderer.OpenBoth(ctx, side, e.settings.Work, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	for _, cluster := range clusters {
		if cluster.Name() == name {
			scope := e.scopeOf(side.Files(), e.settings.Work.Files())
			scope.Stale = stale
			return settle(ctx, cluster, scope)
		}
	}
	return nil, nil
}

func describeStale(stale reach.Stale) string {
	var names phrase.Groups[string]
	for _, id := range slices.SortedFunc(maps.Keys(stale), manifest.ID.Compare) {
		names.Add(stateOf(stale[id]), id.String())
	}
	var parts []string
	for state, units := range names.All() {
		parts = append(parts, phrase.FirstNames(units, 5)+": "+state+" in the baseline")
	}
	return strings.Join(parts, "; ")
}
