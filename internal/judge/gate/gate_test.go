package gate

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func object() manifest.ID { return manifest.ID{Kind: "Job", Namespace: "shop", Name: "web"} }

// traits are the things that a change can do, each as an edit to a result.
func traits() map[string]func(*review.Result, *diff.Cluster) {
	risk := func(risk lifecycle.Risk) func(*review.Result, *diff.Cluster) {
		risk.Object = object()
		return func(_ *review.Result, c *diff.Cluster) { c.Risks = append(c.Risks, risk) }
	}
	unit := func(outcome string) func(*review.Result, *diff.Cluster) {
		return func(_ *review.Result, c *diff.Cluster) {
			c.NotCompared = append(c.NotCompared, pairing.Obstacle{Unit: object(), Outcome: outcome})
		}
	}
	effect := func(kind, downtime string) func(*review.Result, *diff.Cluster) {
		return func(r *review.Result, _ *diff.Cluster) {
			r.Effects = append(r.Effects, review.Effect{Type: kind, Object: object(), Downtime: downtime, IsNew: downtime == "Recreate"})
		}
	}
	return map[string]func(*review.Result, *diff.Cluster){
		"change":    func(_ *review.Result, c *diff.Cluster) { c.Changes = append(c.Changes, diff.Change{Object: object()}) },
		"ignored":   func(_ *review.Result, c *diff.Cluster) { c.Ignored = true },
		"caveat":    func(_ *review.Result, c *diff.Cluster) { c.Caveats = []string{"another branch"} },
		"unnamed":   func(_ *review.Result, c *diff.Cluster) { c.Deletes = true },
		"error":     func(r *review.Result, _ *diff.Cluster) { r.Test.Errors++ },
		"warning":   func(r *review.Result, _ *diff.Cluster) { r.Test.Warnings++ },
		"baseline":  func(r *review.Result, _ *diff.Cluster) { r.Diff.BaselineFault = "it is the change" },
		"missing":   func(r *review.Result, _ *diff.Cluster) { r.Clusters.Missing = []string{"staging"} },
		"deleted":   risk(lifecycle.Risk{Type: lifecycle.Deleted}),
		"volume":    risk(lifecycle.Risk{Type: lifecycle.AtRisk, Critical: true}),
		"orphaned":  risk(lifecycle.Risk{Type: lifecycle.Orphaned}),
		"immutable": risk(lifecycle.Risk{Type: lifecycle.Immutable}),
		"skipped":   unit(pairing.Skipped),
		"failed":    unit(pairing.Failed),
		"repaired":  unit(pairing.BaselineFailed),
		"restart":   effect(review.Restart, ""),
		"downtime":  effect(review.Restart, "Recreate"),
		"routine":   effect(review.Restart, "as ever"),
		"major":     effect(review.MajorStep, ""),
		"privilege": effect(review.Privilege, ""),
	}
}

func resultWith(t *testing.T, names []string, accepts ...string) review.Result {
	result := review.Result{Version: review.Version, Diff: diff.Result{Version: diff.Version, Clusters: []diff.Cluster{{Name: "prod"}}}}
	for _, name := range names {
		traits()[name](&result, &result.Diff.Clusters[0])
	}
	for _, text := range accepts {
		acceptance, err := ParseAcceptance(text)
		if err != nil {
			t.Fatal(err)
		}
		Accept(&result, []Acceptance{acceptance})
	}
	return result
}

func policyOf(words []string) Policy {
	failOn := lists.Filter(words, func(word string) bool { return slices.Contains(Names(), word) })
	return Policy{FailOn: failOn, Strict: slices.Contains(words, "strict"), ExitCode: slices.Contains(words, "exit-code")}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		traits, policy, accept string
		level                  Level
		review, diff           int
	}{
		{"", "delete strict exit-code", "", Unchanged, 0, 0},
		{"change restart", "delete rejected strict", "", Clear, 0, 0},
		{"change", "exit-code", "", Clear, 1, 1},
		{"ignored", "exit-code", "", Clear, 1, 1},
		{"restart", "restart", "", Block, 1, 0},
		{"downtime", "", "", Look, 0, 0},
		{"routine", "", "", Clear, 0, 0},
		{"major", "", "", Look, 0, 0},
		{"major", "major-step", "", Block, 1, 0},
		{"major", "major-step", "major-step=Job/web", Clear, 0, 0},
		{"downtime", "restart", "restart=Job/web", Clear, 0, 0},
		{"privilege", "privilege", "restart=*/*", Block, 1, 0},
		{"warning", "", "", Look, 0, 0},
		{"warning", "strict", "", Block, 1, 0},
		{"immutable", "", "", Block, 1, 0},
		{"immutable", "rejected", "", Block, 1, 1},
		{"immutable", "rejected", "rejected=Job/shop/web", Look, 0, 0},
		{"deleted", "", "", Look, 0, 0},
		{"deleted", "delete", "", Block, 1, 1},
		{"deleted", "delete", "delete=job/s*/{db,web}", Clear, 0, 0},
		{"deleted", "delete", "delete=Job/other/web", Block, 1, 1},
		{"deleted volume", "delete", "at-risk=Job/web", Block, 1, 1},
		{"volume", "delete", "delete=Job/web", Look, 0, 0},
		{"unnamed", "delete", "delete=*/*/*", Block, 1, 1},
		{"orphaned caveat", "delete", "", Look, 0, 0},
		{"skipped", "", "", Look, 0, 0},
		{"skipped", "delete", "delete=*/*/*", Look, 2, 2},
		{"skipped", "delete", "not-compared=Job/web", Look, 0, 0},
		{"failed", "", "not-compared=Job/web", Look, 2, 2},
		{"failed error", "", "", Block, 1, 2},
		{"skipped deleted", "delete", "", Block, 2, 2},
		{"repaired", "delete", "", Look, 0, 0},
		{"repaired", "exit-code", "", Look, 1, 1},
		{"baseline", "", "", Look, 2, 0},
		{"baseline", "delete", "", Look, 2, 2},
		{"missing", "", "", Look, 2, 0},
	} {
		result, policy := resultWith(t, strings.Fields(c.traits), strings.Fields(c.accept)...), policyOf(strings.Fields(c.policy))
		got, ofDiff := OfReview(result, policy).Verdict, OfDiff(result.Diff, policy)
		if got.Level != c.level || got.Status != c.review || ofDiff.Status != c.diff {
			t.Errorf("%+v: got %s with %d, and for a diff %d", c, got.Level, got.Status, ofDiff.Status)
		}
	}
}

func TestLevelStatusAndStoredResultAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(words []string, oneIn int) []string {
		return slices.DeleteFunc(words, func(string) bool { return random.IntN(oneIn) > 0 })
	}
	for range 2000 {
		names := some(slices.DeleteFunc(manifest.SortedKeys(traits()), func(name string) bool { return name == "missing" }), 8)
		policy := policyOf(some(append(Names(), "strict"), 3))
		judged := OfReview(resultWith(t, names), policy)
		verdict := judged.Verdict
		isGreen := verdict.Level == Unchanged || verdict.Level == Clear
		if verdict.Level == Block && verdict.Status == Passes || isGreen && verdict.Status != Passes {
			t.Fatalf("%v under %+v gives %+v", names, policy, verdict)
		}

		// What a blocked review offers lifts every reason that it is offered for.
		var offered []string
		for _, reason := range verdict.Reasons {
			offered = append(offered, reason.Accept...)
		}
		for _, reason := range OfReview(resultWith(t, names, offered...), policy).Verdict.Reasons {
			if len(reason.Accept) > 0 {
				t.Fatalf("%v under %+v still has %+v after %v", names, policy, reason, offered)
			}
		}

		if judged.Test.Errors+judged.Test.Warnings > 0 { // a merge counts those from the findings
			continue
		}
		stored, _ := json.Marshal(judged)
		parts, err := Decode(stored)
		if again := OfReview(Merge(parts, func(string) bool { return true })).Verdict; err != nil || !reflect.DeepEqual(again, verdict) {
			t.Fatalf("%v under %+v gives %+v, but once stored %+v (%v)", names, policy, verdict, again, err)
		}
	}
}

func TestAnOfferedValueIsPlainAndCoversItsObject(t *testing.T) {
	for _, name := range []string{"system:node", "a,b", "$(x) *", "{a}/[b]", `\é`} {
		id := manifest.ID{Kind: "ClusterRole", Name: name}
		value := valueFor(Delete, id)
		acceptance, err := ParseAcceptance(value)
		if err != nil || strings.ContainsAny(value, `,$(* {[\`) || !acceptance.covers(acceptable{types: []string{Delete}, id: id}) {
			t.Errorf("%s gives %s (%v)", name, value, err)
		}
	}
}

func TestBadAcceptances(t *testing.T) {
	for _, text := range []string{"", "delete", "delete=web", "delete=Job//web", "delete=a/b/c/d", "remove=Job/web", "*=Job/web", "delete=Job/[web"} {
		if _, err := ParseAcceptance(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}
