package engine

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file finds the chart that Flux has for a release. It packages one in Git only for a new version, so later edits have not shipped.

// settleWithHistory is settle, with the charts that Flux has for the reached releases.
func (e *Engine) settleWithHistory(ctx context.Context, cluster *render.Sides, scope reach.Scope, history *History) (*reach.Reach, error) {
	r, err := settle(ctx, cluster, scope)
	if err != nil || history == nil {
		return r, err
	}
	search := &chartSearch{engine: e, history: history, dir: cluster.Name(), walks: map[string]*render.Walk{}}
	isHeld := false
	for _, release := range r.ChartsInGit() {
		if _, isKnown := r.Held[release.ID]; isKnown {
			continue
		}
		held, err := search.packagedAt(ctx, release)
		if err == nil && held != (model.HeldChart{}) {
			isHeld = true
			err = cluster.Hold(ctx, release.ID, search.walks[held.Commit], held, !r.Pair(release.ID).KeepsChart() || r.MayUninstall(release.ID))
		}
		if err != nil {
			return nil, fmt.Errorf("in the history of the chart of %s: %w", release.ID, err)
		}
	}
	if !isHeld {
		return r, nil
	}
	return settle(ctx, cluster, scope)
}

// chartSearch shares its work between the releases of one cluster.
type chartSearch struct {
	engine  *Engine
	history *History
	dir     string

	sameVersion cache.Memo[cache.Key, edits]
	sides       cache.Memo[string, *source.Side]
	// walks has nil for a commit that lacks the cluster.
	walks map[string]*render.Walk
}

// edits has the commit before each edit of a chart that kept its version, the latest first.
type edits struct {
	commits []string
	// isCutOff is true if there may be more than the clone has.
	isCutOff bool
}

// packagedAt finds the earliest commit since which a release has had the same version of the same chart. It is zero if the files are still the same.
func (s *chartSearch) packagedAt(ctx context.Context, release *model.Unit) (model.HeldChart, error) {
	found, err := s.sameVersion.Do(release.Chart.Sum, func() (edits, error) { return s.editsOf(release) })
	commits := found.commits
	sums := map[string]cache.Key{}
	count := sort.Search(len(commits), func(i int) bool {
		if err != nil {
			return true
		}
		var then *model.Unit
		if then, err = s.releaseAt(ctx, commits[i], release.ID); then == nil || !then.Chart.IsRead {
			return true
		}
		sums[commits[i]] = then.Chart.Sum
		return !model.Pair{Before: then, After: release}.KeepsChart()
	})
	held := model.HeldChart{IsUncertain: found.isCutOff && count == len(commits)}
	if err == nil && count > 0 && sums[commits[count-1]] != release.Chart.Sum {
		held.Commit = commits[count-1]
	}
	return held, err
}

func (s *chartSearch) editsOf(release *model.Unit) (edits, error) {
	var places, metadata []string
	for _, name := range release.Files {
		if path.Base(name) == "Chart.yaml" {
			places = append(places, path.Dir(name))
			metadata = append(metadata, name)
		}
	}
	for _, name := range release.Files {
		if !slices.ContainsFunc(places, func(dir string) bool { return paths.Within(name, dir) }) {
			places = append(places, name)
		}
	}
	if len(places) == 0 { // a mapped directory outside the repository
		return edits{}, nil
	}
	commits, isCutOff, err := s.history.BeforeEdits(places)
	for i, commit := range commits {
		side, err := s.side(commit)
		if err != nil {
			return edits{}, err
		}
		hasVersion := func(name string) bool {
			if !side.Own().Has(name) {
				return false
			}
			chart, _ := side.Own().File(name).DecodeMap() // a broken one has no version
			return chart.Text("name") == release.Chart.Name && manifest.Scalar(chart["version"]) == release.Chart.Version
		}
		if len(metadata) > 0 && !slices.ContainsFunc(metadata, hasVersion) {
			return edits{commits: commits[:i]}, nil
		}
	}
	return edits{commits, isCutOff}, err
}

func (s *chartSearch) side(commit string) (*source.Side, error) {
	return s.sides.Do(commit, func() (*source.Side, error) { return s.history.Side(commit) })
}

func (s *chartSearch) releaseAt(ctx context.Context, commit string, id manifest.ID) (*model.Unit, error) {
	if _, isOpen := s.walks[commit]; !isOpen {
		side, err := s.side(commit)
		if err != nil {
			return nil, err
		}
		walks, _ := s.engine.renderer.Open(ctx, side, []string{s.dir}) // the cluster may not have existed yet
		s.walks[commit] = nil
		if len(walks) > 0 {
			s.walks[commit] = walks[0]
		}
	}
	if s.walks[commit] == nil {
		return nil, context.Cause(ctx)
	}
	return s.walks[commit].ReadChart(ctx, id)
}

func heldChartNotices(sides model.Sides) []string {
	var groups phrase.Groups[string]
	for _, id := range slices.SortedFunc(maps.Keys(sides.Held), manifest.ID.Compare) {
		pair := sides.Pair(id)
		outcome := "so this change also ships those edits"
		switch {
		case pair.After == nil || sides.Held[id].Commit == "":
			continue
		case pair.KeepsChart():
			outcome = "so Flux still runs the chart of that commit"
		}
		chart := pair.Before.Chart
		groups.Add(fmt.Sprintf("chart %s was edited after %.10s and stayed at version %s, %s", chart.Name, sides.Held[id].Commit, chart.Version, outcome), id.String())
	}
	var notices []string
	for text, names := range groups.All() {
		notices = append(notices, phrase.FirstNames(names, 3)+": "+text)
	}
	return notices
}
