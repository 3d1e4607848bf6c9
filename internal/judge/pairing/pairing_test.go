package pairing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestMatches(t *testing.T) {
	before := modeltest.Snapshot("-- apps/a.yaml --\n@cm stays a: b\n@cm moves a: b\n@cm conf-2456789bcd a: b\n@cm goes a: b")
	after := modeltest.Snapshot("-- apps/a.yaml --\n@cm stays a: b\n@cm comes a: b\n@cm conf-bcd2456789 a: c\n-- clusters/prod/a.yaml --\n@cm moves a: b")
	modeltest.Named(before, "apps").Objects[2].Origin.Hashed = true
	modeltest.Named(after, "apps").Objects[2].Origin.Hashed = true
	var got []string
	for _, match := range Of(modeltest.Comparison(before, after)).Matches {
		if id := match.Latest().ID; id.Kind == manifest.ConfigMap {
			got = append(got, fmt.Sprint(id.Name, " ", match.Before != nil, match.After != nil))
		}
	}
	if want := "comes false true, conf-bcd2456789 true true, goes true false, moves true true, stays true true"; strings.Join(got, ", ") != want {
		t.Error(got)
	}
}

func TestObstacles(t *testing.T) {
	const (
		good    = "-- apps/a.yaml --\n@hr web"
		broken  = "-- clusters/prod/apps.yaml --\n@ks apps ./gone"
		foreign = "-- clusters/prod/apps.yaml --\n@ks apps ./apps sourceRef: {name: far}"
	)
	for _, c := range [][3]string{
		{good, broken, "failed: clusters/prod/apps.yaml: path gone"}, {broken, good, "baseline-failed: it does not build"},
		{good, foreign, "skipped: its source"}, {foreign, good, "skipped: in the baseline: its source"},
	} {
		p := Of(modeltest.Comparison(modeltest.Snapshot(c[0]), modeltest.Snapshot(c[1])))
		if len(p.Obstacles) != 1 || !strings.HasPrefix(p.Obstacles[0].Outcome+": "+p.Obstacles[0].Reason, c[2]) || len(p.Compared) != 1 {
			t.Errorf("want %s, with the root alone compared; got %v, %v", c[2], p.Obstacles, p.Compared)
		}
	}
}

func TestStandInsOnOneSideAreNoChange(t *testing.T) {
	const supplied = "-- clusters/prod/vars.yaml --\n@ks vars ./vars\n-- vars/a.yaml --\n@cm flux-system/vars A: b"
	vars := manifest.ID{Kind: manifest.ConfigMap, Namespace: "flux-system", Name: "vars"}
	for change, want := range map[string]string{"-- vars/a.yaml --\n": "did not render", "-- vars/a.yaml --\n@cm other a: b": "removes from Git"} {
		before, after := modeltest.Snapshot(supplied), modeltest.Snapshot(supplied, change)
		modeltest.Named(before, "apps").References = []model.Reference{{ID: vars, Found: true}}
		modeltest.Named(after, "apps").References = []model.Reference{{ID: vars, Missing: true}}
		if p := Of(modeltest.Comparison(before, after)); !strings.Contains(p.Obstacles[0].Reason, want) || p.IsCompared(p.Obstacles[0].Unit) {
			t.Errorf("got %v, want %s", p.Obstacles, want)
		}
	}
}

func TestChanceIsMasked(t *testing.T) {
	const release = "-- apps/a.yaml --\n@hr web\n-- charts/echo/templates/a.yaml --\n@secret key a: first, b: fixed"
	comparison := modeltest.Comparison(nil, modeltest.Snapshot(release))
	web := comparison.Reached[0]
	web.After.Chart.Volatile = true
	comparison.Answers[Questions(comparison.Sides, web)[0]] = model.Answer{Reply: model.Renders, Objects: modeltest.Objects("@secret key a: second, b: fixed")}
	p := Of(comparison)
	if got := fmt.Sprint(p.Matches[0].After.Object["data"]); got != "map[a:(random) b:fixed]" || !p.Masked || !p.IsSelected(web.ID) {
		t.Error(got)
	}
}

func TestAUnitThatIsNotReachedStillOwnsItsObjects(t *testing.T) {
	side := modeltest.Snapshot("-- apps/a.yaml --\n@cm a b: c")
	owners := Of(model.Comparison{Sides: modeltest.Sides(side, side)}).Owners
	if got := owners[Place{ID: manifest.ID{Kind: manifest.ConfigMap, Namespace: "default", Name: "a"}}]; len(got) != 1 {
		t.Error(got)
	}
}
