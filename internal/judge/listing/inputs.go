package listing

import (
	"cmp"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Variables lists those of the selected Kustomizations.
func Variables(clusters []*model.Snapshot, selection model.Selection) Table {
	table := Table{Columns: []string{"name", "value", "source", "kustomization", "cluster"}, Narrow: 3}
	units := 0
	for _, cluster := range clusters {
		for _, u := range cluster.Select(selection.Has) {
			units++
			for _, v := range why.Variables(cluster, u) {
				source := check.Finding{File: cmp.Or(v.File, "outside Git"), Line: v.Line}.Place()
				table.Rows = append(table.Rows, Row{v.Name, v.Value, source, u.ID.Path(), cluster.Dir})
			}
		}
	}
	if units > 1 {
		table.Narrow = len(table.Columns)
	}
	return table
}

// Values are those that a release hands to Helm. Its JSON field names are a public interface.
type Values struct {
	Cluster string          `json:"cluster" mask:"-"`
	Release manifest.ID     `json:"release"`
	Values  manifest.Object `json:"values"`
}

// ValuesOf lists those of the selected releases.
func ValuesOf(clusters []*model.Snapshot, selection model.Selection) []Values {
	all := []Values{}
	for _, cluster := range clusters {
		for _, u := range cluster.Select(selection.Has) {
			all = append(all, Values{Cluster: cluster.Dir, Release: u.ID, Values: why.Values(u)})
		}
	}
	return all
}
