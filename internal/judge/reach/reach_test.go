package reach

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

const fleet = `
-- clusters/prod/apps.yaml --
@ks apps ./apps
@ks shop ./shop
@ks wiki ./wiki
-- apps/a.yaml --
@cm values a: b
@pvc data
-- shop/a.yaml --
@hr shop chartRef: {kind: OCIRepository, name: flux-system}, valuesFrom: [{kind: ConfigMap, name: values}]
-- wiki/a.yaml --
@pvc data
`

// walked gives the sides as the walk leaves them, with these units unbuilt.
func walked(change string, unbuilt ...string) model.Sides {
	sides := modeltest.Sides(modeltest.Snapshot(fleet), modeltest.Snapshot(fleet, change))
	for _, side := range sides.Existing() {
		for _, u := range side.Select(func(u *model.Unit) bool { return slices.Contains(unbuilt, u.ID.Name) }) {
			u.Outcome = model.Outcome{}
		}
	}
	return sides
}

func names(ids model.IDs) string {
	var list []string
	for id := range ids {
		list = append(list, id.Name)
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func TestOnlyWhatAChangeCanReachIsBuilt(t *testing.T) {
	for _, c := range []struct {
		name, change, want string
		scope              Scope
	}{
		{"nothing", "", "apps flux-system", Scope{}},
		{"no shortcut", "", "apps flux-system shop wiki", Scope{ByOutput: true}},
		{"a release is sought", "", "apps flux-system shop", Scope{Selection: model.Selection{Name: "shop"}}},
		{"values that a release names", "-- apps/a.yaml --\n@cm values a: c\n@pvc data", "apps flux-system shop", Scope{}},
		{"the same, with no release selected", "-- apps/a.yaml --\n@cm values a: c\n@pvc data", "apps flux-system", Scope{Selection: model.Selection{Kind: manifest.Kustomization}}},
		{"an object that another unit may take over", "-- apps/a.yaml --\n@cm values a: b", "apps flux-system wiki", Scope{}},
	} {
		if got := names(Of(walked(c.change, "shop", "wiki"), c.scope).Demand().Build); got != c.want {
			t.Errorf("%s builds %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAChartIsFetchedLast(t *testing.T) {
	change := "-- shop/a.yaml --\n@hr shop values: {a: b}\n-- wiki/a.yaml --\n@pvc other"
	if demand := Of(walked(change, "wiki"), Scope{}).Demand(); len(demand.Render) > 0 {
		t.Errorf("it renders %v before wiki is built", demand.Render)
	}
	if demand := Of(walked(change), Scope{}).Demand(); names(demand.Render) != "shop" || names(demand.Installed) != "shop" {
		t.Errorf("got %+v", demand)
	}
}

func TestOnlyEqualKeysAreSilent(t *testing.T) {
	r := Of(walked("-- wiki/a.yaml --\n@pvc other"), Scope{Selection: model.Selection{Name: "apps"}})
	reached := r.Comparison().Reached
	if len(reached) != 1 || reached[0].ID.Name != "wiki" || reached[0].Selected || len(r.Same()) != 4 {
		t.Errorf("reached %v, and the same are %v", reached, r.Same())
	}
	sides := walked("")
	modeltest.Named(sides.Before, "wiki").Outcome = model.Outcome{State: model.Failed, Failure: model.Failure{Blame: model.Machine}}
	if reached := Of(sides, Scope{}).Comparison().Reached; len(reached) != 1 || !reached[0].Judged {
		t.Errorf("a fault of the machine reaches %v", reached)
	}
}

func TestUnreadManifests(t *testing.T) {
	sides := walked("-- far/a.yaml --\n@cm a b: c\n-- apps/b.yaml --\n@cm b b: c\n-- far/values.yaml --\na: b")
	clusters := []model.Sides{sides}
	unread := Change{sides.Before.Files, sides.After.Files}.Unread(clusters, model.Selection{})
	if got := fmt.Sprint(unread, Near(append(unread, "wiki/old/b.yaml"), clusters)); got != "[far/a.yaml] [wiki/old/b.yaml]" {
		t.Error(got)
	}
}

func TestWhichChangesTouchCharts(t *testing.T) {
	for change, want := range map[string]bool{
		"-- apps/b.yaml --\n@cm b c: d": false, "-- charts/web/Chart.yaml --\nname: web": true, "-- vendor/web.tgz --\ndata": true, "-- .sourceignore --\n*.txt": true,
	} {
		sides := walked(change)
		if got := (Change{sides.Before.Files, sides.After.Files}).TouchesCharts(); got != want {
			t.Errorf("%q gives %t", change, got)
		}
	}
}
