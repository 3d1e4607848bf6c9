package engine

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/newimage"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// lookUpImages asks the registries for the images that a change adds, and for those that they replace.
func (e *Engine) lookUpImages(ctx context.Context, input check.Input) (all map[string]model.ImageFacts, added []model.ImageFacts) {
	all = map[string]model.ImageFacts{}
	wanted := newimage.Wanted(input)
	for i, facts := range e.runner.LookUpImages(ctx, wanted) {
		all[facts.Reference] = facts
		if wanted[i].IsAdded {
			added = append(added, facts)
		}
	}
	return all, added
}
