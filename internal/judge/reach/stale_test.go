package reach

import (
	"slices"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnEarlierRevisionStandsForARepairedOrResumedUnit(t *testing.T) {
	const (
		works     = "-- clusters/prod/apps.yaml --\n@ks apps ./apps\n-- apps/a.yaml --\n@pvc data"
		broken    = "-- clusters/prod/apps.yaml --\n@ks apps ./gone"
		suspended = "-- clusters/prod/apps.yaml --\n@ks apps ./apps suspend: true"
		absent    = "-- clusters/prod/apps.yaml --"
	)
	reachOf := func(before string, stale Stale) *Reach {
		sides := modeltest.Sides(modeltest.Snapshot(before), modeltest.Snapshot(works))
		return Of(sides, Scope{Stale: stale, Change: Change{Before: sides.Before.Files, After: sides.After.Files}})
	}
	if stale := reachOf(works, nil).Stale(); len(stale) > 0 {
		t.Errorf("nothing is repaired, but got %v", stale)
	}
	for baseline, isResumed := range map[string]bool{broken: false, suspended: true} {
		r := reachOf(baseline, nil)
		id := modeltest.Named(r.After, "apps").ID
		stale := r.Stale()
		if len(stale) != 1 || !stale.Has(id) || stale[id].Resumed != isResumed {
			t.Fatalf("%s: got %v", baseline, stale)
		}
		for earlier, want := range map[string][2]bool{works: {true, false}, absent: {false, true}, broken: {}, suspended: {}} {
			if ran, gone := reachOf(earlier, stale).Ran(); [2]bool{ran.Has(id), gone.Has(id)} != want {
				t.Errorf("%s: ran %v, absent %v", earlier, ran, gone)
			}
		}
		// Only the earlier revision reports the unit.
		older := reachOf(works+"\n@pvc more", stale).For(stale)
		for i, layer := range Layers(r, []*Reach{older}) {
			isReported := slices.ContainsFunc(layer.Reached, func(pair model.Pair) bool { return pair.ID == id && pair.Selected })
			if isReported != (i == 1) {
				t.Errorf("%s: layer %d has %v", baseline, i, layer.Reached)
			}
		}
	}
}
