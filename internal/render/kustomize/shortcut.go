package kustomize

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// shortcut makes a job's output from that of smaller jobs, which are quicker or which other jobs share.
type shortcut struct {
	why   string
	parts []Job
	// assemble is false on any doubt. The whole job is then built, and reports its own faults.
	assemble func(outputs [][]manifest.Object) (objects []manifest.Object, ok bool)
}

// takeShortcuts sees to the tasks, and returns those that still have to be built whole.
func (b *Builder) takeShortcuts(ctx context.Context, tasks []*task) []*task {
	if b.Kit.NoShortcuts {
		return tasks
	}
	var direct, indirect []*task
	var shortcuts []*shortcut
	var parts []Job
	for _, t := range tasks {
		found := b.schemasApart(ctx, t.Job)
		if found == nil {
			found = b.substitutionAlone(ctx, t.Job)
		}
		if found == nil {
			direct = append(direct, t)
			continue
		}
		indirect = append(indirect, t)
		shortcuts = append(shortcuts, found)
		parts = append(parts, found.parts...)
	}
	if len(indirect) == 0 {
		return direct
	}
	b.runAll(ctx, direct)
	results := b.Build(ctx, parts)
	var left []*task
	for i, t := range indirect {
		count := len(shortcuts[i].parts)
		if objects, ok := shortcuts[i].outputOf(results[:count]); ok {
			b.Kit.Log.Debug("assembled", "unit", t.Name, "why", shortcuts[i].why)
			b.keep(ctx, t, objects)
		} else {
			left = append(left, t)
		}
		results = results[count:]
	}
	return left
}

func (s *shortcut) outputOf(results []Result) (objects []manifest.Object, ok bool) {
	var outputs [][]manifest.Object
	for _, result := range results {
		if result.Err != nil {
			return nil, false
		}
		outputs = append(outputs, result.Objects)
	}
	return s.assemble(outputs)
}
