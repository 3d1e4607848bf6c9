package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func compute(before, after string, options Options) Cluster {
	const file = "-- apps/a.yaml --\n"
	return Compute(options, pairing.Of(modeltest.Comparison(modeltest.Snapshot(file+before), modeltest.Snapshot(file+after))))
}

func TestChanges(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {scope: %s}}"
	const service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80%s}]}}"
	options := Options{StripAttrs: []string{"chart"}, BriefSecrets: true, BriefCRDs: true}
	for _, c := range [][3]string{ // before, after, the changes and notices
		{"@cm a k: old", "@cm a k: new", "changed a [{data.k old new}] "},
		{"@cm a k: v", "@cm b k: v", "removed a [] deletedadded b [] "},
		{"@deploy a i:1 l: [{name: p}, {name: q}]", "@deploy a i:1 l: [{name: q, v: 1}]", "changed a [{spec.l[q].v <nil> 1} {spec.l[p] map[name:p] <nil>}] "},
		{"@secret a k: old", "@secret a k: new", "changed a [{data.k (hidden, old value) (hidden, new value)}] changed: data.k"},
		{"", "@secret a k: new", "added a [] added: data.k"},
		{fmt.Sprintf(crd, "Cluster"), fmt.Sprintf(crd, "Namespaced"), "changed ws.x.io [] changed in its settings or its validation"},
		{fmt.Sprintf(service, ""), fmt.Sprintf(service, ", protocol: TCP"), ""},
		{"@pvc a labels: {chart: one}", "@pvc a labels: {chart: two}", "changes to chart are hidden by --strip-attrs"},
	} {
		cluster, got := compute(c[0], c[1], options), ""
		for _, change := range cluster.Changes {
			got += fmt.Sprintf("%s %s %v %s%s", change.Action, change.Object.Name, change.Fields, change.Brief, change.Verdict)
		}
		if got += strings.Join(cluster.Notices, ""); got != c[2] {
			t.Errorf("%s to %s:\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNoFilterHidesADeletionFromTheGate(t *testing.T) {
	cluster := compute("@pvc a", "", Options{Filter: model.Filter{SkipKinds: []string{"persistentvolumeclaim"}}})
	if !cluster.Deletes || cluster.HasChanges() || len(cluster.HiddenRisks) != 1 || len(cluster.NotCompared) > 0 || cluster.Summary != (Summary{Hidden: 1}) {
		t.Errorf("got %+v", cluster)
	}
}

func TestVersions(t *testing.T) {
	before := modeltest.Snapshot("-- apps/a.yaml --\n@deploy a web:1\n@deploy b old\n@hr web")
	after := modeltest.Snapshot("-- apps/a.yaml --\n@deploy a web:2\n@deploy b new:1\n@hr web")
	modeltest.Named(after, "web").Chart.Version = "2.0.0"
	cluster := Compute(Options{}, pairing.Of(modeltest.Comparison(before, after)))
	want := "[{echo 1.0.0 2.0.0 HelmRelease default/web}] [{web 1 2 Deployment default/a} {new  1 Deployment default/b} {old latest  Deployment default/b}] [web:2 new:1]"
	if got := fmt.Sprint(cluster.Charts, cluster.Images, cluster.GainedImages); got != want {
		t.Error(got)
	}
}
