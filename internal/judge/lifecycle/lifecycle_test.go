package lifecycle

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

// risksOf gives a line for each risk, in the order of a report.
func risksOf(comparison model.Comparison) string {
	judge := NewJudge(pairing.Of(comparison))
	risks := append(judge.Reinstalls(), judge.Adoptions()...)
	for _, match := range judge.Matches {
		if risk, found := judge.Loss(match); found {
			risks = append(risks, risk)
		}
		if match.Before != nil && match.After != nil && reflect.DeepEqual(match.Before.Object, match.After.Object) {
			continue
		}
		if risk, found := judge.Surprise(match); found {
			risks = append(risks, risk)
		}
	}
	Sort(risks)
	var lines []string
	for _, risk := range risks {
		lines = append(lines, fmt.Sprintf("%s %s: %s", risk.Type, risk.Object.Name, risk.Reason))
	}
	return strings.Join(lines, "\n")
}

func wantRisks(t *testing.T, name string, comparison model.Comparison, want string) {
	t.Helper()
	if got := risksOf(comparison); !regexp.MustCompile("^" + want + "$").MatchString(got) {
		t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ name, before, change, want string }{
		{
			"pruned",
			`
-- apps/a.yaml --
@pvc data
`,
			`
-- apps/a.yaml --

`,
			`deleted data: pruned by .*`,
		},
		{
			"no pruning",
			`
-- apps/a.yaml --
@pvc data

-- clusters/prod/apps.yaml --
@ks apps ./apps prune: false
`,
			`
-- apps/a.yaml --

`,
			`orphaned data: .* does not prune`,
		},
		{
			"pruning starts",
			`
-- apps/a.yaml --
@pvc data

-- clusters/prod/apps.yaml --
@ks apps ./apps prune: false
`,
			`
-- apps/a.yaml --


-- clusters/prod/apps.yaml --
@ks apps ./apps
`,
			`at-risk data: .* starts to prune.*`,
		},
		{
			"protected, but its namespace goes",
			`
-- apps/a.yaml --
@pvc shop/data labels: {kustomize.toolkit.fluxcd.io/prune: disabled}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
`,
			`
-- apps/a.yaml --

`,
			`deleted shop: .* everything in it .*\ndeleted data: it goes with Namespace shop`,
		},
		{
			"protected, but its CRD goes",
			`
-- apps/a.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}}}
---
{apiVersion: x.io/v1, kind: W, metadata: {name: w, labels: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}}
`,
			`
-- apps/a.yaml --

`,
			`deleted ws.x.io: .*instances go too\ndeleted w: it goes with .*`,
		},
		{
			"a new owner",
			`
-- apps/a.yaml --
@pvc data
`,
			`
-- apps/a.yaml --


-- clusters/prod/a.yaml --
@pvc data
`,
			`at-risk data: it moves from .*`,
		},
		{
			"its owner is removed",
			`
-- apps/a.yaml --
@pvc data
`,
			`
-- clusters/prod/apps.yaml --

`,
			`deleted data: .* takes its objects with it\ndeleted apps: pruned .*`,
		},
		{
			"its owner is removed, and orphans it",
			`
-- apps/a.yaml --
@pvc data

-- clusters/prod/apps.yaml --
@ks apps ./apps deletionPolicy: Orphan
`,
			`
-- clusters/prod/apps.yaml --

`,
			`deleted apps: .*\norphaned data: .*deletionPolicy: Orphan`,
		},
		{
			"its owner is suspended",
			`
-- apps/a.yaml --
@pvc data

-- clusters/prod/apps.yaml --
@ks apps ./apps suspend: true
`,
			`
-- apps/a.yaml --
@cm a b: c
`,
			`not-applied a: .* is suspended\norphaned data: it stays while .*`,
		},
		{
			"the root leaves",
			`
-- apps/a.yaml --
@pvc data
`,
			`
-- clusters/prod/flux-system/gotk-sync.yaml --

`,
			`deleted flux-system: .*whole cluster.*(\n.*)+`,
		},
		{
			"an upgrade",
			`
-- apps/hr.yaml --
@hr web 

-- charts/echo/templates/a.yaml --
@pvc data
@pvc kept annotations: {helm.sh/resource-policy: keep}
@pvc hook annotations: {helm.sh/hook: pre-install}
`,
			`
-- charts/echo/templates/a.yaml --

`,
			`deleted data: removed by the upgrade .*\norphaned hook: .*\norphaned kept: .*`,
		},
		{
			"it becomes a hook",
			`
-- apps/hr.yaml --
@hr web 

-- charts/echo/templates/a.yaml --
@pvc data
`,
			`
-- charts/echo/templates/a.yaml --
@pvc data annotations: {helm.sh/hook: pre-install}
`,
			`at-risk data: removed by the upgrade .*`,
		},
		{
			"an uninstall",
			`
-- apps/hr.yaml --
@hr web 

-- charts/echo/templates/a.yaml --
@pvc data
`,
			`
-- apps/hr.yaml --

`,
			`deleted data: .* is uninstalled\ndeleted web: .*`,
		},
		{
			"a new release name",
			`
-- apps/hr.yaml --
@hr web 

-- charts/echo/templates/a.yaml --
@pvc data
`,
			`
-- apps/hr.yaml --
@hr web releaseName: other
`,
			`at-risk data: .* its release name changes`,
		},
		{
			"a new chart name",
			`
-- apps/hr.yaml --
@hr web 

-- charts/echo/templates/a.yaml --
@pvc data
`,
			`
-- apps/hr.yaml --
@hr web chart: {spec: {chart: ./charts/other}}
`,
			`deleted data: .* its chart name changes`,
		},
		{
			"created once",
			`
-- apps/a.yaml --
@pvc data labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}
`,
			`
-- apps/a.yaml --
@pvc data labels: {a: b, kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}
`,
			`not-applied data: .*never updates it`,
		},
		{
			"an immutable field",
			`
-- apps/a.yaml --
@deploy web web:1
`,
			`
-- apps/a.yaml --
@deploy web web:1 selector: {matchLabels: {app: b}}
`,
			`immutable web: spec.selector is immutable, so the apply fails`,
		},
		{
			"an immutable field under force",
			`
-- apps/a.yaml --
@deploy web web:1
-- clusters/prod/apps.yaml --
@ks apps ./apps force: true
`,
			`
-- apps/a.yaml --
@deploy web web:1 selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}
`,
			`at-risk web: .* force deletes .*`,
		},
		{
			"a unit that fails deletes nothing",
			`
-- apps/a.yaml --
@pvc data
`,
			`
-- clusters/prod/apps.yaml --
@ks apps ./gone
`,
			``,
		},
	} {
		wantRisks(t, c.name, modeltest.Comparison(modeltest.Snapshot(c.before), modeltest.Snapshot(c.before, c.change)), c.want)
	}
}

func TestAMixMayPrune(t *testing.T) {
	const claim = "-- apps/a.yaml --\n@pvc data\n@hr web"
	before := modeltest.Snapshot(claim)
	apps := modeltest.Named(before, "apps")
	keeps, loses := &model.Answer{Reply: model.Renders, Objects: apps.Objects}, &model.Answer{Reply: model.Renders}
	vars, files := []model.Part{{Kind: model.OtherObject, ID: manifest.ID{Kind: "ConfigMap", Name: "vars"}}}, []model.Part{{Kind: model.SourceFiles}}
	for name, c := range map[string]struct {
		mix          model.Mix
		want, advice string
	}{
		"one order is safe": {
			model.Mix{Old: vars, New: files, Manifest: apps.Manifest, Reversed: keeps},
			"at-risk data: .* may run the old ConfigMap vars on the new files first, .*\nat-risk web: .*", "merge the change to ConfigMap vars first",
		},
		"none is": {model.Mix{Old: vars, New: files, Manifest: apps.Manifest, Reversed: loses}, "at-risk data: .*\nat-risk web: .*", "either order"},
		"a passing version": {
			model.Mix{New: []model.Part{{Kind: model.OwnSpec, IsPassing: true}}, Manifest: apps.Manifest},
			"at-risk data: .* may run a spec that its owner makes from a mix .*\nat-risk web: .*", "add the new form",
		},
		"a spec that does not prune": {model.Mix{Old: vars, New: files, Manifest: apps.Manifest.With(false, "spec", "prune")}, "", ""},
		"a mix that keeps all":       {model.Mix{Old: vars, New: files, Manifest: apps.Manifest, Objects: apps.Objects}, "", ""},
	} {
		comparison := modeltest.Comparison(before, modeltest.Snapshot(claim))
		comparison.Answers[Questions(comparison.Sides, comparison.Pair(apps.ID))[0]] = model.Answer{Reply: model.Renders, Mixes: []model.Mix{c.mix}}
		wantRisks(t, name, comparison, c.want)
		races := RacesOf(comparison.Sides)
		if races.MayRemove(modeltest.Named(before, "web")) != (c.want != "") {
			t.Errorf("%s: the release does not share its owner's race", name)
		}
		item := &pairing.Item{Place: pairing.Place{ID: apps.Objects[0].ID()}, Unit: apps}
		if advice := races.verdictOn(item).advice; !strings.Contains(advice, c.advice) {
			t.Errorf("%s: %s", name, advice)
		}
	}
}

func TestAnEditedChartWaitsForItsNextVersion(t *testing.T) {
	const release = "-- apps/a.yaml --\n@hr web\n-- charts/echo/templates/a.yaml --\n"
	for name, c := range map[string]struct{ files, onOldChart, want string }{
		"only the values land":  {"@cm a k: new\n@cm b k: new", "@cm a k: new\n@cm b k: old", "not-applied b: chart echo is edited .*"},
		"the values delete":     {"@cm a k: old\n@cm b k: old", "@cm a k: old", "at-risk b: .* runs its new values on the chart that Flux has.*"},
		"the edit would delete": {"@cm a k: old", "@cm a k: old\n@cm b k: old", "at-risk b: .* may wait for its chart's next version"},
		"both delete":           {"@cm a k: old", "@cm a k: old", "deleted b: removed by the upgrade .*"},
	} {
		before, after := modeltest.Snapshot(release+"@cm a k: old\n@cm b k: old"), modeltest.Snapshot(release+c.files)
		for i, side := range []*model.Snapshot{before, after} {
			modeltest.Named(side, "web").Chart = model.Chart{Name: "echo", Version: "1.0.0", InGit: true, Sum: cache.KeyOf("chart", i)}
		}
		comparison := modeltest.Comparison(before, after)
		questions := Questions(comparison.Sides, comparison.Pair(modeltest.Named(after, "web").ID))
		comparison.Answers[questions[1]] = model.Answer{Reply: model.Renders, Objects: modeltest.Objects(c.onOldChart)}
		wantRisks(t, name, comparison, c.want)
	}
}

func TestAReinstallIsSeenWithoutTheChart(t *testing.T) {
	comparison := modeltest.Comparison(modeltest.Snapshot("-- apps/a.yaml --\n@hr web"), modeltest.Snapshot("-- apps/a.yaml --\n@hr web storageNamespace: other"))
	if !MovesStorage(comparison.Reached[0]) {
		t.Error("the storage stays")
	}
	comparison.Reached = slices.DeleteFunc(comparison.Reached, model.Pair.IsRelease)
	wantRisks(t, "diff ks", comparison, "at-risk web: .* storage namespace changes")
}

func TestARemovedClusterPrunesNothing(t *testing.T) {
	wantRisks(t, "gone", modeltest.Comparison(modeltest.Snapshot(), nil), "(orphaned .*\n?)+")
}
