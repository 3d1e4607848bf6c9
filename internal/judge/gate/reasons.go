package gate

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Reason is one thing that a verdict rests on.
type Reason struct {
	// Type is one of the constants below, or the type of a risk or an effect.
	Type string `json:"type"`
	// Level and Status are what this reason alone would give.
	Level  Level `json:"level"`
	Status int   `json:"status"`
	// Count takes what several clusters share once, and Total in each of them.
	Count    int  `json:"count"`
	Total    int  `json:"total"`
	Accepted bool `json:"accepted,omitempty"`
	// Accept has the values for --accept that lift it, if it fails the run.
	Accept []string `json:"accept,omitempty"`
}

// The types of reasons that are neither risks nor effects.
const (
	Error         = "error"
	Warning       = "warning"
	WrongBaseline = "wrong-baseline"
	MissingResult = "missing-result"
	NotCompared   = "not-compared"
	Caveat        = "caveat"
	Downtime      = "downtime"
	Waits         = "waits"
	Added         = "added"
	Moved         = "moved"
	Changed       = "changed"
	Hidden        = "hidden"
)

// order is that of a verdict's reasons, the gravest first.
func order() []string {
	return slices.Concat(
		[]string{WrongBaseline, MissingResult, Error, lifecycle.Refused, review.ClusterRetired, lifecycle.Deleted, lifecycle.AtRisk, lifecycle.Orphaned},
		[]string{Caveat, NotCompared, lifecycle.NotApplied, Warning},
		review.EffectTypes(),
		[]string{Downtime, Waits, Added, Moved, Changed, Hidden},
	)
}

// fact is one object's, unit's or cluster's share in a reason.
type fact struct {
	kind     string
	about    manifest.ID
	cluster  string
	level    Level
	status   int
	accepted bool
	// accept is the type under which --accept lifts it, or "".
	accept string
}

type rules struct {
	Policy
	isReview bool
}

func (r rules) reasons(result review.Result) []Reason {
	var facts []fact
	for _, cluster := range result.Diff.Clusters {
		for _, f := range slices.Concat(r.ofRisks(cluster), r.ofObstacles(cluster), ofChanges(cluster)) {
			f.cluster = cluster.Name
			facts = append(facts, f)
		}
	}
	facts = slices.Concat(facts, r.ofEffects(result.Effects), r.ofGaps(result))
	reasons := append(gather(facts), r.ofFindings(result)...)
	if len(reasons) > 1 { // that all is hidden is said only if nothing else is
		reasons = slices.DeleteFunc(reasons, func(reason Reason) bool { return reason.Type == Hidden })
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return slices.Index(order(), a.Type) - slices.Index(order(), b.Type) })
	return reasons
}

// gather makes one reason of the facts of each type, and another of those that are accepted.
func gather(facts []fact) []Reason {
	var groups [][]fact
	for _, f := range facts {
		at := slices.IndexFunc(groups, func(group []fact) bool { return group[0].kind == f.kind && group[0].accepted == f.accepted })
		if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], f)
	}
	reasons := []Reason{}
	for _, group := range groups {
		reasons = append(reasons, reasonOf(group))
	}
	return reasons
}

func reasonOf(facts []fact) Reason {
	reason := Reason{Type: facts[0].kind, Level: Unchanged, Accepted: facts[0].accepted}
	counted, offered := model.IDs{}, model.IDs{}
	inEach := map[fact]bool{}
	for _, f := range facts {
		inEach[fact{about: f.about, cluster: f.cluster}] = true
		reason.Level = higher(reason.Level, f.level)
		reason.Status = max(reason.Status, f.status)
		counted[f.about] = true
		if f.status != Passes && f.accept != "" && f.about.Kind != secret.Hidden && !offered[f.about] {
			offered[f.about] = true
			reason.Accept = append(reason.Accept, valueFor(f.accept, f.about))
		}
	}
	reason.Count = len(counted)
	reason.Total = len(inEach)
	return reason
}

func (f fact) blocking() fact {
	f.level, f.status = Block, Fails
	return f
}

func (r rules) failsOn(gate string) bool {
	isImplied := gate == Rejected && r.isReview
	return isImplied || slices.Contains(r.FailOn, gate)
}

func (r rules) ofRisks(cluster diff.Cluster) []fact {
	var facts []fact
	for _, risk := range cluster.AllRisks() {
		f := fact{kind: risk.Type, about: risk.Object, level: Look, accepted: risk.Accepted, accept: gateOf(risk)}
		if risk.IsRefusal() {
			f.kind = lifecycle.Refused
		}
		// A volume that goes, or an update that somebody must finish by hand, is worth a look even if it is meant.
		needsPerson := risk.Critical || risk.IsRefusal()
		switch {
		case risk.Accepted && !needsPerson:
			f.level = Clear
		case !risk.Accepted && r.failsOn(f.accept):
			f = f.blocking()
		}
		facts = append(facts, f)
	}
	return facts
}

// gateOf is the name under which --fail-on stops a risk, or "".
func gateOf(risk lifecycle.Risk) string {
	switch {
	case risk.Destroys():
		return Delete
	case risk.IsRefusal():
		return Rejected
	}
	return ""
}

func (r rules) ofObstacles(cluster diff.Cluster) []fact {
	var facts []fact
	for _, obstacle := range cluster.NotCompared {
		f := fact{kind: NotCompared, about: obstacle.Unit, level: Look, accepted: obstacle.Accepted}
		switch {
		case obstacle.Outcome == pairing.Failed:
			f.status = Incomplete
		case obstacle.Outcome == pairing.Skipped && r.IsGate() && !obstacle.Accepted:
			f.status, f.accept = Incomplete, NotCompared
		}
		facts = append(facts, f)
	}
	return facts
}

func ofChanges(cluster diff.Cluster) []fact {
	var facts []fact
	if len(cluster.Caveats) > 0 {
		facts = append(facts, fact{kind: Caveat, about: manifest.ID{Name: cluster.Name}, level: Look})
	}
	left := model.IDs{}
	for _, change := range cluster.Changes {
		if change.Action == diff.Removed && change.Object.Namespace != "" {
			left[inAnyNamespace(change.Object)] = true
		}
	}
	for _, change := range cluster.Changes {
		f := fact{kind: Changed, about: change.Object, level: Clear}
		switch {
		case change.Verdict != "": // its risk counts it
			continue
		case change.FormerOwner != manifest.ID{}, change.Action == diff.Added && left[inAnyNamespace(change.Object)]:
			f.kind = Moved
		case change.Action == diff.Added:
			f.kind = Added
		}
		facts = append(facts, f)
	}
	if cluster.Ignored || cluster.Summary.Hidden > 0 {
		facts = append(facts, fact{kind: Hidden, level: Clear})
	}
	return facts
}

func inAnyNamespace(id manifest.ID) manifest.ID {
	id.Namespace = ""
	return id
}

func (r rules) ofEffects(effects []review.Effect) []fact {
	var facts []fact
	for _, effect := range effects {
		f := fact{about: effect.Object, cluster: effect.Cluster, level: Look, accepted: effect.Accepted}
		if effect.Accepted || effect.IsRoutine() {
			f.level = Clear
		}
		// The trouble that a workload always had is no reason of its own.
		if effect.IsNew && effect.Downtime != "" {
			f.kind = Downtime
			facts = append(facts, f)
		} else if effect.IsNew {
			f.kind = Waits
			facts = append(facts, f)
		}
		f.kind, f.accept = effect.Type, effect.Type
		if effect.Type == review.Restart {
			f.level = Clear
		}
		if !effect.Accepted && r.failsOn(effect.Type) {
			f = f.blocking()
		}
		facts = append(facts, f)
	}
	return facts
}

// ofGaps covers the comparisons that never happened.
func (r rules) ofGaps(result review.Result) []fact {
	var facts []fact
	if result.Diff.BaselineFault != "" {
		f := fact{kind: WrongBaseline, level: Look}
		if r.isReview || r.IsGate() {
			f.status = Incomplete
		}
		facts = append(facts, f)
	}
	for _, name := range result.Clusters.Missing {
		facts = append(facts, fact{kind: MissingResult, about: manifest.ID{Name: name}, level: Look, status: Incomplete})
	}
	return facts
}

func (r rules) ofFindings(result review.Result) []Reason {
	var reasons []Reason
	if count := result.Test.Errors; count > 0 {
		reasons = append(reasons, Reason{Type: Error, Level: Block, Status: Fails, Count: count, Total: count})
	}
	switch count := result.Test.Warnings; {
	case count > 0 && r.Strict:
		reasons = append(reasons, Reason{Type: Warning, Level: Block, Status: Fails, Count: count, Total: count})
	case count > 0:
		reasons = append(reasons, Reason{Type: Warning, Level: Look, Count: count, Total: count})
	}
	return reasons
}
