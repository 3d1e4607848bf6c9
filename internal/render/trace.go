package render

import (
	"context"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Trace fills in Origins and Written, by building each Kustomization once more:
// with no substitution, and with kustomize's origin annotations.
func (c *Cluster) Trace(ctx context.Context) error {
	var units []*Unit
	var jobs []kustomization.Job
	for _, u := range c.ordered {
		if u.Job != nil && u.State != Pending && u.Survey().Err == nil {
			job := *u.Job
			job.Variables, job.TraceOrigins = nil, true
			units, jobs = append(units, u), append(jobs, job)
		}
	}
	for i, result := range c.renderer.build(ctx, jobs...) {
		u := units[i]
		u.Written, u.Origins = result.Objects, nil
		for _, object := range u.Written {
			u.Origins = append(u.Origins, u.Survey().Origin(object))
		}
	}
	return context.Cause(ctx)
}

// Origin is the file of this repository behind one of the unit's objects: its own, or else the one that declares the unit.
func (u *Unit) Origin(index int) string {
	if len(u.Origins) == len(u.Objects) && u.Origins[index] != "" {
		return u.Origins[index]
	}
	return u.File()
}

// FileOf is the file of this repository that most likely holds one of the unit's objects, or "".
func (u *Unit) FileOf(id manifest.ID) string {
	if at := slices.IndexFunc(u.Objects, func(object manifest.Object) bool { return object.ID() == id }); at >= 0 && len(u.Origins) == len(u.Objects) {
		return u.Origin(at)
	}
	if u.Job == nil {
		return u.File()
	}
	found := ""
	for name, object := range u.Survey().Objects(discover.RoleResource) {
		written, file := object.ID(), u.Survey().Tree.File(name)
		if file == nil || written.Kind != id.Kind {
			continue
		}
		if expanded := kustomization.Expand(written.Name, u.Job.Variables); expanded == id.Name && written.Namespace == id.Namespace {
			return file.Origin
		} else if expanded == id.Name || found == "" && strings.Contains(id.Name, expanded) {
			found = file.Origin
		}
	}
	return found
}
