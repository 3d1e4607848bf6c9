package walk_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
)

func TestWhatIfs(t *testing.T) {
	const fleet = `
-- clusters/prod/apps.yaml --
@ks apps ./apps
@ks db ./db postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}
@ks cache ./cache
@cm flux-system/vars NAME: old
-- apps/a.yaml --
@hr web values: {a: one}
-- db/a.yaml --
@pvc ${NAME}
-- cache/a.yaml --
@pvc cache`
	const change = `
-- clusters/prod/apps.yaml --
@ks apps ./apps
@ks db ./moved
@ks cache ./moved
-- apps/a.yaml --
@hr web values: {a: two}
-- charts/echo/Chart.yaml --
{name: echo, version: 2.0.0}
-- db/a.yaml --
@pvc new-${NAME}
-- cache/a.yaml --
-- moved/a.yaml --
@pvc moved`
	runner := walktest.NewRunner()
	files := walktest.Side(fleet, change)
	before := runner.Finish(t, walk.Start(runner.Root(t, walktest.Side(fleet))), walktest.Everything())
	after := runner.Finish(t, walk.Start(runner.Root(t, files)), walktest.Everything())
	id := func(name string) manifest.ID { return modeltest.Named(before.Snapshot(), name).ID }
	for name, c := range map[string]struct {
		whatIf *walk.WhatIf
		reply  model.Reply
		want   string
	}{
		"an upgrade":    {after.Trying(id("web"), reconcile.Trial{Mode: job.Mode{Upgrade: true}}), model.Renders, "a:two chart:2.0.0 mode:.*Upgrade:true"},
		"other values":  {after.Trying(id("web"), reconcile.Trial{Values: "a: three"}), model.Renders, "a:three"},
		"a refusal":     {after.Trying(id("web"), reconcile.Trial{Values: "fail: never"}), model.Refuses, "never"},
		"the old chart": {after.Trying(id("web"), before.TrialOf(id("web"))), model.Renders, "a:two chart:1.0.0"},
		"no such unit":  {after.Trying(manifest.ID{Name: "gone"}, reconcile.Trial{}), model.Unknown, ""},
	} {
		answers, err := walk.Walker{Runner: runner}.Answer(t.Context(), []*walk.WhatIf{nil, c.whatIf})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(model.Plain(answers[1].Objects), answers[1].Why); answers[1].Reply != c.reply || !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s: got %d, %s", name, answers[1].Reply, got)
		}
	}
	if got := before.ReferredTo([]manifest.ID{id("db")}); len(got) != 1 || got[0].Name != "vars" {
		t.Error(got)
	}
	if got := walktest.Describe(modeltest.Named(after.Snapshot(), "web")); !strings.Contains(got, "a:two chart:2.0.0]") {
		t.Errorf("a what-if changed the state: %s", got)
	}
}
