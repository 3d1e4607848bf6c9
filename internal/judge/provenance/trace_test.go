package provenance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

const repository = `
-- apps/kustomization.yaml --
resources: [all.yaml]
patches: [{path: merge.yaml}, {path: json.yaml, target: {name: web-.*}}]
configMapGenerator: [{name: conf, files: [a.conf]}, {name: conf-old, files: [key=b.conf]}]
-- apps/all.yaml --
@deploy web web:1
@deploy web-admin web:1
@hr echo
-- apps/merge.yaml --
@deploy web web:2
-- apps/json.yaml --
[]
-- apps/a.conf --
a
-- apps/b.conf --
b
-- apps/forgotten.yaml --
@cm forgotten a: b
-- clusters/prod/values.yaml --
@cm values a: b
@ks gone ./gone
-- charts/echo/templates/a.yaml --
@cm echo a: b`

func TestAFileIsCreditedOnlyToTheObjectsThatItNames(t *testing.T) {
	clusters := []*model.Snapshot{modeltest.Snapshot(repository)}
	for name, want := range map[string]string{
		"Deployment/web": "[apps/merge.yaml]", "deployment/web-admin": "[apps/json.yaml]",
		"ConfigMap/conf": "[apps/a.conf]", "ConfigMap/conf-old": "[apps/b.conf]", "ConfigMap/echo": "[]",
	} {
		kind, name, _ := strings.Cut(name, "/")
		if found := OfObject(clusters, manifest.ID{Kind: kind, Name: name}); len(found) != 1 || fmt.Sprint(found[0].Shaping) != want {
			t.Errorf("%s gives %v, want %s", name, found, want)
		}
	}
}

func TestWhatAFileFeeds(t *testing.T) {
	snapshot := modeltest.Snapshot(repository)
	modeltest.Named(snapshot, "echo").References = []model.Reference{{ID: manifest.ID{Kind: "ConfigMap", Namespace: "default", Name: "values"}, Found: true}}
	for file, want := range map[string]string{
		"apps/merge.yaml": "apps:1 ", "apps/kustomization.yaml": "apps:5 echo:1 ", "clusters/prod/values.yaml": "flux-system:2 gone:0 echo:1 ", "apps/forgotten.yaml": "",
	} {
		got := ""
		for _, feed := range OfFile([]*model.Snapshot{snapshot}, file) {
			got += fmt.Sprintf("%s:%d ", feed.Unit.ID.Name, len(feed.Objects))
		}
		if got != want {
			t.Errorf("%s feeds %q, want %q", file, got, want)
		}
	}
	if why := WhyUnread([]*model.Snapshot{snapshot}, "apps/forgotten.yaml"); why != "apps/kustomization.yaml does not list it, though 1 Kustomization did not render" {
		t.Error(why)
	}
}
