// Package review answers "can I merge this?": a diff, the findings that the change brings, and its effects on what runs.
package review

import (
	"reflect"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Version is the version of the JSON form of a Result.
const Version = 1

// Result is a whole review. Its JSON field names are a public interface.
type Result struct {
	Version int          `json:"version"`
	Diff    diff.Result  `json:"diff"`
	Test    check.Result `json:"test"`
	Effects []Effect     `json:"effects"`
	Causes  []Cause      `json:"causes"`
	// StillFailing has the units that fail before the change and after it.
	StillFailing []Failing `json:"stillFailing"`
	Clusters     Coverage  `json:"clusters" mask:"-"`
}

// Failing is a unit that does not render.
type Failing struct {
	Cluster string      `json:"cluster" mask:"-"`
	Unit    manifest.ID `json:"unit"`
}

// StillFailing lists the units of a cluster that fail on both sides.
func StillFailing(sides model.Sides, selection model.Selection) []Failing {
	var failing []Failing
	for _, pair := range sides.Pairs() {
		failsTwice := pair.HasBoth() && pair.Before.State == model.Failed && pair.After.State == model.Failed
		if failsTwice && selection.Concerns(pair.After) {
			failing = append(failing, Failing{Cluster: sides.Name, Unit: pair.ID})
		}
	}
	return failing
}

// The types of an Effect.
const (
	Restart     = "restart"
	StaleConfig = "stale-config"
	Privilege   = "privilege"
)

// Effect is something that a change does to a running cluster, beyond changing objects.
type Effect struct {
	Type    string      `json:"type" mask:"-"`
	Cluster string      `json:"cluster" mask:"-"`
	Object  manifest.ID `json:"object"`
	Reason  string      `json:"reason"`
	// Downtime says why a restart leaves no pod running, or is "".
	Downtime string `json:"downtime,omitempty"`
	// Accepted is true if the user says that it is meant.
	Accepted bool `json:"accepted,omitempty"`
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

func (e *effects) add(kind string, object manifest.ID, reason, downtime string) {
	effect := Effect{Type: kind, Cluster: e.Name, Object: e.Scopes.Identify(object), Reason: reason, Downtime: downtime}
	if !slices.Contains(e.found, effect) {
		e.found = append(e.found, effect)
	}
}
