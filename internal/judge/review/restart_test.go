package review

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

// wantEffects takes one file, in which each {{A|B}} is A before the change and B after it.
func wantEffects(t *testing.T, file, want string) {
	t.Helper()
	side := func(which string) string {
		return "-- apps/a.yaml --\n" + regexp.MustCompile(`\{\{([^|{]*)\|(.*?)\}\}`).ReplaceAllString(file, which)
	}
	table, _ := inventory.NewTable(nil)
	paired := pairing.Of(modeltest.Comparison(modeltest.Snapshot(side("$1")), modeltest.Snapshot(side("$2"))))
	var got []string
	effects := EffectsOf(paired, Settings{Table: table, StripAttrs: []string{"chart"}})
	for _, effect := range append(effects, EffectsOnCluster(diff.Compute(diff.Options{}, paired), paired.After)...) {
		got = append(got, fmt.Sprintf("%s: %s; %s%s; new=%t", effect.Type, effect.Reason, effect.Downtime, effect.Waits, effect.IsNew))
	}
	if !regexp.MustCompile("^" + want + "$").MatchString(strings.Join(got, "\n")) {
		t.Errorf("%s\ngives %q, want %q", file, got, want)
	}
}

func TestRollouts(t *testing.T) {
	const web, fine, down = "@deploy web web:1.{{0|1}} ", "restart: [^;]*; ; new=false", "restart: [^;]*; its maxUnavailable covers every replica; new=false"
	const scaler = "\n---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: default}, spec: {minReplicas: 4, scaleTargetRef: {name: web} } }"
	const mount = "template: {spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: data} }] } }\n@pvc data"
	set := func(fields string) string {
		return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {hostname: {{a|b}} } }, " + fields + "} }"
	}
	for _, c := range [][2]string{
		{web, fine},
		{web + "strategy: {type: Recreate}", ".*Recreate; new=false"},
		{web + "strategy: {type: {{RollingUpdate|Recreate}}, rollingUpdate: {} }", ".*Recreate; new=true"},
		{web + "replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 3} }", down},
		{web + "replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 99%} }", fine},
		{web + "strategy: {rollingUpdate: {maxSurge: 0} }", down},
		{web + "strategy: {rollingUpdate: {maxUnavailable: 1} }" + scaler, fine},
		{web + "replicas: 0", ""},
		{web + mount, ".*ReadWriteOnce claim data; new=false"},
		{set("replicas: 1"), ".*it has one replica; new=false"},
		{set("replicas: 2, updateStrategy: {rollingUpdate: {maxUnavailable: 2} }"), down},
		{set("replicas: 2, updateStrategy: {rollingUpdate: {partition: 2} }"), ""},
		{"@deploy web web:1 template: {metadata: {labels: {chart: {{a|b}} } } }", "restart: its pods carry a version.*"},
		{"@deploy web web:1 {{replicas: 12|}}" + scaler, "replicas: .* from 12 pods to 1 until its autoscaler acts.*"},
		{"@deploy web web:1 {{replicas: 1|}}", ""},
	} {
		wantEffects(t, c[0], c[1])
	}
}

func TestReloader(t *testing.T) {
	const restarts, stale = "restart: Reloader sees .*", "stale-config: .*"
	const auto, reads = `reloader.stakater.com/auto: "true"`, "env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a} } }]"
	cluster := func(own, ofPods, container string) string {
		return "@cm conf a: {{b|c}}\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default, annotations: {" + own + "} }, " +
			"spec: {template: {metadata: {annotations: {" + ofPods + "} }, spec: {volumes: [{name: v, configMap: {name: conf} }], containers: [{" + container + "}] } } } }"
	}
	const controller = "\n@deploy reloader a template: {spec: {containers: [{image: ghcr.io/stakater/reloader, args: [%s]}] } }"
	for _, c := range [][2]string{
		{cluster(auto, "", strings.Replace(reads, "key: a", "key: other", 1)), restarts},
		{cluster(`configmap.reloader.stakater.com/reload: "x, co.*"`, "", ""), restarts},
		{cluster(auto+", configmaps.exclude.reloader.stakater.com/reload: conf", "", reads), stale},
		{cluster("", auto+", configmaps.exclude.reloader.stakater.com/reload: conf", reads), restarts},
		{cluster(`reloader.stakater.com/search: "false"`, auto, reads), stale},
		{cluster(`reloader.stakater.com/auto: "1"`, "", "volumeMounts: [{name: v}]"), restarts},
		{cluster(auto, "", ""), ""},
		{cluster("", "", reads) + fmt.Sprintf(controller, "--auto-reload-all=true"), restarts},
		{cluster(`reloader.stakater.com/auto: "false"`, "", reads) + fmt.Sprintf(controller, "--auto-reload-all"), stale},
		{cluster(auto, "", reads) + fmt.Sprintf(controller, "--resources-to-ignore=configMaps"), stale},
	} {
		wantEffects(t, c[0], c[1])
	}
}

func TestOperatorsAndVersions(t *testing.T) {
	resource := func(kind, spec string) string {
		return "{apiVersion: example.com/v1, kind: " + kind + ", metadata: {name: a, namespace: default}, spec: {" + spec + " } }"
	}
	for _, c := range [][2]string{
		{resource("Store", "image: 'a:1.{{0|1}}'"), "restart: spec.image changes, so its operator .*"},
		{resource("ImageCatalog", "image: 'a:1.{{0|1}}'"), ""},
		{resource("Store", "storage: {size: {{2Gi|1024Mi}} }"), "storage: a volume shrinks from 2Gi to 1024Mi.*"},
		{resource("Store", "storage: {size: {{1Gi|2Gi}}, replicated: {size: {{3|2}} } }"), ""},
		{resource("Store", "storage: {storageClass: {{slow|fast}} }"), "storage: a volume changes class from slow to fast.*"},
		{resource("Store", "storage: {size: 1Gi{{|, pvcTemplate: {storageClassName: fast} }} }"), "storage: a volume changes class from the default to fast.*"},
		{resource("Store", "a: 1{{|, walStorage: {size: 1Gi, storageClass: fast} }}"), ""},
		{resource("Store", "a: 1, storage: {size: 1Gi{{|, resizeInUse: true}} }, resources: {limits: {memory: {{2Gi|1Gi}} } }"), ""},
		{resource("ImageCatalog", "image: 'a:{{1.9|2.0}}'"), "major-step: image a 1.9 -> 2.0.*"},
		{resource("ImageCatalog", "image: 'a:{{1.10.0|1.9.0-alpine}}'"), "downgrade: .*"},
		{resource("ImageCatalog", "image: 'a:{{2025.12.1|2026.1.0}}'"), ""},
		{resource("ImageCatalog", "image: 'a:{{9876543-main|1234567-main}}'"), ""},
	} {
		wantEffects(t, c[0], c[1])
	}
}

func TestVolumeThatGoes(t *testing.T) {
	block := map[string]any{"volumeClaimTemplate": map[string]any{"storageClassName": "fast", "requests": []any{map[string]any{"storage": "50Gi"}}}}
	if got := harmToBlock(diff.Field{Path: "storage", Before: block}); !strings.Contains(got, "50Gi") {
		t.Errorf("a lost claim gives %q", got)
	}
	if got := harmToBlock(diff.Field{Path: "cache", Before: map[string]any{"size": "1Gi"}}); got != "" {
		t.Errorf("a lost cache gives %q", got)
	}
}
