package reconcile_test

import (
	"fmt"
	"reflect"
	"regexp"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const (
	sealed   = "ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]"
	vars     = "-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substituteFrom: [{kind: Secret, name: vars}]}\n-- apps/a.yaml --\n@cm a b: '${TOKEN}'\n"
	inRoot   = "-- clusters/prod/more.yaml --\n"
	inApps   = "-- apps/a.yaml --\n"
	asApps   = "-- clusters/prod/apps.yaml --\n"
	set      = "---\n{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: set, namespace: default}, spec: {%s, resources: [%s]}}\n"
	named    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '<< inputs.name >>', namespace: default}}"
	provider = "---\n{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSetInputProvider, metadata: {name: p, namespace: default, labels: {a: b}}, spec: {%s}}\n"
	splitter = "---\n{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g, namespace: flux-system}, " +
		"spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}], %s}}\n"
)

func encrypted(namespace, name, key string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {%s: '%s'}, sops: {mac: '%[4]s'}}\n", name, namespace, key, sealed)
}

func withDecoys(s *reconcile.Setting) { s.Decoys = true }

func mapping(name string, isExclusive bool) func(*reconcile.Setting) {
	return func(s *reconcile.Setting) {
		s.Side.Mappings = []source.Mapping{{Name: name, Dir: "/elsewhere", Tree: s.Side.Tree, Exclusive: isExclusive}}
	}
}

type unitCase struct {
	name, files, unit string
	edit              func(*reconcile.Setting)
	// want must match what walktest.Describe gives.
	want string
}

func TestKustomizations(t *testing.T) {
	check(t, []unitCase{
		{"labels and origins", asApps + "@ks apps ./apps commonMetadata: {labels: {team: a}}\n" + inApps + "@cm a b: c", "apps", nil,
			`from "apps/a.yaml": .*kustomize.toolkit.fluxcd.io/name:apps .*team:a`},
		{"a Secret's variable", vars + inRoot + "@secret flux-system/vars TOKEN: walnut", "apps", nil, `Secrets:\[walnut\] Tainted:true.*b:walnut`},
		{"its decoy", vars + inRoot + "@secret flux-system/vars TOKEN: walnut", "apps", withDecoys, `StandIns:\[dhsuba\].*b:dhsuba`},
		{"an encrypted one", vars + inRoot + encrypted("flux-system", "vars", "TOKEN"), "apps", nil, `TOKEN is encrypted.*Tainted:false Sealed:map\[placeholder-token:\w+\].*b:placeholder-token`},
		{"one that the user gives", vars + inRoot + encrypted("flux-system", "vars", "TOKEN"), "apps", func(s *reconcile.Setting) { s.Variables = map[string]string{"TOKEN": "mine"} }, `b:mine`},
		{"one outside Git", vars, "apps", nil, `Secret flux-system/vars is not in Git.*vars false true.*b:placeholder-token`},
		{"one that is assumed", vars, "apps", func(s *reconcile.Setting) { s.Assumed = model.Plain(modeltest.Objects("@secret /vars TOKEN: given")) }, `vars false false.*b:given`},
		{"a bad name", vars + inRoot + "@secret flux-system/vars bad-name: a", "apps", nil, `^failed: .*"bad-name" .* is not a valid variable name`},
		{"a bad kind", asApps + "@ks apps ./apps postBuild: {substituteFrom: [{kind: Pod, name: a}]}", "apps", nil, `^failed: clusters/prod/apps.yaml:\d+: .*ConfigMap or Secret, not "Pod"`},
		{"names collide", asApps + "@ks apps ./apps postBuild: {substitute: {A: one}}\n" + inApps + "@cm one a: b\n@cm ${A} a: b", "apps", nil, `^failed: apps/a.yaml: .*\$\{A\} becomes`},
		{"its own variables", vars + "-- apps/b.yaml --\n@secret flux-system/vars TOKEN: walnut", "apps", nil, `note: .*applies.*b:walnut`},
		{"a missing path", asApps + "@ks apps ./gone", "apps", nil, `^failed: .*gone`},
		{"one that is let pass", asApps + "@ks apps ./gone", "apps", func(s *reconcile.Setting) { s.SkipMissingPaths = true }, `^skipped: .*gone`},
		{"an unknown field", asApps + "@ks apps ./apps prun: true", "apps", nil, `note: .*prun.*prune`},
		{"a label that is no text", inApps + "@pvc a labels: {size: 1}", "apps", nil, `note: .*size`},
		{"a Secret that is not decrypted", inApps + encrypted("default", "s", "a"), "apps", nil, `note: .*Secret default/s`},
		{"units for another cluster", asApps + "@ks apps ./apps kubeConfig: {secretRef: {name: far}}\n" + inApps + "@hr web", "apps", nil, `note: .*another cluster`},
		{"a copy of a Secret", "-- apps/kustomization.yaml --\n{resources: [a.yaml], replacements: [{source: {kind: Secret, name: s}}]}\n" + inApps + "@secret s a: walnut\n@cm a b: 'x-walnut'",
			"apps", withDecoys, `Secrets:\[walnut\].*b:x-dhsuba`},
		{"a trace", inApps + "@cm a b: c", "apps", func(s *reconcile.Setting) { s.Trace = true }, `^rendered.*ConfigMap default/a`},
		{"no end", asApps + "@ks apps ./apps postBuild: {substitute: {UP: a}}\n" + inApps + "@ks x${UP} ./apps postBuild: {substitute: {UP: 'x${UP}'}}", "xxxxa", nil, `^failed: .*keeps emitting`},
		{"remote bases are off", "-- apps/kustomization.yaml --\nresources: ['https://git.example.invalid/a/b//c?ref=v1']", "apps",
			func(s *reconcile.Setting) { s.Flux.Gates[model.NoRemoteBases] = true }, `^failed: apps/kustomization.yaml: .*--no-remote-bases`},
	})
}

func TestSources(t *testing.T) {
	const other = asApps + "@ks apps ./apps sourceRef: {name: other}\n" + inApps + "@cm a b: c\n"
	of := func(kind string) string {
		return asApps + "@ks apps . sourceRef: {kind: " + kind + ", name: other}\n" + inApps + "@cm a b: c\n" + inRoot
	}
	check(t, []unitCase{
		{"none", other, "apps", nil, `^skipped: .*flux-system/other`},
		{"its supplier fails", other + inRoot + "@ks sources ./sources\n-- sources/kustomization.yaml --\nresources: [a.yaml, gone.yaml]\n-- sources/a.yaml --\n@GitRepository other url: 'https://a.invalid/b'",
			"apps", nil, `^skipped: .*did not render`},
		{"this repository again", other + inRoot + "@GitRepository other url: 'ssh://git@git.example.invalid/fleet.git', ref: {branch: main}", "apps", nil, `^rendered.*ConfigMap default/a`},
		{"another branch of it", other + inRoot + "@GitRepository other url: 'https://git.example.invalid/fleet', ref: {tag: v1}", "apps", nil, `^skipped: .*offline`},
		{"its ignore rules", other + inRoot + "@GitRepository other url: 'https://git.example.invalid/fleet', ref: {branch: main}, ignore: a.yaml", "apps", nil, `^rendered.*files: \[\]`},
		{"a short ref", other + inRoot + "@GitRepository other url: 'https://a.invalid/b', ref: {name: v1}", "apps", nil, `^failed: clusters/prod/more.yaml: .*refs/tags/v1`},
		{"it includes itself", other + inRoot + "@GitRepository other url: 'https://a.invalid/b', include: [{repository: {name: other}}]", "apps", nil, `^failed: .*includes itself`},
		{"its login", other + inRoot + "@GitRepository other url: 'https://a.invalid/b', secretRef: {name: login}", "apps", nil, `Secret flux-system/login false false`},
		{"a mapped one", other + inRoot + "@GitRepository other url: 'https://a.invalid/b', ref: {tag: v1}", "apps", mapping("other", false), `^rendered.*a.invalid/b at refs/tags/v1`},
		{"one that is not chosen", inApps + "@cm a b: c", "apps", mapping("other", true), `^skipped: .*--sources`},
		{"a bad kind", of("Pod"), "apps", nil, `^failed: .*spec.sourceRef must have the kind`},
		{"a registry", of("OCIRepository") + "@OCIRepository other url: 'oci://a.invalid/b'", "apps", nil, `^skipped: .*oci://a.invalid/b`},
		{"a bucket of a cloud", of("Bucket") + "@Bucket other provider: gcp", "apps", nil, `^skipped: .*Bucket flux-system/other`},
		{"a mapped bucket", of("Bucket") + "@Bucket other endpoint: a.invalid, bucketName: b", "apps", mapping("other", false), `https://a.invalid/b/`},
		{"a generated one", of("ExternalArtifact") + fmt.Sprintf(splitter, "artifacts: [{name: other, copy: [{from: '@repo/apps/**', to: '@artifact/'}]}]"), "apps", nil, `^rendered.*from "apps/a.yaml"`},
		{"a bad alias", of("ExternalArtifact") + fmt.Sprintf(splitter, "pathPattern: '@lost/{app}', artifacts: []"), "apps", nil, `^failed: clusters/prod/more.yaml: .*alias "lost"`},
	})
}

func TestReleases(t *testing.T) {
	const fromRepository = inApps + "@hr web chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}\n"
	const fromSecret = inApps + "@hr web valuesFrom: [{kind: Secret, name: values}]\n"
	check(t, []unitCase{
		{"a chart in Git", inApps + "@hr web values: {a: b}", "web", nil, `^rendered.*files: \[charts/echo/Chart.yaml\].*a:b chart:1.0.0`},
		{"a missing one", inApps + "@hr web chart: {spec: {chart: gone}}", "web", nil, `^failed: .*chart gone`},
		{"charts are off", inApps + "@hr web", "web", func(s *reconcile.Setting) { s.NoCharts = true }, `^skipped: --no-enable-helm`},
		{"an edited side", inApps + "@hr web", "web", func(s *reconcile.Setting) { s.Edited = true }, `Unvalidated:true`},
		{"a Secret's values", fromSecret + "@secret values values.yaml: 'a: walnut'", "web", nil, `Secrets:\[walnut\] Tainted:true.*a:walnut`},
		{"their decoys", fromSecret + "@secret values values.yaml: '{a: walnut, flag: true}'", "web", withDecoys, `a:dhsuba .*flag:true`},
		{"encrypted ones", fromSecret + encrypted("default", "values", "values.yaml"), "web", nil, `not readable.*Sealed:map\[values.yaml of Secret default/values:`},
		{"ones outside Git", fromSecret, "web", nil, `note: Secret default/values is not in Git`},
		{"a failure hides them", inApps + "@hr web valuesFrom: [{kind: Secret, name: values}]\n@secret values values.yaml: 'fail: walnut'", "web", nil, `^failed: [^\n]*\(hidden\)\n`},
		{"two charts", inApps + "@hr web chartRef: {kind: OCIRepository, name: a}, chart: {spec: {chart: a}}", "web", nil, `^failed: .*either spec.chart or spec.chartRef`},
		{"a HelmChart", inApps + "@hr web chartRef: {kind: HelmChart, name: c}\n@HelmChart default/c chart: charts/echo, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}",
			"web", nil, `^rendered.*chart:1.0.0`},
		{"a registry", inApps + "@hr web chartRef: {kind: OCIRepository, name: c}\n@OCIRepository default/c url: 'oci://a.invalid/b'", "web", nil, `^skipped: .*oci://a.invalid/b`},
		{"no repository", fromRepository, "web", nil, `^skipped: .*HelmRepository flux-system/charts`},
		{"a repository", fromRepository + "@HelmRepository charts url: 'https://a.invalid'", "web", nil, `^skipped: .*offline`},
		{"one without its type", fromRepository + "@HelmRepository charts url: 'oci://a.invalid'", "web", nil, `^failed: apps/a.yaml: .*type: oci`},
		{"a mapped one", inApps + "@hr web chart: {spec: {chart: charts/echo, version: 2.0.0, sourceRef: {kind: HelmRepository, name: charts}}}", "web", mapping("charts", false), `^rendered.*charts/echo 2.0.0`},
		{"an address from a stand-in", vars + fromRepository + "@HelmRepository charts url: 'https://${HOST}'", "web", nil, `^skipped: .*placeholder-host comes from a value`},
		{"a dependency's login is no reference", inApps + "@hr web\n@HelmRepository charts url: 'https://a.invalid', secretRef: {name: login}\n" +
			"-- charts/echo/Chart.yaml --\n{name: echo, version: 1.0.0, dependencies: [{name: db, repository: 'https://a.invalid'}]}", "web", nil,
			`^skipped: dependency db.*references: \[\{GitRepository flux-system/flux-system true false\}\]`},
	})
}

func TestResourceSets(t *testing.T) {
	static := fmt.Sprintf(provider, "type: Static, defaultValues: {name: given}")
	const copies = "{apiVersion: v1, kind: Secret, metadata: {name: copy, namespace: default, annotations: " +
		"{fluxcd.controlplane.io/copyFrom: default/s, fluxcd.controlplane.io/checksumFrom: Secret/default/s}}}"
	check(t, []unitCase{
		{"inputs", inApps + fmt.Sprintf(set, "inputs: [{name: one}]", named), "set", nil, `^rendered.*ConfigMap default/one`},
		{"a provider", inApps + fmt.Sprintf(set, "inputsFrom: [{name: p}]", named) + static, "set", nil, `ConfigMap default/given`},
		{"a selector", inApps + fmt.Sprintf(set, "inputsFrom: [{selector: {matchLabels: {a: b}}}]", named) + static, "set", nil, `ConfigMap default/given`},
		{"no provider", inApps + fmt.Sprintf(set, "inputsFrom: [{name: p}]", named), "set", nil, `^skipped: .*default/p`},
		{"no reference", inApps + fmt.Sprintf(set, "inputsFrom: [{}]", named), "set", nil, `^failed: apps/a.yaml:\d+: .*a name or a selector`},
		{"a copy and its checksum", inApps + fmt.Sprintf(set, "inputs: [{a: b}]", copies) + "@secret s a: walnut", "set", withDecoys, `Secrets:\[sha256:\w+\] Tainted:true.*a:walnut`},
	})
}

// check also holds that every unit of each cluster gives the same step again from its record alone.
func check(t *testing.T, cases []unitCase) {
	t.Helper()
	for _, c := range cases {
		runner := walktest.NewRunner()
		root := runner.Root(t, walktest.Side(c.files))
		if c.edit != nil {
			c.edit(&root.Setting)
		}
		state := runner.Finish(t, walk.Start(root), walktest.Everything())
		snapshot := state.Snapshot()
		if got := walktest.Describe(modeltest.Named(snapshot, c.unit)); !regexp.MustCompile("(?s)" + c.want).MatchString(got) {
			t.Errorf("%s: want %s in\n%s", c.name, c.want, got)
		}
		for _, u := range snapshot.Units {
			step := state.Step(u.ID)
			if again := reconcile.Unit(u.ID, &root.Setting, step.Record); !reflect.DeepEqual(again, step) {
				t.Errorf("%s: %s gives\n%+v\nfrom its record, and not\n%+v", c.name, u.ID, again, step)
			}
		}
	}
}

func TestAReleaseHasItsKeyBeforeItsChartIsFetched(t *testing.T) {
	keyOf := func(tag, interval string) cache.Key {
		runner := walktest.NewRunner()
		side := walktest.Side(inApps + "@hr web chartRef: {kind: OCIRepository, name: c}, interval: " + interval + "\n@OCIRepository default/c url: 'oci://a.invalid/b', ref: {tag: " + tag + "}")
		demand := walktest.Everything()
		demand.Render = nil
		u := modeltest.Named(runner.Finish(t, walk.Start(runner.Root(t, side)), demand).Snapshot(), "web")
		if u.State != model.Pending || !u.IsPlanned() {
			t.Errorf("it is %s, with the key %s", u.State, u.Key)
		}
		return u.Key
	}
	if keyOf("v1", "1h") != keyOf("v1", "2h") || keyOf("v1", "1h") == keyOf("v2", "1h") {
		t.Error("the key does not follow what decides the output")
	}
}
