package update

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

func clusterOf(objects []manifest.Object) Surroundings {
	return Surroundings{ServerSide: model.Yes, Schemas: &schema.Catalog{}, Declared: func(kind string) []manifest.Object {
		return lists.Filter(objects, func(object manifest.Object) bool { return object.Kind() == kind })
	}}
}

func TestUpdates(t *testing.T) {
	updates, objects := modeltest.Updates()
	cluster := clusterOf(objects)
	for _, u := range updates {
		got := "ok"
		if refusal := cluster.Immutable(u.Before, u.After); refusal.Reason != "" {
			got = "immutable" + refusal.Unless
		} else if cluster.Invalid(u.Before, u.After, nil).Reason != "" {
			got = "invalid"
		}
		if got != u.Outcome {
			t.Errorf("%s with %v is %s, want %s", u.Before.Kind(), u.Edit, got, u.Outcome)
		}
	}
}

func TestWhatTheClusterChoseIsInDoubt(t *testing.T) {
	for _, c := range []struct{ kind, field string }{{manifest.Claim, "storageClassName"}, {manifest.Claim, "volumeName"}, {"Service", "clusterIP"}} {
		before := manifest.Object{"apiVersion": "v1", "kind": c.kind}
		if refusal := clusterOf(nil).Immutable(before, before.With("a", "spec", c.field)); refusal.Unless == "" {
			t.Errorf("%s gives %+v", c.field, refusal)
		}
	}
}

func TestAStandInIsNoMistake(t *testing.T) {
	_, objects := modeltest.Updates()
	before := manifest.Object{"apiVersion": "example.com/v1", "kind": "Pool"}
	if refusal := clusterOf(objects).Invalid(before, before.With("placeholder-tier", "spec", "tier"), []string{"placeholder-tier"}); refusal.Reason != "" {
		t.Error(refusal)
	}
}
