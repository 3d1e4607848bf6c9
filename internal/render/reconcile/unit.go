// Package reconcile says what Flux makes of one unit. It is a pure function of a view of the cluster: it asks for
// each input, records the answers, and returns the jobs that it needs done instead of doing them.
package reconcile

import (
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Step is how far a unit gets with what a view has.
type Step struct {
	Record
	// Needs are the jobs whose results it lacks. Its outcome is then pending. While its key is zero, they are needed for that.
	Needs []job.Job
	// AwaitsCharts is true for a release that is pending until the charts have been searched for the APIs that it asks for.
	AwaitsCharts bool
	// Fetches is true if its source is not on this machine.
	Fetches bool
	// ChartSource is the chart that a release renders, once that is resolved.
	ChartSource *job.Chart

	model.Inputs
	model.Outcome
}

// Unit reconciles one unit. Call it again when its needs have results, or its reads no longer hold.
func Unit(id manifest.ID, setting *Setting, view View) Step {
	r := newReconciler(setting, view)
	lineage := r.get(Input{Kind: Lineage, ID: id}).Objects
	r.declare(id, lineage)
	objects, err := r.reconcile(lineage)
	u := &r.unit
	switch {
	case errors.Is(err, errPending):
	case err != nil:
		written := u.Written // a check may find in it why substitution failed
		u.Outcome = outcomeOf(u, err)
		u.Written = written
	default:
		u.State = model.Rendered
		u.Objects = objects
	}
	if u.Unrendered() && !u.IsPlanned() {
		u.Key = cache.KeyOf("unplanned", u.Manifest["spec"], r.resolved)
	}
	r.step.Inputs = u.Inputs
	r.step.Outcome = u.Outcome
	return *r.step
}

// reconciler is one call of Unit.
type reconciler struct {
	*Setting
	view View
	// step collects the reads and the needs, and unit what they say.
	step *Step
	unit model.Unit
	// declared is the unit's manifest as its parent emitted it.
	declared Supplied
	// resolved is what the unit's references have led to so far. It makes the key of a unit that gets no further.
	resolved []any
}

func newReconciler(setting *Setting, view View) *reconciler {
	return &reconciler{Setting: setting, view: view, step: &Step{}}
}

// aside shares the record, but what it reads does not become a reference or a mark of the unit.
func (r *reconciler) aside() *reconciler {
	return &reconciler{Setting: r.Setting, view: r.view, step: r.step}
}

func (r *reconciler) isRoot() bool { return r.declared.From == manifest.ID{} }

// declare takes in the unit's own manifest, with the marks that it carries.
func (r *reconciler) declare(id manifest.ID, lineage []Supplied) {
	r.declared = lineage[0]
	r.unit = model.Unit{ID: id, Manifest: r.declared.Object, Implicit: r.isRoot() && r.ImplicitRoot}
	u := &r.unit
	_, standIns := secret.Readable(u.Manifest)
	u.AddStandIns(standIns...)
	parent := r.declared.Marks
	u.Inherit(parent, u.Manifest)
	u.AddSeal("its own manifest", r.Specs.seal(u.Manifest))
	for _, standIn := range parent.StandIns.FoundIn(u.Manifest["spec"]) {
		u.AddSeal(standIn, parent.Sealed[standIn])
	}
}

func (r *reconciler) reconcile(lineage []Supplied) ([]model.Object, error) {
	if r.unit.IsRelease() {
		return r.release()
	}
	if err := checkDepth(lineage); err != nil {
		return nil, err
	}
	switch r.unit.ID.Kind {
	case manifest.ResourceSet:
		return r.resourceSet()
	case model.FluxV1:
		return r.fluxV1()
	}
	return r.kustomization()
}

// errPending ends a call that lacks the result of a job.
var errPending = errors.New("a job has not been done")

// resultOf returns what came of a job, or else records that the unit needs it.
func resultOf[T any](r *reconciler, spec job.Spec) (T, error) {
	needed := job.New(spec)
	result, isDone := r.view.Result(needed.Key)
	if !isDone {
		r.step.Needs = append(r.step.Needs, needed)
		return job.Unpack[T](job.Result{Err: errPending})
	}
	r.step.Results = append(r.step.Results, result)
	return job.Unpack[T](result)
}

func (r *reconciler) note(notes ...model.Note) {
	for _, note := range notes {
		if !slices.Contains(r.unit.Notes, note) {
			r.unit.Notes = append(r.unit.Notes, note)
		}
	}
}
