package run

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Stored keeps what flux and helm have made in the cache, for later runs.
func Stored(r *Runner, next Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		entries := make([]entry, len(tasks))
		var storable []int
		for i, t := range tasks {
			if entries[i] = r.entryOf(t); entries[i].tool != nil {
				storable = append(storable, i)
			}
		}
		tools.Each(r.Kit, storable, func(_, i int) { entries[i].data = entries[i].tool.Stored(ctx, tasks[i].Key) })
		var missing []task
		var found []entry
		for _, e := range entries {
			if e.data == nil {
				missing = append(missing, r.storing(ctx, e))
			} else {
				found = append(found, e)
			}
		}
		recall := func() {
			tools.Each(r.Kit, found, func(_ int, e entry) {
				if value, err := e.decode(e.data); err == nil {
					r.Kit.Log.Debug("reused", "unit", e.unit, "why", "the cache has its key", "key", e.Key.String())
					e.done(value, nil)
				} else {
					next(ctx, []task{r.storing(ctx, e)})
				}
			})
		}
		if len(found) == 0 {
			next(ctx, missing)
			return
		}
		// The processes start first, so that the stored results are decoded while they run.
		parallel.Both(func() { next(ctx, missing) }, recall)
	}
}

// entry is a task and its place in the cache. It has no tool if its result is not stored.
type entry struct {
	task
	unit   manifest.ID
	tool   *tools.Tool
	decode func([]byte) (any, error)
	data   []byte
}

func (r *Runner) entryOf(t task) entry {
	switch spec := t.Spec.(type) {
	case job.Build:
		return entry{task: t, unit: spec.Name, tool: r.Kit.Flux, decode: r.decodeObjects}
	case helm.Template:
		return entry{task: t, unit: spec.ID, tool: r.Kit.Helm, decode: func(data []byte) (any, error) { return r.helm.Decode(data) }}
	}
	return entry{task: t}
}

// encodeObjects also returns the objects with one copy of those that are equal, as most are between clusters.
func (r *Runner) encodeObjects(objects []manifest.Object) (shared []manifest.Object, texts []json.RawMessage) {
	for _, object := range objects {
		text, _ := json.Marshal(object) // it is plain data
		first, _ := r.objects.Do(cache.Sum(text), func() (manifest.Object, error) { return object, nil })
		shared, texts = append(shared, first), append(texts, text)
	}
	return shared, texts
}

// decodeObjects shares them in the same way.
func (r *Runner) decodeObjects(data []byte) (any, error) {
	var texts []json.RawMessage
	err := json.Unmarshal(data, &texts)
	var objects []manifest.Object
	for _, text := range texts {
		object, objectErr := r.objects.Do(cache.Sum(text), func() (object manifest.Object, err error) {
			err = manifest.FromJSON(text, &object)
			return object, err
		})
		objects, err = append(objects, object), cmp.Or(err, objectErr)
	}
	return objects, err
}

// storing returns the entry's task, which also stores its result.
func (r *Runner) storing(ctx context.Context, e entry) task {
	if e.tool == nil {
		return e.task
	}
	r.Kit.Log.Debug("built", "unit", e.unit, "why", "no result has its key", "key", e.Key.String())
	return task{e.Job, func(value any, err error) {
		stored := value
		if objects, isBuild := value.([]manifest.Object); isBuild {
			value, stored = r.encodeObjects(objects)
		}
		if err == nil {
			e.tool.Remember(ctx, e.Key, stored)
		}
		e.done(value, err)
	}}
}
