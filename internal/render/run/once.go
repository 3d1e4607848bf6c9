package run

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// kept is a value, and the job that gave it, whose key may hold addresses.
type kept struct {
	spec  job.Spec
	value any
}

// Once does each distinct job once in a run, whichever units, clusters and sides ask for it.
func Once(r *Runner, next Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		var own, shared []task
		for _, t := range tasks {
			promise, isMine := r.results.Claim(t.Key)
			if !isMine {
				shared = append(shared, t)
				continue
			}
			own = append(own, task{t.Job, func(value any, err error) {
				promise.Keep(kept{t.Spec, value}, err)
				t.done(value, err)
			}})
		}
		next(ctx, own)
		for _, t := range shared {
			if build, isBuild := t.Spec.(job.Build); isBuild {
				r.Kit.Log.Debug("reused", "unit", build.Name, "why", "this run built an equal key", "key", t.Key.String())
			}
			result, err := r.results.Find(t.Key).Wait()
			t.done(result.value, err)
		}
	}
}
