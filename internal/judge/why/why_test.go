package why

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestExplain(t *testing.T) {
	files := modeltest.Files()
	files["clusters/prod/apps.yaml"] = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute:
      ZONE: west
      IDLE: west
`
	files["apps/a.yaml"] = `apiVersion: v1
kind: ConfigMap
metadata: {name: web, namespace: default}
data:
  host: web.${ZONE}
  plain: west
immutable: true
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: default}
stringData: {password: walnut}
`
	explain := func(kind, name, field string) (string, error) {
		subject := Find(modeltest.SnapshotOf(files), manifest.ID{Kind: kind, Name: name})[0]
		answer, err := Explain(subject, field, func(trials []Edits) (objects []manifest.Object, _ error) {
			for _, edits := range trials {
				edited := maps.Clone(files)
				for file, data := range edits {
					edited[file] = string(data)
				}
				objects = append(objects, subject.CounterpartIn(modeltest.SnapshotOf(edited).Unit(subject.Unit.ID).Objects))
			}
			return objects, nil
		}, nil)
		text := ""
		for _, f := range answer.Fields {
			text += fmt.Sprint(f.Path, "=", f.Value)
			for _, w := range f.Writers {
				text += fmt.Sprintf(" %s:%d %s", w.File, w.Line, w.Value)
			}
			text += ";"
		}
		return text, err
	}
	for _, c := range [][4]string{
		// A variable with the same text is no writer.
		{"configmap", "web", "data.host", "data.host=web.west apps/a.yaml:5 web.${ZONE} clusters/prod/apps.yaml:9 west;"},
		{"ConfigMap", "web", "data", "data.host=web.west apps/a.yaml:5 web.${ZONE} clusters/prod/apps.yaml:9 west;data.plain=west apps/a.yaml:6 west;"},
		{"ConfigMap", "web", "immutable", "immutable=true apps/a.yaml:7 true;"},
		{"Secret", "login", "stringData", "stringData.password=(hidden) apps/a.yaml:12 (hidden);"},
	} {
		if got, err := explain(c[0], c[1], c[2]); got != c[3] || err != nil {
			t.Errorf("%s: got %s, %v", c[2], got, err)
		}
	}
	if _, err := explain("ConfigMap", "web", "data.hots"); err == nil || !strings.Contains(err.Error(), "data.host") {
		t.Errorf("no suggestion in %v", err)
	}
}
