package review

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestEffects(t *testing.T) {
	const reader = `@deploy web web:1 template: {spec: {containers: [{name: app, env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a}}}]}]}`
	const reloaded = reader + `, metadata: {annotations: {reloader.stakater.com/auto: "true"}}`
	role := func(verbs string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: a}, rules: [{apiGroups: [''], resources: [secrets], verbs: [" + verbs + "]}]}"
	}
	service := func(kind string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: s, namespace: a}, spec: {type: " + kind + ", ports: [{port: 80}]}}"
	}
	for _, c := range []struct{ before, after, want string }{
		{"@deploy web web:1", "@deploy web web:2", "restart containers[app].image changes"},
		{"@deploy web web:1", "@deploy web web:1 replicas: 3, template: {spec: {dnsPolicy: ClusterFirst}}", ""},
		{"@deploy web web:1 strategy: {type: Recreate}", "@deploy web web:2 strategy: {type: Recreate}", "restart containers[app].image changesits strategy is Recreate"},
		{"@cm conf a: b\n" + reader + "}", "@cm conf a: c\n" + reader + "}", "stale-config its environment comes from ConfigMap default/conf, which changes, and nothing restarts it"},
		{"@cm conf a: b\n" + reader + "}", "@cm conf a: b, unread: c\n" + reader + "}", ""},
		{"@cm conf a: b\n" + reloaded + "}", "@cm conf a: c\n" + reloaded + "}", "restart Reloader sees ConfigMap default/conf change"},
		{role("get"), role("get, list"), "privilege it gains list on secrets"},
		{role("'*'"), role("get"), ""},
		{service("ClusterIP"), service("LoadBalancer"), "privilege it gains port 80 as a LoadBalancer"},
		{service("NodePort"), service("ClusterIP"), ""},
		{"@cm a b: c", "@cm a b: c\n@deploy web web:1 template: {spec: {hostPID: true}}", "privilege it gains hostPID"},
		{"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: a}}", "@cm a b: c", "privilege it is removed"},
	} {
		const file = "-- apps/a.yaml --\n"
		table, _ := inventory.NewTable(nil)
		got := ""
		for _, effect := range EffectsOf(pairing.Of(modeltest.Comparison(modeltest.Snapshot(file+c.before), modeltest.Snapshot(file+c.after))), Settings{Table: table}) {
			got += effect.Type + " " + effect.Reason + effect.Downtime
		}
		if got != c.want {
			t.Errorf("%s gives %q, want %q", c.after, got, c.want)
		}
	}
}
