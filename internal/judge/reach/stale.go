package reach

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file is about the units for which the baseline is not what the cluster runs: those that the change repairs or resumes.

// Stale has such units.
type Stale map[manifest.ID]StaleUnit

// StaleUnit is one of them.
type StaleUnit struct {
	// Resumed is true if it is suspended in the baseline, and false if it is broken there.
	Resumed bool
	// lineage has it and the units above it.
	lineage model.IDs
	// running has the Kustomizations that went on following the repository meanwhile.
	running model.IDs
	// below are the files that Kustomizations below it may have read meanwhile, unseen.
	below model.Paths
}

// Has reports whether a unit is among them.
func (s Stale) Has(id manifest.ID) bool {
	_, found := s[id]
	return found
}

func (s Stale) leadsTo(id manifest.ID) bool {
	for _, stale := range s {
		if stale.lineage[id] {
			return true
		}
	}
	return false
}

// Stale lists the units that an earlier revision has to stand for.
func (r *Reach) Stale() Stale {
	if !r.HasBoth() {
		return nil
	}
	if isHalted(r.Before) && !isHalted(r.After) {
		return Stale{r.After.Root.ID: {Resumed: true}}
	}
	running := model.IDs{}
	for _, u := range r.Before.Units {
		running[u.ID] = u.Is(manifest.Kustomization) && !u.Unrendered() && !u.Manifest.Suspended()
	}
	judged := model.IDs{}
	for _, pair := range r.Comparison().Reached {
		judged[pair.ID] = pair.Judged
	}
	stale := Stale{}
	for _, pair := range r.pairs {
		resumed := pair.Resumes() && pair.Either(r.scope.Selection.Concerns)
		repaired := judged[pair.ID] && r.isBrokenInBaseline(pair)
		if !resumed && !repaired {
			continue
		}
		unit := StaleUnit{Resumed: resumed, lineage: model.IDs{}, running: running}
		for _, u := range slices.Concat(pair.Before.Lineage(), pair.After.Lineage()) {
			unit.lineage[u.ID] = true
		}
		unit.below = slices.DeleteFunc(r.scope.Change.within(r.Hidden[pair.ID].Reads), func(name string) bool {
			return pair.Either(func(u *model.Unit) bool { return slices.Contains(u.Files, name) })
		})
		stale[pair.ID] = unit
	}
	return stale
}

// isHalted reports whether a cluster has stopped fetching its own repository.
func isHalted(side *model.Snapshot) bool { return side.Source(side.Self).Suspended() }

func (r *Reach) isBrokenInBaseline(pair model.Pair) bool {
	obstacle, _ := pairing.ObstacleOf(r.Sides, pair)
	return obstacle.Outcome == pairing.BaselineFailed
}

// Ran looks at an earlier revision. It returns the stale units that Flux applied there, and those that did not exist yet.
func (r *Reach) Ran() (ran, absent Stale) {
	ran, absent = Stale{}, Stale{}
	for id, stale := range r.scope.Stale {
		pair := r.Pair(id)
		isUnrenderedAbove := func(u *model.Unit) bool { return stale.lineage[u.ID] && u.Unrendered() }
		switch {
		case r.Before == nil:
			absent[id] = stale
		case pair.Before == nil && !slices.ContainsFunc(r.Before.Units, isUnrenderedAbove):
			absent[id] = stale
		case pair.Before == nil || r.isBrokenInBaseline(pair):
		case !pair.Before.Manifest.Suspended() && !isHalted(r.Before):
			ran[id] = stale
		}
	}
	return ran, absent
}

// For is the reach of an earlier revision that stands for only these units.
func (r *Reach) For(stale Stale) *Reach {
	scope := r.scope
	scope.Stale = stale
	return Of(r.Sides, scope)
}

// covers reports whether this reach stands for a unit.
func (r *Reach) covers(u *model.Unit) bool {
	if r.scope.Stale == nil {
		return true
	}
	lineage := u.Lineage()
	for depth, member := range lineage {
		if stale, found := r.scope.Stale[member.ID]; found {
			return !slices.ContainsFunc(lineage[:depth], func(between *model.Unit) bool {
				return stale.running[between.ID] && !r.Pair(between.ID).ChangesSpec()
			})
		}
	}
	return false
}

// Layers returns a comparison for the baseline, and one for each earlier revision. Each unit is reported by only one of them.
func Layers(baseline *Reach, earlier []*Reach) []model.Comparison {
	reaches := append([]*Reach{baseline}, earlier...)
	layers := make([]model.Comparison, len(reaches))
	for i, r := range reaches {
		layers[i] = r.Comparison()
		for at, pair := range layers[i].Reached {
			isTaken := slices.ContainsFunc(reaches[i+1:], func(older *Reach) bool { return older.Pair(pair.ID).Either(older.covers) })
			if isTaken {
				layers[i].Reached[at].Selected = false
				layers[i].Reached[at].Judged = false
			}
		}
		layers[i].Unfollowed = append(layers[i].Unfollowed, r.editedMeanwhile(baseline.scope.Change.Before)...)
	}
	return layers
}

// editedMeanwhile finds what an earlier revision cannot stand for. The Kustomizations below a broken
// one go on with the newest files, so a file that was edited since and is edited again is in neither state.
func (r *Reach) editedMeanwhile(baseline model.Files) []model.Unfollowed {
	var found []model.Unfollowed
	for _, id := range slices.SortedFunc(maps.Keys(r.scope.Stale), manifest.ID.Compare) {
		if files := (Change{r.scope.Change.Before, baseline}).within(r.scope.Stale[id].below); len(files) > 0 {
			found = append(found, model.Unfollowed{ID: id, File: files[0]})
		}
	}
	return found
}
