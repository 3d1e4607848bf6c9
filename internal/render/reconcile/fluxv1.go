package reconcile

import (
	"errors"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// fluxV1 renders the one unit of a Flux v1 target.
func (r *reconciler) fluxV1() ([]model.Object, error) {
	output, err := resultOf[job.FluxV1Output](r, job.FluxV1{Tree: r.Side.Tree, Dir: r.Dir, AllowGenerators: r.AllowGenerators})
	if errors.Is(err, errPending) {
		return nil, err
	}
	r.unit.Files = output.Files
	// A command can read anything, so its output is its only key.
	r.unit.Key = cache.KeyOf("flux v1", model.Plain(output.Objects))
	return output.Objects, err
}
