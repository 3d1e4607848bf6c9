package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Trailer is the key under which a commit's message may give an acceptance.
const Trailer = "Flux-Accept"

// Acceptance says that one risk or effect is meant. Its kind, namespace and name are globs.
type Acceptance struct {
	// Text is the value as it was written.
	Text string

	what, kind, namespace, name string
}

// AcceptTypes are the gates, the types of risks as the JSON has them, and a unit that was skipped.
func AcceptTypes() []string {
	return append(Names(), lifecycle.Deleted, lifecycle.AtRisk, lifecycle.Orphaned, lifecycle.Immutable, lifecycle.Refused, lifecycle.NotApplied, NotCompared)
}

// ParseAcceptance reads TYPE=KIND/[NAMESPACE/]NAME.
func ParseAcceptance(text string) (Acceptance, error) {
	what, object, _ := strings.Cut(strings.TrimSpace(text), "=")
	steps := strings.Split(object, "/")
	switch {
	case len(steps) < 2 || len(steps) > 3 || slices.Contains(steps, ""):
		return Acceptance{}, fmt.Errorf("%q is not of the form TYPE=KIND/[NAMESPACE/]NAME, such as delete=PersistentVolumeClaim/shop/orders", text)
	case !slices.Contains(AcceptTypes(), what):
		return Acceptance{}, fmt.Errorf("the type in %q is not one of %s", text, strings.Join(AcceptTypes(), ", "))
	case slices.ContainsFunc(steps, func(step string) bool { return !doublestar.ValidatePattern(step) }):
		return Acceptance{}, fmt.Errorf("%q is not a valid glob", text)
	}
	a := Acceptance{Text: text, what: what, kind: strings.ToLower(steps[0]), name: steps[len(steps)-1]}
	if len(steps) == 3 {
		a.namespace = steps[1]
	}
	return a, nil
}

// valueFor is the value that accepts one object. A character that a glob, a list or a shell would read becomes "?".
func valueFor(what string, id manifest.ID) string {
	steps := []string{id.Kind, id.Namespace, id.Name}
	if id.Namespace == "" {
		steps = []string{id.Kind, id.Name}
	}
	for i, step := range steps {
		steps[i] = special().ReplaceAllString(step, "?")
	}
	return what + "=" + strings.Join(steps, "/")
}

// It is compiled on first use, to keep start-up short.
var special = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w.:-]`) })

// acceptable is a risk, an effect or a skipped unit, with the types that name it.
type acceptable struct {
	types    []string
	id       manifest.ID
	accepted *bool
}

// Accept marks, in place, what the acceptances cover. It returns those that cover nothing.
func Accept(result *review.Result, acceptances []Acceptance) (unused []Acceptance) {
	all := acceptables(result)
	for _, a := range acceptances {
		covered := a.among(all)
		for _, it := range covered {
			*it.accepted = true
		}
		if len(covered) == 0 {
			unused = append(unused, a)
		}
	}
	return unused
}

func acceptables(result *review.Result) []acceptable {
	var all []acceptable
	for _, cluster := range result.Diff.Clusters {
		for _, risks := range [][]lifecycle.Risk{cluster.Risks, cluster.HiddenRisks} {
			for i, risk := range risks {
				all = append(all, acceptable{[]string{risk.Type, gateOf(risk)}, risk.Object, &risks[i].Accepted})
			}
		}
		for i, obstacle := range cluster.NotCompared {
			if obstacle.Outcome == pairing.Skipped {
				all = append(all, acceptable{[]string{NotCompared}, obstacle.Unit, &cluster.NotCompared[i].Accepted})
			}
		}
	}
	for i, effect := range result.Effects {
		all = append(all, acceptable{[]string{effect.Type}, effect.Object, &result.Effects[i].Accepted})
	}
	return all
}

// among returns what the acceptance covers. One exact name with no namespace means one object, so it covers none of several.
func (a Acceptance) among(all []acceptable) []acceptable {
	var covered []acceptable
	namespaces := map[string]bool{}
	for _, it := range all {
		if a.covers(it) {
			covered = append(covered, it)
			namespaces[it.id.Namespace] = true
		}
	}
	meansOne := a.namespace == "" && !strings.ContainsAny(a.name, "*?[{")
	if meansOne && len(namespaces) > 1 {
		return nil
	}
	return covered
}

func (a Acceptance) covers(it acceptable) bool {
	matches := func(glob, text string) bool {
		return doublestar.MatchUnvalidated(glob, strings.ReplaceAll(text, "/", "?"))
	}
	inNamespace := a.namespace == "" || matches(a.namespace, it.id.Namespace)
	isObject := matches(a.kind, strings.ToLower(it.id.Kind)) && inNamespace && matches(a.name, it.id.Name)
	return isObject && slices.Contains(it.types, a.what)
}
