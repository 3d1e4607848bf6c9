// Package lifecycle says what the controllers do with each object when a change is merged:
// which are deleted, at risk or orphaned, and which changes will not be applied.
package lifecycle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// The types of a Risk. The first three are also the verdicts on an object that leaves.
const (
	Deleted    = "deleted"
	AtRisk     = "at-risk"
	Orphaned   = "orphaned"
	Immutable  = "immutable"
	NotApplied = "not-applied"
	Refused    = "refused"
)

// Risk is something that a reviewer should see before any hunk.
type Risk struct {
	Type   string      `json:"type" mask:"-"`
	Object manifest.ID `json:"object"`
	Owner  manifest.ID `json:"owner"`
	Reason string      `json:"reason"`
	Advice string      `json:"advice,omitempty"`
	// Critical marks Flux's own root, Namespaces, CRDs, volumes, databases and storage pools.
	Critical bool `json:"critical"`
	// File and Line are where an object is written that a rehearsal refused.
	File string `json:"file,omitempty" mask:"-"`
	Line int    `json:"line,omitempty"`
	// Accepted is true if the user says that it is meant.
	Accepted bool `json:"accepted,omitempty"`

	weight weight
}

// Destroys reports whether the object will be deleted, or may be.
func (r Risk) Destroys() bool { return r.Type == Deleted || r.Type == AtRisk }

// IsRefusal reports whether the API server will not take the object.
func (r Risk) IsRefusal() bool { return r.Type == Refused || r.Type == Immutable }

// weight orders objects by what their loss costs, the dearest first.
type weight int

const (
	wholeCluster weight = iota
	wholeNamespace
	allInstances
	storedData
	ordinary
)

// Sort puts the critical risks first, and the rest by type.
func Sort(risks []Risk) {
	order := func(r Risk) int {
		return slices.Index([]string{Deleted, AtRisk, Refused, Immutable, NotApplied, Orphaned}, r.Type)
	}
	group := func(r Risk) int {
		if r.Critical && r.Type != Orphaned {
			return 0
		}
		return 1 + order(r)
	}
	slices.SortStableFunc(risks, func(a, b Risk) int {
		return cmp.Or(group(a)-group(b), cmp.Compare(a.weight, b.weight), order(a)-order(b), a.Object.Compare(b.Object))
	})
}

// verdict is a Risk before it is tied to its object. The zero value says that nothing happens.
type verdict struct{ kind, reason, advice string }

func newVerdict(kind, format string, args ...any) verdict {
	return verdict{kind: kind, reason: fmt.Sprintf(format, args...)}
}

func (v verdict) advising(advice string) verdict {
	v.advice = advice
	return v
}

func (v verdict) isNone() bool   { return v.kind == "" }
func (v verdict) destroys() bool { return v.kind == Deleted || v.kind == AtRisk }

// Judge gives the verdicts for one cluster.
type Judge struct {
	*pairing.Pairing
	races *Races
	// unitVerdicts has what becomes of each unit itself, as far as that has been asked.
	unitVerdicts map[manifest.ID]verdict
	containers   []container
	rehearsed    map[[2]manifest.ID]model.Verdict
	declarations map[string][]manifest.Object
	schemas      schema.Catalog
	// remarks has what is worth a notice and no more, with the objects that it is about.
	remarks phrase.Groups[string]
	caveats []string
}

// NewJudge returns the judge of a pairing.
func NewJudge(p *pairing.Pairing) *Judge {
	j := &Judge{Pairing: p, races: RacesOf(p.Sides), unitVerdicts: map[manifest.ID]verdict{}, declarations: map[string][]manifest.Object{}}
	j.rehearsed = verdictsByObject(p)
	j.containers = j.doomedContainers()
	return j
}

// Notices says what the verdicts so far have left open.
func (j *Judge) Notices() []string {
	var lines []string
	for remark, objects := range j.remarks.All() {
		lines = append(lines, phrase.FirstNames(objects, 2)+": "+remark)
	}
	if j.Rehearsal != nil && len(j.Rehearsal.Verdicts) > 0 {
		lines = append(lines, j.Rehearsal.Gaps(j.isReported)...)
	}
	return lines
}

func (j *Judge) riskOf(it *pairing.Item, v verdict) Risk {
	risk := Risk{Type: v.kind, Object: it.ID, Owner: it.Unit.ID, Reason: v.reason, Advice: v.advice, weight: j.weightOf(it)}
	isLoss := v.destroys() || v.kind == Orphaned
	risk.Critical = risk.weight != ordinary && isLoss
	return risk
}

// lossOf is riskOf, and adds what goes with the object.
func (j *Judge) lossOf(it *pairing.Item, v verdict) Risk {
	risk := j.riskOf(it, v)
	if v.destroys() {
		risk.Reason += map[weight]string{
			wholeCluster:   "; this is Flux's own root, and the whole cluster goes with it",
			wholeNamespace: "; everything in it goes too, protected or not",
			allInstances:   "; all its instances go too",
		}[risk.weight]
	}
	return risk
}

func (j *Judge) weightOf(it *pairing.Item) weight {
	id := it.ID
	isRoot := j.Before != nil && id == j.Before.Root.ID
	switch {
	case isRoot || id.Is(manifest.OperatorGroup, manifest.FluxInstance):
		return wholeCluster
	case id.Is("", manifest.Namespace):
		return wholeNamespace
	case id.Is(manifest.CRDGroup, manifest.CRD):
		return allInstances
	case holdsData(id, it.Object):
		return storedData
	}
	return ordinary
}

// Questions lists the what-ifs that the verdicts on a reached unit need.
func Questions(sides model.Sides, pair model.Pair) []model.Question {
	isRendered := func(u *model.Unit) bool { return u != nil && u.State == model.Rendered }
	if !isRendered(pair.Before) || pair.After != nil && !isRendered(pair.After) || pair.Before.Is(model.FluxV1) {
		return nil
	}
	questions := []model.Question{{Unit: pair.ID, WhatIf: model.Mixes}}
	isHeld := sides.Held[pair.ID].Commit != ""
	if hasUnshippedEdits(pair) || isHeld && pair.KeepsChart() {
		questions = append(questions, oldChart(pair.ID))
	}
	if isHeld && pair.KeepsChart() {
		questions = append(questions, model.Question{Unit: pair.ID, Baseline: true, WhatIf: model.OldChart})
	}
	return questions
}

func oldChart(id manifest.ID) model.Question { return model.Question{Unit: id, WhatIf: model.OldChart} }
