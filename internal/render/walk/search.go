package walk

import (
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file is about the search for the charts that define an API which a release asks for.
// It builds every Kustomization and fetches every chart, so a few releases first try whether the answer matters to them.

// Search says when the search starts. In one walk it only moves down this list.
type Search int

// The kinds of Search.
const (
	// SearchWhenAsked starts once a release that is to be rendered asks.
	SearchWhenAsked Search = iota
	// SearchIfNeeded waits until such a release has shown that the answer may matter.
	// A what-if shows that with ErrAwaitsCharts.
	SearchIfNeeded
	// SearchAfterAll is SearchWhenAsked from now on.
	SearchAfterAll
)

// ErrAwaitsCharts says that the what-ifs have to be run again, after a demand of SearchAfterAll.
var ErrAwaitsCharts = errors.New("a what-if depends on APIs that charts may define")

// Trying costs each release up to two more renders, which pays only for a few of them beside many builds.
const (
	maxTrying = 2
	minSpared = 10
)

// reviseSearch changes the copy that Next has made.
func (s *State) reviseSearch(demand Demand) {
	search := max(s.search, demand.Search)
	if search == SearchIfNeeded && !s.gainsByWaiting(demand) {
		search = SearchAfterAll
	}
	if search != s.search {
		s.search = search
		s.revision++
	}
}

func (s State) gainsByWaiting(demand Demand) bool {
	asking := s.asking(demand)
	isSpared := func(u *unit) bool {
		return !u.IsRelease() && u.IsPending() && !holds(demand.Build, u) && u.MayHold(manifest.HelmRelease)
	}
	awaits := func(u *unit) bool { return u.step.AwaitsCharts }
	return len(asking) <= maxTrying && !slices.ContainsFunc(asking, awaits) && len(lists.Filter(s.ordered, isSpared)) >= minSpared
}

// asking lists the releases that are to be rendered, and that ask for what only another chart could supply.
func (s State) asking(demand Demand) []*unit {
	return lists.Filter(s.ordered, func(u *unit) bool { return len(u.Chart.Unsettled) > 0 && (u.isWanted || holds(demand.Render, u)) })
}

func (s State) soughtAPIs(demand Demand) []model.APIPattern {
	if s.search == SearchIfNeeded {
		return nil
	}
	var sought []model.APIPattern
	for _, u := range s.asking(demand) {
		sought = append(sought, u.Chart.Unsettled...)
	}
	return lists.Set(sought)
}
