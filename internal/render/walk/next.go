package walk

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

const (
	maxOutcomes = 8 // of one unit, after which its references count as circular
	maxRounds   = 2000
)

// Demand says how far a cluster is to be made. A nil function holds for no unit.
// Whatever it says, every Kustomization gets its key, and those are built that may lead to more units or that a unit could need.
type Demand struct {
	// Build chooses Kustomizations.
	Build func(*model.Unit) bool
	// Plan chooses the releases that get their keys, for which no chart is fetched.
	// Of those, Read chooses the ones whose charts are fetched, and Render the ones to render.
	Plan, Read, Render func(*model.Unit) bool
	// Objects has the Kustomizations built that could hold one of them.
	Objects []manifest.ID

	// The rest holds from now on. APIs, if set, are those that releases see, and ExtraAPIs adds to them.
	APIs      *job.APIs
	ExtraAPIs model.ExtraAPIs
	// Installed are the releases that exist already. Held has the charts that Flux has for some, in place of those in the files.
	Installed model.IDs
	Held      map[manifest.ID]reconcile.Trial
	Search    Search
}

func holds(choice func(*model.Unit) bool, u *unit) bool { return choice != nil && choice(&u.Unit) }

// Next takes in the results of some of its last jobs, and returns the jobs that are now due. With none, the demand is met.
//
// Each unit is reconciled against what is known so far, and again when one of its answers changes.
// Releases come last, when no Kustomization is left that could change theirs.
func Next(s State, demand Demand, results []job.Result) (State, []job.Job, error) {
	s = s.cloned()
	s.setCircumstances(demand)
	s.receive(results)
	for range maxRounds {
		s.reviseSearch(demand)
		sought := s.soughtAPIs(demand)
		stale := s.stale(func(u *unit) bool { return !u.IsRelease() })
		if len(stale) == 0 {
			if due := s.dueBuilds(demand, sought); len(due) > 0 {
				return s, start(due), nil
			}
			stale = s.stale(func(u *unit) bool {
				return u.IsRelease() && (u.step != nil || len(sought) > 0 || holds(demand.Plan, u))
			})
		}
		if len(stale) == 0 {
			return s, start(s.dueRenders(demand, sought)), nil
		}
		if err := s.reconcile(stale); err != nil {
			return s, nil, err
		}
	}
	return s, nil, s.errUnsettled()
}

// merged returns a new map, in which over wins.
func merged[M ~map[manifest.ID]V, V any](base, over M) M {
	all := M{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

func (s State) errUnsettled() error {
	return fmt.Errorf("%s: %w: the references between its units do not settle", s.root.Setting.Dir, manifest.ErrLimit)
}

// The rest of this file changes the copy that Next has made.

func (s *State) setCircumstances(demand Demand) {
	if demand.APIs != nil && !demand.APIs.Equal(s.apis) {
		s.apis = demand.APIs
		s.revision++
	}
	was := s.circumstances
	s.installed = merged(s.installed, demand.Installed)
	s.held = merged(s.held, demand.Held)
	s.extraAPIs = merged(s.extraAPIs, nil)
	for id, names := range demand.ExtraAPIs {
		s.extraAPIs[id] = lists.Union(s.extraAPIs[id], names)
	}
	if !maps.Equal(was.installed, s.installed) || !maps.Equal(was.held, s.held) || !maps.EqualFunc(was.extraAPIs, s.extraAPIs, slices.Equal) {
		s.revision++
	}
}

// receive hands each result to the units that asked for it.
func (s State) receive(results []job.Result) {
	byKey := make(map[cache.Key]job.Result, len(results))
	for _, result := range results {
		byKey[result.Key] = result
	}
	for _, u := range s.ordered {
		if !u.isRunning {
			continue
		}
		u.isRunning = false
		for _, need := range u.step.Needs {
			if result, isDone := byKey[need.Key]; isDone {
				u.arrived = append(slices.Clip(u.arrived), result)
			}
		}
	}
}

// stale lists the chosen units that are new, have a new result, or would get another answer.
func (s *State) stale(isChosen func(*unit) bool) []*unit {
	var stale []*unit
	for _, u := range s.ordered {
		switch {
		case !isChosen(u) || !u.isDeclared():
		case s.isCurrent(u):
			u.heldAt = s.revision
		case u.outcomes >= maxOutcomes:
			u.giveUp()
		default:
			stale = append(stale, u)
		}
	}
	return stale
}

// isDeclared is false while the output that holds the unit's manifest is being replaced.
func (u *unit) isDeclared() bool { return u.parent == nil || u.parent.State == model.Rendered }

func (s *State) isCurrent(u *unit) bool {
	if u.step == nil || len(u.arrived) > 0 {
		return false
	}
	return u.heldAt == s.revision || u.step.Holds(view{State: s, reader: u.ID})
}

// reconcile takes a step with each of these units. All see the same state, so their order cannot matter.
func (s *State) reconcile(units []*unit) (err error) {
	steps := make([]*reconcile.Step, len(units))
	parallel.Each(runtime.GOMAXPROCS(0), units, func(i int, u *unit) {
		steps[i] = new(reconcile.Unit(u.ID, &s.root.Setting, s.viewFor(u)))
	})
	isNews := false
	for i, u := range units {
		was := u.Unit
		u.take(steps[i])
		u.heldAt = s.revision
		isNews = s.noteSecretSuppliers(u) || isNews || mayChangeAnswers(&was, &u.Unit)
	}
	if isNews {
		*s, err = s.derived()
	}
	return err
}

// noteSecretSuppliers reports whether a unit is the first to read a Secret of some release.
func (s *State) noteSecretSuppliers(u *unit) (isFirst bool) {
	for _, read := range u.step.Reads {
		if read.ID.Kind != manifest.Secret || len(read.Objects) == 0 {
			continue
		}
		if from := read.Objects[0].From; from.Kind == manifest.HelmRelease && !s.secretSuppliers[from] {
			s.secretSuppliers = merged(s.secretSuppliers, model.IDs{from: true})
			isFirst = true
		}
	}
	return isFirst
}

// mayChangeAnswers is false if no other unit could tell one state of a unit from the other.
func mayChangeAnswers(was, is *model.Unit) bool {
	if was.Unrendered() || is.Unrendered() {
		return true
	}
	mayBeAskedFor := func(object model.Object) bool {
		id := object.ID()
		return id.IsUnit() || id.IsReferable() || id.Kind == manifest.CRD
	}
	if !slices.ContainsFunc(was.Objects, mayBeAskedFor) && !slices.ContainsFunc(is.Objects, mayBeAskedFor) {
		return false
	}
	return !secret.Marks.Equal(was.Marks, is.Marks) || len(was.Chart.Frozen) != len(is.Chart.Frozen) || !reflect.DeepEqual(was.Objects, is.Objects)
}

func (u *unit) take(step *reconcile.Step) {
	isPending := step.State == model.Pending
	if !isPending && (step.State != u.State || step.Key != u.Key) {
		u.outcomes++
	}
	last := u.Objects
	u.step = step
	u.arrived = nil
	u.Inputs = step.Inputs
	u.Outcome = step.Outcome
	// Its readers hold the last objects, and are spared a deep comparison if those stay.
	if isPending || reflect.DeepEqual(last, u.Objects) {
		u.Objects = last
	}
}

// lacksOnlyOutput is false for a unit whose next job serves its key, or reads its chart.
func (u *unit) lacksOnlyOutput() bool {
	if u.IsRelease() {
		return u.Chart.IsRead
	}
	return u.IsPlanned()
}

// giveUp leaves a unit with the outcome that it has.
func (u *unit) giveUp() {
	if note := (model.Note{Kind: model.Unsettled}); !slices.Contains(u.Notes, note) {
		u.Notes = append(slices.Clip(u.Notes), note)
	}
}

// start returns the jobs that these units need, each once.
func start(units []*unit) []job.Job {
	var jobs []job.Job
	seen := map[cache.Key]bool{}
	for _, u := range units {
		u.isRunning = true
		u.isWanted = u.isWanted || u.lacksOnlyOutput()
		for _, need := range u.step.Needs {
			if !seen[need.Key] {
				seen[need.Key] = true
				jobs = append(jobs, need)
			}
		}
	}
	return jobs
}
