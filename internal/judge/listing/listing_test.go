package listing

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func cluster() []*model.Snapshot {
	return []*model.Snapshot{modeltest.Snapshot(`
-- clusters/prod/apps.yaml --
@ks apps ./apps dependsOn: [{name: far}], postBuild: {substitute: {TAG: '2'}}
@ks far ./far sourceRef: {name: vendor}
@GitRepository vendor url: 'https://me:walnut@git.example.invalid/vendor', ref: {tag: v1}
-- apps/a.yaml --
@deploy shop shop:${TAG}
@hr web suspend: true
-- apps/notes.txt --
Nothing reads this.
-- charts/echo/templates/a.yaml --
@deploy web web:1`)}
}

func TestTables(t *testing.T) {
	all, releases := model.Selection{}, model.Selection{Kind: manifest.HelmRelease}
	for name, c := range map[string]struct {
		table Table
		want  string
	}{
		"Kustomizations": {Kustomizations(cluster(), model.Selection{Name: "apps"}),
			"[[clusters/prod flux-system apps apps rendered 2 GitRepository/flux-system/flux-system flux-system/flux-system false [flux-system/far]]]"},
		"releases": {Releases(cluster(), all),
			"[[clusters/prod default web ./charts/echo  GitRepository/flux-system/flux-system web flux-system/apps true []]]"},
		"sources, without logins": {Sources(cluster(), model.Selection{Name: "vendor"}),
			"[[clusters/prod flux-system GitRepository vendor https://git.example.invalid/vendor v1 false]]"},
		"images": {Images(cluster(), all), "[[clusters/prod shop:2 [Deployment/default/shop]] [clusters/prod web:1 [Deployment/default/web]]]"},
		"clusters, with the images of releases": {WithImages(Clusters(cluster(), all), cluster(), releases),
			"[[clusters/prod  3 1 [web:1] clusters/prod flux-system/flux-system GitRepository/flux-system/flux-system]]"},
	} {
		if got := fmt.Sprint(c.table.Rows); got != c.want || len(c.table.Columns) != len(c.table.Rows[0]) {
			t.Errorf("%s: got %s under %v", name, got, c.table.Columns)
		}
	}
}

func TestVariablesNameTheirLines(t *testing.T) {
	rows := Variables(cluster(), model.Selection{Name: "apps"}).Rows
	if len(rows) != 1 || !strings.HasPrefix(fmt.Sprint(rows[0]), "[TAG 2 clusters/prod/apps.yaml:") {
		t.Error(rows)
	}
}

func outline(n *Node) string {
	var children []string
	for _, child := range n.Children {
		children = append(children, outline(child))
	}
	if len(children) == 0 {
		return n.Label
	}
	return n.Label + " {" + strings.Join(children, ", ") + "}"
}

func TestATreeKeepsWhatLiesAboveAndBelowTheSelection(t *testing.T) {
	const want = "clusters/prod {Kustomization/flux-system/flux-system {Kustomization/flux-system/apps " +
		"{HelmRelease/default/web (suspended) {Deployment/default/web}, Deployment/default/shop}}}"
	if got := outline(Trees(cluster(), model.Selection{Name: "apps"}, true)[0]); got != want {
		t.Error(got)
	}
}

func TestTraces(t *testing.T) {
	for want, got := range map[string][]string{
		`^clusters/prod: read by Kustomization flux-system/apps\n  Deployment default/shop`: TraceFile(cluster(), "apps/a.yaml"),
		`^nothing reads apps/notes.txt: `: TraceFile(cluster(), "apps/notes.txt"),
		`(?s)from +charts/echo/templates/a.yaml.*applied by  HelmRelease default/web \(apps/a.yaml\)`: TraceObject(cluster(), manifest.ID{Kind: "Deployment", Name: "web"}),
		`^Kustomization flux-system/far: .*vendor`:                                                    RemarksOn(cluster(), model.Selection{}).Skipped,
	} {
		if !regexp.MustCompile(want).MatchString(strings.Join(got, "\n")) {
			t.Errorf("want %s in %q", want, got)
		}
	}
}
