// Package gate is the one judge of whether a change may merge.
// The first line of a review, its JSON and the exit statuses of review and diff all read its verdict.
package gate

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
)

// The names that --fail-on takes, beside the types of effects.
const (
	Delete   = "delete"
	Rejected = "rejected"
)

// DiffNames are the gates that need no more than a diff.
func DiffNames() []string { return []string{Delete, Rejected} }

// Names are all the gates.
func Names() []string {
	return append(DiffNames(), review.EffectTypes()...)
}

// Policy is what the user wants a run to fail on. Its JSON field names are a public interface.
type Policy struct {
	FailOn   []string `json:"failOn"`
	Strict   bool     `json:"strict"`
	ExitCode bool     `json:"exitCode"`
}

// IsGate reports whether the user relies on the exit status, so that nothing may pass unseen.
func (p Policy) IsGate() bool { return len(p.FailOn) > 0 || p.Strict || p.ExitCode }

// And fails on whatever either policy fails on.
func (p Policy) And(other Policy) Policy {
	failOn := append([]string{}, slices.Concat(p.FailOn, other.FailOn)...)
	slices.Sort(failOn)
	return Policy{FailOn: slices.Compact(failOn), Strict: p.Strict || other.Strict, ExitCode: p.ExitCode || other.ExitCode}
}

// Level is how much a change needs a person.
type Level string

// The levels, from the least.
const (
	Unchanged Level = "unchanged"
	Clear     Level = "clear"
	Look      Level = "look"
	Block     Level = "block"
)

func higher(a, b Level) Level {
	order := []Level{Unchanged, Clear, Look, Block}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// The exit statuses.
const (
	Passes     = 0
	Fails      = 1
	Incomplete = 2
)

// Verdict is the answer to "can I merge this?". Its JSON field names are a public interface.
type Verdict struct {
	Level   Level    `json:"level"`
	Status  int      `json:"status"`
	Reasons []Reason `json:"reasons"`
	// Reached counts the clusters in which anything changes, out of all that were compared.
	Reached  int `json:"clustersReached"`
	Compared int `json:"clustersCompared"`
}

// Review is a result with its verdict, and the policy that gave it.
type Review struct {
	review.Result
	Gates   Policy  `json:"gates"`
	Verdict Verdict `json:"verdict"`
}

// OfReview judges a review. An error, a refusal or a wrong baseline fails it under any policy.
func OfReview(result review.Result, policy Policy) Review {
	rules := rules{Policy: policy, isReview: true}
	return Review{Result: result, Gates: policy.And(Policy{}), Verdict: rules.verdictOn(result)}
}

// OfDiff judges a diff by the same rules. It fails only on what the policy names, or on a unit that does not render.
func OfDiff(result diff.Result, policy Policy) Verdict {
	return rules{Policy: policy}.verdictOn(review.Result{Diff: result})
}

func (r rules) verdictOn(result review.Result) Verdict {
	verdict := Verdict{Level: Unchanged, Reasons: r.reasons(result), Compared: len(result.Diff.Clusters)}
	verdict.Reached = len(lists.Filter(result.Diff.Clusters, diff.Cluster.IsReached))
	for _, reason := range verdict.Reasons {
		verdict.Level = higher(verdict.Level, reason.Level)
		verdict.Status = max(verdict.Status, reason.Status)
	}
	switch {
	case result.Test.Errors > 0: // it also explains the units that it keeps from being compared
		verdict.Status = Fails
	case r.ExitCode && result.Diff.Differs():
		verdict.Status = max(verdict.Status, Fails)
	}
	return verdict
}
