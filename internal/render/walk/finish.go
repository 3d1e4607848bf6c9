package walk

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Walker runs the jobs that Next asks for.
type Walker struct {
	Runner job.Runner
	// Log, which may be nil, learns each value of a Secret before any job that could quote it is run.
	Log *secret.LogFilter
}

// Finish takes a cluster on until a demand is met.
func (w Walker) Finish(ctx context.Context, s State, demand Demand) (State, error) {
	var results []job.Result
	for range maxRounds {
		if ctx.Err() != nil {
			return s, context.Cause(ctx)
		}
		next, jobs, err := Next(s, demand, results)
		if err != nil {
			return s, err
		}
		s = next
		w.Log.Add(s.Secrets()...)
		if len(jobs) == 0 {
			return s, nil
		}
		results = w.Runner.Run(ctx, jobs)
	}
	return s, s.errUnsettled()
}
