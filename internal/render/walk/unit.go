package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// unit is a unit while it is being made. Snapshots share its slices, so those are replaced or added to, and never edited.
type unit struct {
	model.Unit
	parent *unit
	plan   plan
	// job is set for a Kustomization whose source could be read.
	job *kustomize.Job
	// revisions counts its outcomes.
	revisions int
	// hidden is what may lie below it, as of that many outcomes.
	hidden   map[manifest.ID]model.Hidden
	hiddenAt int
}

// plan is how a unit will be built, given the answers to its lookups. A new answer makes a new plan.
type plan struct {
	made    bool
	lookups []lookup
	// inputs is the hash of all but the files.
	inputs cache.Key

	// prepare reads a Kustomization's source, which may mean fetching it. It is nil once that is done.
	prepare func(context.Context) (*kustomize.Job, error)
	foreign bool
	common  manifest.CommonMetadata

	release *releasePlan
}

func newUnit(object manifest.Object, parent *unit) *unit {
	u := &unit{Unit: model.Unit{ID: object.ID(), Manifest: object}, parent: parent}
	if parent != nil {
		u.Parent = &parent.Unit
	}
	return u
}

// startPlan forgets what the last plan found. The old outcome stands until there is a new one.
func (u *unit) startPlan() {
	u.plan = plan{made: true}
	u.Inputs = model.Inputs{Key: u.Key, Survey: u.Survey}
	_, standIns := secret.Readable(u.Manifest)
	u.record(standIns...)
	if u.Parent != nil {
		u.inherit(u.Parent, u.Manifest)
	}
	u.sealManifest()
}

func (u *unit) record(standIns ...string) { u.StandIns = u.StandIns.With(standIns...) }

// standIn makes up a value for a key.
func (u *unit) standIn(key string) string {
	u.record(secret.StandIn(key))
	return secret.StandIn(key)
}

func (u *unit) note(notes ...model.Note) {
	for _, note := range notes {
		if !slices.Contains(u.Notes, note) {
			u.Notes = append(u.Notes, note)
		}
	}
}

// setJob takes nil for a Kustomization whose source cannot be read.
func (u *unit) setJob(job *kustomize.Job) {
	u.job = job
	u.Survey, u.Variables, u.Files = nil, nil, nil
	if job != nil {
		u.Survey = job.Survey.Survey
		u.Variables = job.Variables
		u.Files = job.Survey.Origins()
	}
}

func (u *unit) parentIsSettled() bool {
	if u.parent == nil {
		return true
	}
	return u.parent.State == model.Rendered && u.parent.plan.prepare == nil
}

// conclude records an outcome.
func (c *Cluster) conclude(u *unit, objects []model.Object, err error) {
	u.revisions++
	if err == nil {
		u.Outcome = model.Outcome{State: model.Rendered, Objects: model.Identified(objects)}
		return
	}
	u.Outcome = outcomeOf(u, err)
	c.walker.kit.Log.Debug(u.State.String(), "unit", u.ID, "why", u.Why())
}
