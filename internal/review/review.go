// Package review answers "can I merge this?": a diff, the findings that the change brings, and its effects on what runs.
package review

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/pairing"
)

// Result is a whole review. Its JSON field names are a public interface.
type Result struct {
	Version int          `json:"version"`
	Diff    diff.Result  `json:"diff"`
	Test    check.Result `json:"test"`
	Effects []Effect     `json:"effects"`
	Causes  []Cause      `json:"causes"`
}

// The types of an Effect.
const (
	Restart     = "restart"
	StaleConfig = "stale-config"
	Privilege   = "privilege"
)

// Effect is something that a change does to a running cluster, beyond changing objects.
type Effect struct {
	Type    string      `json:"type"`
	Cluster string      `json:"cluster"`
	Object  manifest.ID `json:"object"`
	Reason  string      `json:"reason"`
	// Downtime says why a restart leaves no pod running, or is "".
	Downtime string `json:"downtime,omitempty"`
}

// Has reports whether there is an effect of this type.
func (r Result) Has(effect string) bool {
	return slices.ContainsFunc(r.Effects, func(e Effect) bool { return e.Type == effect })
}

// Merge makes one result of those of several jobs. A cluster or a finding that recurs is kept once.
func Merge(parts []Result) Result {
	all := Result{Version: 1, Diff: diff.Result{Version: diff.Version, Clusters: []diff.Cluster{}, Notices: []string{}}, Effects: []Effect{}, Causes: []Cause{}}
	var tests []check.Result
	for _, part := range parts {
		all.Diff.Baseline = part.Diff.Baseline
		all.Diff.Clusters = appendNew(all.Diff.Clusters, part.Diff.Clusters)
		all.Diff.Notices = appendNew(all.Diff.Notices, part.Diff.Notices)
		all.Effects = appendNew(all.Effects, part.Effects)
		all.Causes = appendNew(all.Causes, part.Causes)
		tests = append(tests, part.Test)
	}
	slices.SortStableFunc(all.Diff.Clusters, func(a, b diff.Cluster) int { return strings.Compare(a.Name, b.Name) })
	all.Test = check.Merge(tests)
	return all
}

func appendNew[T any](list, more []T) []T {
	for _, item := range more {
		if !slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(item, other) }) {
			list = append(list, item)
		}
	}
	return list
}

// effects is the work on one comparison.
type effects struct {
	*lifecycle.Judge
	found []Effect
	// restarted has the workloads whose pods are new after the change.
	restarted model.IDs
}

// EffectsOf needs the new side whole, since a unit that does not change may read what does.
func EffectsOf(paired *pairing.Pairing, table inventory.Table) []Effect {
	e := &effects{Judge: lifecycle.NewJudge(paired), restarted: model.IDs{}}
	if e.After == nil {
		return nil
	}
	var landing []pairing.Match
	for _, match := range e.Matches {
		if e.lands(match) {
			landing = append(landing, match)
			e.findRestart(match)
		}
	}
	uses := sync.OnceValue(func() []inventory.Use { return inventory.Of(e.After, table).Uses })
	for _, match := range landing {
		if e.IsSelected(match.Latest().Unit.ID) {
			e.findPrivileges(match)
			e.findStaleConfig(match, uses)
		}
	}
	return e.found
}

func (e *effects) lands(match pairing.Match) bool {
	if match.After == nil {
		loss, _ := e.Loss(match)
		return loss.Destroys()
	}
	if match.Before != nil && reflect.DeepEqual(match.Before.Object, match.After.Object) {
		return true // a value drawn from chance changes all the same
	}
	surprise, _ := e.Surprise(match)
	return surprise.Type != lifecycle.NotApplied && surprise.Type != lifecycle.Immutable && !e.IsNoChange(match)
}

func (e *effects) add(kind string, u *model.Unit, object model.Object, reason, downtime string) {
	effect := Effect{Type: kind, Cluster: e.Name, Object: e.Scopes.Identify(u.Shown(object)), Reason: u.Hide(reason), Downtime: downtime}
	if old := e.Before.Unit(u.ID); old != nil {
		effect.Reason = old.Hide(effect.Reason)
	}
	if !slices.Contains(e.found, effect) {
		e.found = append(e.found, effect)
	}
}

func objectOf(it *pairing.Item) model.Object {
	return model.Object{Object: it.Object, Origin: it.Origin}
}
