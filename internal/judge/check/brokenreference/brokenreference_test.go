package brokenreference

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	checktest.Run(t, Analyzer(),
		checktest.Case{
			Name: "a lone reference needs evidence",
			Files: `
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
`,
		},
		checktest.Case{
			Name: "the same name elsewhere",
			Files: `
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
@pvc other/data
`,
			Want: []string{`warning .*in the namespace other`},
		},
		checktest.Case{
			Name: "a missing key, unless it is optional",
			Files: `
-- apps/a.yaml --
@cm conf a: b
@deploy web web:1 template: {spec: {volumes: [{name: a, configMap: {name: conf, items: [{key: c}]}}, {name: b, configMap: {name: conf, optional: true, items: [{key: d}]}}]}}
`,
			Want: []string{`has no key c; use one that it has: a`},
		},
		checktest.Case{
			Name: "a Secret that has its own user is no near miss",
			Files: `
-- apps/a.yaml --
@secret web-tls a: b
@deploy web web:1 template: {spec: {imagePullSecrets: [{name: web-tls}, {name: web-pull}]}}
`,
		},
		checktest.Case{
			Name: "an operator names what it makes after its resource",
			Files: `
-- apps/a.yaml --
@secret db a: b
---
{apiVersion: example.com/v1, kind: Base, metadata: {name: db, namespace: default}}
@deploy web web:1 template: {spec: {imagePullSecrets: [{name: db-login}]}}
`,
		},
		checktest.Case{
			Name: "a selector and a named port",
			Files: `
-- apps/a.yaml --
@deploy web web:1
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {selector: {app: b}, ports: [{port: 80, targetPort: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: other, namespace: default}, spec: {selector: {app: a}, ports: [{port: 80, targetPort: http}]}}
`,
			Want: []string{`selects no pod; the pods of Deployment default/web have app: a`, `targets the port http`},
		},
		checktest.Case{
			Name: "a route's port",
			Files: `
-- apps/a.yaml --
@deploy web web:1
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {selector: {app: a}, ports: [{port: 80, targetPort: 80}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, namespace: default}, spec: {rules: [{backendRefs: [{name: web, port: 8080}]}]}}
`,
			Want: []string{`has no port 8080`},
		},
		checktest.Case{
			Name: "a mount with no volume",
			Files: `
-- apps/a.yaml --
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, volumeMounts: [{name: data}]}]}}}}
`,
			Want: []string{`warning .*mounts the volume data`},
		},
		checktest.Case{
			Name: "a change removes what is used",
			Files: `
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
`,
			Edit: func(_ *model.Snapshot, input *check.Input) {
				input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(`
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
@pvc data
`)}}
			},
			Want: []string{`error .*which this change removes`},
		},
		checktest.Case{
			Name: "a change adds a reference to nothing",
			Files: `
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
`,
			Edit: func(_ *model.Snapshot, input *check.Input) {
				input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(`
-- apps/a.yaml --
@cm a b: c
`)}}
			},
			Want: []string{`warning .*which nothing makes`},
		},
		checktest.Case{
			Name: "an old finding stays old when its file moves",
			Files: `
-- apps/moved.yaml --
@pvc other/data
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
`,
			Edit: func(_ *model.Snapshot, input *check.Input) {
				input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(`
-- apps/a.yaml --
@deploy web web:1 template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]}}
@pvc other/data
`)}}
			},
		},
	)
}
