package review

import (
	"cmp"
	"reflect"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// The types of an Effect.
const (
	Restart     = "restart"
	StaleConfig = "stale-config"
	Privilege   = "privilege"
	Storage     = "storage"
	Replicas    = "replicas"
	MajorStep   = diff.MajorStep
	Downgrade   = diff.Downgrade
	// The object of these is the cluster's root.
	FluxVersion       = "flux-version"
	KubernetesVersion = "kubernetes-version"
	ClusterAdded      = "cluster-added"
	ClusterRetired    = "cluster-retired"
)

// EffectTypes lists them, the gravest first.
func EffectTypes() []string {
	return []string{ClusterRetired, ClusterAdded, KubernetesVersion, FluxVersion, Storage, Downgrade, MajorStep, Replicas, Privilege, StaleConfig, Restart}
}

// Effect is something that a change does to a running cluster, beyond changing objects.
type Effect struct {
	Type    string      `json:"type" mask:"-"`
	Cluster string      `json:"cluster" mask:"-"`
	Object  manifest.ID `json:"object"`
	// Owner is the unit that applies the object, for more privilege.
	Owner  manifest.ID `json:"owner,omitzero"`
	Reason string      `json:"reason"`
	// Grants is all that an object gains or loses, the worst first.
	Grants []string `json:"grants,omitempty"`
	// Downtime says why a restart leaves no pod running, and Waits why it may never end. Either may be "".
	Downtime string `json:"downtime,omitempty"`
	Waits    string `json:"waits,omitempty"`
	// IsNew is true if the baseline's restarts had no such trouble.
	IsNew bool `json:"isNew,omitempty"`
	// Accepted is true if the user says that it is meant.
	Accepted bool `json:"accepted,omitempty"`
}

// IsRoutine holds for a restart that goes as the workload's restarts always did.
func (e Effect) IsRoutine() bool { return e.Type == Restart && !e.IsNew }

// Settings are the user's choices that bear on effects.
type Settings struct {
	Table inventory.Table
	// StripAttrs are the labels and annotations that the hunks hide.
	StripAttrs []string
}

type sameEffect struct {
	object       manifest.ID
	kind, reason string
}

// effects is the work on one comparison.
type effects struct {
	*lifecycle.Judge
	settings Settings
	found    []Effect
	isFound  map[sameEffect]bool
	// restarted has the workloads whose pods are new after the change.
	restarted model.IDs
	// was and is take stock of the two sides on first use.
	was, is    func() *inventory.Inventory
	privileges []privilege
}

// EffectsOf needs both sides whole unless the change IsContained, since a unit that does not change may read what does.
func EffectsOf(paired *pairing.Pairing, settings Settings) []Effect {
	e := &effects{Judge: lifecycle.NewJudge(paired), settings: settings, isFound: map[sameEffect]bool{}, restarted: model.IDs{}}
	if e.After == nil {
		return nil
	}
	e.was = sync.OnceValue(func() *inventory.Inventory { return inventory.Of(cmp.Or(e.Before, e.After), settings.Table) })
	e.is = sync.OnceValue(func() *inventory.Inventory { return inventory.Of(e.After, settings.Table) })
	var landing []pairing.Match
	for _, match := range e.Matches {
		if e.lands(match) {
			landing = append(landing, match)
			e.findRestart(match)
		}
	}
	for _, match := range landing {
		if e.IsSelected(match.Latest().Unit.ID) {
			e.findPrivileges(match)
			e.findLostAccount(match)
			e.findLooserPolicy(match)
			e.findConfigChange(match)
			e.findLostReplicas(match)
			e.findStorageChange(match)
		}
	}
	e.findLooserLockdown()
	return append(e.found, e.worstPrivilegesFirst()...)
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

func (e *effects) add(effect Effect) {
	effect.Cluster = e.Name
	effect.Object = e.Scopes.Identify(effect.Object)
	if key := (sameEffect{effect.Object, effect.Type, effect.Reason}); !e.isFound[key] {
		e.isFound[key] = true
		e.found = append(e.found, effect)
	}
}
