package sopsrecipient

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestAnalyzer(t *testing.T) {
	const decrypts = "-- clusters/prod/apps.yaml --\n@ks apps ./apps decryption: {provider: sops}\n"
	const rules = "-- .sops.yaml --\ncreation_rules: [{path_regex: staging/, age: age1staging}, {key_groups: [{age: [age1prod]}]}]\n"
	file := func(name, recipient string) string {
		return "-- apps/" + name + ".yaml --\n{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, sops: {mac: 'ENC[a]', age: [{recipient: " + recipient + "}]}}\n"
	}
	since := func(files string) func(*model.Snapshot, *check.Input) {
		return func(_ *model.Snapshot, input *check.Input) {
			input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(files)}}
		}
	}
	old := decrypts + file("a", "age1prod")
	checktest.Run(t, Analyzer(),
		checktest.Case{Name: "nothing to compare with", Files: old},
		checktest.Case{Name: "its rule's key", Files: rules + old},
		checktest.Case{Name: "another rule's key", Files: rules + old + file("b", "age1staging"), Want: []string{`apps/b.yaml:1 warning .*age1staging`}},
		checktest.Case{Name: "a rule that is out of date", Files: rules + decrypts + file("a", "age1new") + file("b", "age1new")},
		checktest.Case{Name: "an old slip vouches for nothing", Files: rules + old + file("b", "age1mine") + file("c", "age1mine"), Edit: since(rules + old + file("b", "age1mine")), Want: []string{`c.yaml`}},
		checktest.Case{Name: "the only file gets another key", Files: decrypts + file("a", "age1mine"), Edit: since(old), Want: []string{`a.yaml`}},
		checktest.Case{Name: "two new files do not vouch for each other", Files: old + file("b", "age1mine") + file("c", "age1mine"), Edit: since(old), Want: []string{`b.yaml`, `c.yaml`}},
	)
}
