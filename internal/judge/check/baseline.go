package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// withoutOld parts the findings that a change brings from those that the baseline has too, wherever those have moved to.
func withoutOld(findings, baseline []Finding) (brought, old, fixed []Finding) {
	type identity struct{ check, severity, cluster, file, text string }
	lineNumber := regexp.MustCompile(`(line |\.ya?ml:|\.tpl:)\d+`)
	inPlace := func(f Finding) identity {
		return identity{f.Check, f.Severity, f.Clusters[0], f.File, lineNumber.ReplaceAllString(cmp.Or(f.subject, f.Message), "")}
	}
	anywhere := func(f Finding) identity {
		id := inPlace(f)
		id.file, id.text = "", strings.ReplaceAll(id.text, f.File, "")
		return id
	}
	brought = findings
	for _, identify := range []func(Finding) identity{inPlace, anywhere} {
		waiting := map[identity][]Finding{}
		for _, f := range baseline {
			waiting[identify(f)] = append(waiting[identify(f)], f)
		}
		var unmatched []Finding
		for _, f := range brought {
			if id := identify(f); len(waiting[id]) > 0 {
				waiting[id] = waiting[id][1:]
				old = append(old, f)
			} else {
				unmatched = append(unmatched, f)
			}
		}
		brought = unmatched
		baseline = slices.Concat(slices.Collect(maps.Values(waiting))...)
	}
	return brought, old, baseline
}

// wouldFind reports whether the pass could have repeated a finding of the baseline, so that its absence means that it is fixed.
func (p *Pass) wouldFind(f Finding) bool {
	before, after := snapshotOf(p.Baseline.Snapshots, f.Clusters[0]), snapshotOf(p.Snapshots, f.Clusters[0])
	if after == nil || slices.Contains(p.withoutSchema, f.schemaOf) {
		return false
	}
	// A unit that stops rendering hides its own findings, and casts doubt on those of others.
	stopsRendering := func(u *model.Unit) bool {
		old := before.Unit(u.ID)
		wasUnrendered := old != nil && old.Unrendered()
		return u.Unrendered() && !wasUnrendered
	}
	isUnknown := func(old *model.Unit) bool {
		u := after.Unit(old.ID)
		if u == nil {
			return false
		}
		isNewlyGuessed := u.Guessed && !old.Guessed
		return u.Unrendered() || isNewlyGuessed
	}
	return !slices.ContainsFunc(after.Units, stopsRendering) && !slices.ContainsFunc(before.Unit(f.Unit).Lineage(), isUnknown)
}

func snapshotOf(snapshots []*model.Snapshot, dir string) *model.Snapshot {
	for _, snapshot := range snapshots {
		if snapshot.Dir == dir {
			return snapshot
		}
	}
	return nil
}
