package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func onFlux(minor uint64, before, change string) model.Comparison {
	was, is := modeltest.Snapshot(before), modeltest.Snapshot(before, change)
	was.Flux = model.Flux{Minor: minor, Given: true}
	is.Flux = was.Flux
	return modeltest.Comparison(was, is)
}

func TestWhatBecomesOfTheCRDsDirectory(t *testing.T) {
	const hook = `
-- charts/echo/templates/hook.yaml --
{apiVersion: batch/v1, kind: Job, metadata: {name: crds, annotations: {helm.sh/hook: pre-upgrade}}, spec: {template: {spec: {serviceAccountName: a}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: a}, roleRef: {name: a}, subjects: [{name: a}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: stray}, rules: [{apiGroups: ["*"], resources: [customresourcedefinitions], verbs: [%s]}]}`
	files := func(spec, scope string) string {
		return "-- apps/hr.yaml --\n@hr web " + spec + "\n-- charts/echo/crds/a.yaml --\n" +
			"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.x.io}, spec: {group: x.io, names: {kind: W}, scope: " + scope + "}}"
	}
	const skipped, refused, replace = "not-applied ws.x.io: it comes from .*", "immutable ws.x.io: .*", "upgrade: {crds: CreateReplace}"
	for name, c := range map[string]struct {
		minor                     uint64
		was, is, more, risk, said string
	}{
		"Helm 3":                  {minor: 7, risk: skipped},
		"Helm 4":                  {minor: 8, said: "refused if it is upgraded at all"},
		"a server-side upgrade":   {minor: 8, was: "upgrade: {serverSideApply: enabled}", is: "upgrade: {serverSideApply: enabled}", risk: refused},
		"a client-side one":       {minor: 8, is: "upgrade: {serverSideApply: disabled}", risk: skipped},
		"CreateReplace":           {minor: 7, was: replace, is: replace, risk: refused},
		"a new CreateReplace":     {minor: 7, is: replace, risk: refused, said: "also applies what earlier upgrades skipped"},
		"a reinstall":             {minor: 7, was: replace, is: replace + ", storageNamespace: b", risk: skipped},
		"a hook that may write":   {minor: 7, more: fmt.Sprintf(hook, "patch"), said: "left to its hook Job crds"},
		"a hook that only reads":  {minor: 7, more: fmt.Sprintf(hook, "get"), risk: skipped},
		"a hook that is disabled": {minor: 7, is: "upgrade: {disableHooks: true}", more: fmt.Sprintf(hook, "patch"), risk: skipped},
	} {
		comparison := onFlux(c.minor, files(c.was, "Namespaced")+c.more, files(c.is, "Cluster"))
		wantRisks(t, name, comparison, c.risk)
		judge := NewJudge(pairing.Of(comparison))
		for _, match := range judge.Matches {
			judge.Surprise(match)
		}
		if said := strings.Join(append(judge.Caveats(), judge.Notices()...), "\n"); !strings.Contains(said, c.said) {
			t.Errorf("%s: it says %q", name, said)
		}
	}
}

func TestAKeptObjectMeetsItsNewRelease(t *testing.T) {
	const (
		release   = "-- apps/hr.yaml --\n@hr web "
		inChart   = "\n-- charts/echo/templates/a.yaml --\n"
		kept      = "@pvc data annotations: {helm.sh/resource-policy: keep}"
		protected = "\n-- apps/a.yaml --\n@pvc data annotations: {kustomize.toolkit.fluxcd.io/prune: disabled%s}"
		marks     = ", meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: default}, labels: {app.kubernetes.io/managed-by: Helm"
		moved     = "\n-- apps/a.yaml --\n" + inChart + "@pvc data"
		wary      = "upgrade: {disableTakeOwnership: true}"
	)
	wider := inChart + "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, spec: {accessModes: [ReadWriteMany]}}"
	for name, c := range map[string]struct {
		minor                uint64
		before, change, want string
	}{
		"it is taken over":         {8, release + fmt.Sprintf(protected, ""), moved, ""},
		"it may not be":            {8, release + wary + fmt.Sprintf(protected, ""), moved, "refused data: it exists as Kustomization flux-system/apps applied it.*"},
		"nor before Flux 2.4":      {3, release + fmt.Sprintf(protected, ""), moved, "refused data: .*"},
		"it has Helm's marks":      {8, release + wary + fmt.Sprintf(protected, marks), moved, ""},
		"a release has a new name": {8, release + inChart + kept, release + "releaseName: b, install: {disableTakeOwnership: true}", "refused data: .* the release default/web.*"},
		"or only a new storage":    {8, release + inChart + kept, release + "storageNamespace: b, install: {disableTakeOwnership: true}", ""},
		"its update is refused":    {8, release + inChart + kept, release + "storageNamespace: b" + wider, "immutable data: .*"},
		"unless it is made afresh": {8, release + inChart + "@pvc data", release + "storageNamespace: b" + wider, "at-risk data: .*installed again.*"},
	} {
		wantRisks(t, name, onFlux(c.minor, c.before, c.change), c.want)
	}
}
