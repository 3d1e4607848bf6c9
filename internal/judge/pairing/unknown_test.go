package pairing

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

func TestWhatStaysUnknownAlthoughBothSidesRender(t *testing.T) {
	refusing := func(message string) model.Answer {
		return model.Answer{Reply: model.Renders, Notes: []model.Note{{Kind: model.UpgradeUnchecked, Detail: message}}}
	}
	upgrade := model.Question{Unit: manifest.ID{Group: manifest.HelmGroup, Kind: manifest.HelmRelease, Namespace: "default", Name: "web"}, Upgrade: true}
	oldUpgrade := upgrade
	oldUpgrade.Baseline = true
	for name, c := range map[string]struct {
		was, is model.Inputs
		answers model.Answers
		want    string
	}{
		"an encrypted value changes": {
			was: model.Inputs{Marks: secret.Marks{Sealed: map[string]string{"token": "a"}}}, is: model.Inputs{Marks: secret.Marks{Sealed: map[string]string{"token": "b"}}},
			want: "skipped: an encrypted value",
		},
		"one directory for two versions": {
			was: model.Inputs{Mapped: []model.Mapped{{Source: "a", Dir: "d", Address: "v1"}}}, is: model.Inputs{Mapped: []model.Mapped{{Source: "b", Dir: "d", Address: "v2"}}},
			want: "skipped: its source b changes from v1 to v2",
		},
		"a directory for each": {
			was: model.Inputs{Mapped: []model.Mapped{{Source: "a", Dir: "d", Address: "v1"}}}, is: model.Inputs{Mapped: []model.Mapped{{Source: "b", Dir: "e", Address: "v2"}}},
		},
		"a refused upgrade":  {is: model.Inputs{Key: cache.KeyOf("new")}, answers: model.Answers{upgrade: {Reply: model.Refuses, Why: "no"}}, want: "failed: it installs"},
		"an unknown upgrade": {answers: model.Answers{upgrade: {Why: "offline"}}, want: "skipped: what an upgrade"},
		"a new refusal":      {answers: model.Answers{upgrade: refusing("b"), oldUpgrade: refusing("a")}, want: "skipped: its chart now refuses"},
		"an old refusal":     {answers: model.Answers{upgrade: refusing("a"), oldUpgrade: refusing("a")}},
	} {
		before, after := modeltest.Snapshot("-- apps/a.yaml --\n@hr web"), modeltest.Snapshot("-- apps/a.yaml --\n@hr web")
		modeltest.Named(before, "web").Inputs = c.was
		modeltest.Named(after, "web").Inputs = c.is
		comparison := modeltest.Comparison(before, after)
		comparison.Answers = c.answers
		got := ""
		for _, obstacle := range Of(comparison).Obstacles {
			got += obstacle.Outcome + ": " + obstacle.Reason
		}
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
