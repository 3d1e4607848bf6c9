package check

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// LossOf says what becomes of an object of the baseline: a type of lifecycle.Risk, or "" if it simply stays or is not known.
func (c Cluster) LossOf(name inventory.Name) string {
	if c.losses == nil {
		c.losses = map[*model.Snapshot]map[inventory.Name]string{}
	}
	if c.losses[c.Snapshot] == nil {
		c.losses[c.Snapshot] = lossesOf(c.Sides())
	}
	return cmp.Or(c.losses[c.Snapshot][name], c.losses[c.Snapshot][inventory.Name{Kind: name.Kind, Name: name.Name}])
}

// IsOrphaned holds for an object that leaves Git and stays in the cluster, and for one that such an object makes.
func (c Cluster) IsOrphaned(name inventory.Name) bool {
	was := c.OldInventory()
	if was == nil {
		return false
	}
	if old, _ := was.Find(name); old.Maker != nil {
		name = inventory.NameOf(old.Maker.ID())
	}
	return c.LossOf(name) == lifecycle.Orphaned
}

// Orphaned is a clause for a finding on a reference to such an object.
const Orphaned = ", which this change orphans, so only a new cluster lacks it"

func lossesOf(sides model.Sides) map[inventory.Name]string {
	losses := map[inventory.Name]string{}
	if sides.Before == nil {
		return losses
	}
	sides.Scopes = maps.Clone(sides.Before.Scopes())
	maps.Copy(sides.Scopes, sides.After.Scopes())
	differs := func(pair model.Pair) bool {
		return !pair.HasBoth() || !reflect.DeepEqual(pair.Before.Objects, pair.After.Objects)
	}
	judge := lifecycle.NewJudge(pairing.Of(model.Comparison{Sides: sides, Reached: lists.Filter(sides.Pairs(), differs)}))
	for _, match := range judge.Matches {
		if risk, isLost := judge.Loss(match); isLost && match.Before.Destination == "" {
			losses[inventory.NameOf(risk.Object)] = risk.Type
		}
	}
	return losses
}
