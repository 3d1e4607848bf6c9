// Package job describes, as data, the work that a unit needs done: a fetch, a survey, a build or a render.
package job

import (
	"context"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

// Spec says what is to be done. Each kind of Spec names the type of its value.
type Spec interface {
	// Key is the hash of all that decides the result, within one run.
	Key() cache.Key
}

// Job is a Spec with its key at hand.
type Job struct {
	Key  cache.Key
	Spec Spec
}

// New returns the job for a spec.
func New(spec Spec) Job { return Job{Key: spec.Key(), Spec: spec} }

// Result is what came of the job with this key. It may have a value beside its error. Nobody may change that value.
type Result struct {
	Key   cache.Key
	Value any
	Err   error
}

// Runner does jobs. It returns a result for each, in their order, and is safe for concurrent use.
type Runner interface {
	Run(ctx context.Context, jobs []Job) []Result
}

// Unpack returns a result's value, which is zero if it has none, and its error.
func Unpack[T any](result Result) (T, error) {
	value, _ := result.Value.(T)
	return value, result.Err
}

// Do runs one job.
func Do[T any](ctx context.Context, runner Runner, spec Spec) (T, error) {
	return Unpack[T](runner.Run(ctx, []Job{New(spec)})[0])
}

// address stands in a key for something that never changes, and that is too large to hash each time.
// Whoever keeps a result must keep its job too, or the address could be used again.
func address(reference any) string { return fmt.Sprintf("%p", reference) }
