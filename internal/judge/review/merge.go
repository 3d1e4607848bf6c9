package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/upgrade"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
)

// Coverage says which clusters a result stands for, so that a merge can tell when a job's result is missing.
type Coverage struct {
	// Expected are those that all the jobs together must cover.
	Expected []string `json:"expected"`
	// Covered are those that were reviewed, and the directories that turned out to be parts of them.
	Covered []string `json:"covered"`
	// Missing are those for which a merge got no result.
	Missing []string `json:"missing,omitempty"`
}

// Merge makes one result of those of several jobs. A cluster or a finding that recurs is kept once.
// isWanted says which of the expected clusters must have a result.
func Merge(parts []Result, isWanted func(cluster string) bool) Result {
	all := Result{
		Version: Version, Class: None, Diff: diff.Result{Version: diff.Version, Clusters: []diff.Cluster{}, Notices: []string{}},
		Effects: []Effect{}, Causes: []Cause{}, StillFailing: []Failing{}, Clusters: mergeCoverage(parts, isWanted),
	}
	var tests []check.Result
	for _, part := range parts {
		all.Diff.Baseline = part.Diff.Baseline
		all.Diff.BaselineFault = cmp.Or(all.Diff.BaselineFault, part.Diff.BaselineFault)
		all.Diff.Clusters = lists.Extended(all.Diff.Clusters, part.Diff.Clusters)
		all.Diff.Notices = lists.Extended(all.Diff.Notices, part.Diff.Notices)
		all.Effects = lists.Extended(all.Effects, part.Effects)
		all.Causes = lists.Extended(all.Causes, part.Causes)
		all.StillFailing = lists.Extended(all.StillFailing, part.StillFailing)
		all.Class = all.Class.Or(part.Class)
		all.Upgrades = append(all.Upgrades, part.Upgrades...)
		all.Images = lists.Extended(all.Images, part.Images)
		tests = append(tests, part.Test)
	}
	all.Upgrades = upgrade.Merge(all.Upgrades)
	if len(all.Clusters.Missing) > 0 {
		all.Class = Structure
	}
	slices.SortStableFunc(all.Diff.Clusters, func(a, b diff.Cluster) int { return strings.Compare(a.Name, b.Name) })
	all.Test = check.Merge(tests)
	return all
}

func mergeCoverage(parts []Result, isWanted func(cluster string) bool) Coverage {
	all := Coverage{Expected: []string{}, Covered: []string{}}
	for _, part := range parts {
		all.Expected = lists.Extended(all.Expected, part.Clusters.Expected)
		all.Covered = lists.Extended(all.Covered, part.Clusters.Covered)
		for _, cluster := range part.Diff.Clusters {
			all.Covered = lists.Extended(all.Covered, []string{cluster.Name})
		}
	}
	slices.Sort(all.Expected)
	slices.Sort(all.Covered)
	for _, name := range all.Expected {
		if isWanted(name) && !slices.Contains(all.Covered, name) {
			all.Missing = append(all.Missing, name)
		}
	}
	return all
}
