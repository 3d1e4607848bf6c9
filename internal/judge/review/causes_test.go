package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestCausesAreTheLinesThatReachAnObject(t *testing.T) {
	const base = "-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substitute: {TAG: one}}\n" +
		"-- apps/a.yaml --\n@cm plain a: b\n@deploy web web:${TAG}\n-- apps/b.yaml --\n@cm other a: b\n"
	for change, want := range map[string]string{
		"-- apps/a.yaml --\n@cm plain a: c\n@deploy web web:${TAG}\n-- apps/b.yaml --\n@cm other a: d": "other apps/b.yaml true, plain apps/a.yaml true",
		"-- clusters/prod/apps.yaml --\n@ks apps ./apps postBuild: {substitute: {TAG: two}}":           "apps clusters/prod/apps.yaml true, web clusters/prod/apps.yaml true",
		"-- apps/b.yaml --": "other apps/b.yaml true",
		"-- clusters/prod/db.yaml --\n@ks db ./db\n-- db/a.yaml --\n@pvc data": "data clusters/prod/db.yaml true, db clusters/prod/db.yaml true",
	} {
		paired := pairing.Of(modeltest.Comparison(modeltest.Snapshot(base), modeltest.Snapshot(base, change)))
		var got []string
		for _, cause := range CausesOf(paired, diff.Compute(diff.Options{}, paired).Changes) {
			got = append(got, fmt.Sprint(cause.Object.Name, " ", cause.Lines[0].File, " ", cause.Certain))
		}
		if slices.Sort(got); strings.Join(got, ", ") != want {
			t.Errorf("%s\ngives %q", change, got)
		}
	}
}
