package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestRunMergesSilencesAndCounts(t *testing.T) {
	const files = "-- apps/a.yaml --\n@cm a b: c\n-- apps/old/b.yaml --\n@cm b b: c\n-- clusters/prod/more.yaml --\n@ks gone ./gone"
	prod, staging := modeltest.Snapshot(files), modeltest.Snapshot(files)
	staging.Dir = "clusters/staging"
	everyConfigMap := check.Analyzer{Name: "any", Severity: check.Warning, Run: check.EachCluster(func(c check.Cluster) (found []check.Finding) {
		for u, object := range c.SelectedObjects() {
			if object.Kind() == manifest.ConfigMap {
				c.CountWithoutSchema(manifest.ID{Kind: "Widget"})
				found = append(found, c.Finding(u, c.PlaceOf(u, object, "data", "b"), "", "%s", object.ID()).As(check.Error))
			}
		}
		return found
	})}
	result := check.Run([]check.Analyzer{everyConfigMap}, check.Input{
		Snapshots: []*model.Snapshot{prod, staging}, Silences: []check.Silence{{Check: "any", Glob: "apps/old"}},
	})
	got := fmt.Sprintln(result.Errors, result.Silenced, result.WithoutSchema, result.Findings[0].Place(), result.Findings[0].Clusters, result.Units[0].Errors, result.Units[2].State)
	if want := "1 1 4 apps/a.yaml:4 [clusters/prod clusters/staging] 1 failed\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPlaces(t *testing.T) {
	snapshot := modeltest.Snapshot(`
-- apps/kustomization.yaml --
{resources: [a.yaml], patches: [{path: merge.yaml}, {path: json.yaml}]}
-- apps/a.yaml --
@cm a own: c, patched: c
@hr web
-- apps/merge.yaml --
@cm a patched: d
-- apps/json.yaml --
# added
- {op: add, path: /data/added, value: e}
-- charts/echo/templates/a.yaml --
@cm web b: c`)
	apps, web := modeltest.Named(snapshot, "apps"), modeltest.Named(snapshot, "web")
	places := check.Analyzer{Run: check.EachCluster(func(c check.Cluster) []check.Finding {
		for want, got := range map[check.Place]check.Place{
			{"apps/a.yaml", 4}:                               c.PlaceOf(apps, apps.Objects[0], "data", "own"),
			{"apps/a.yaml", 8}:                               c.PlaceOf(apps, apps.Objects[0], "metadata", "name"),
			{"apps/merge.yaml", 4}:                           c.PlaceOf(apps, apps.Objects[0], "data", "patched"),
			{"apps/json.yaml", 2}:                            c.PlaceOf(apps, apps.Objects[0], "data", "added"),
			{"charts/echo/templates/a.yaml", 1}:              c.PlaceOf(web, web.Objects[0], "data"),
			{"apps/a.yaml", 11}:                              c.PlaceOf(web, model.Object{}),
			{"clusters/prod/flux-system/gotk-sync.yaml", 18}: c.PlaceOfUnit(c.Root, "spec"),
		} {
			if got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		for name, want := range map[string]string{"default/wbe": "rename it to web", "shop/web": "set namespace: default, where one of that name is", "default/other": ""} {
			missing := web.ID
			missing.Namespace, missing.Name, _ = strings.Cut(name, "/")
			if got := check.Suggestion(missing, c.Existing()); got != want {
				t.Errorf("%s gives %q", name, got)
			}
		}
		return nil
	})}
	check.Run([]check.Analyzer{places}, check.Input{Snapshots: []*model.Snapshot{snapshot}})
}
