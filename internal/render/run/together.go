package run

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// ValidatedTogether has one helm process validate the values of all releases of a chart with a large schema. It needs Once.
func ValidatedTogether(r *Runner, next Stage) Stage {
	return func(ctx context.Context, tasks []task) {
		groups, others := r.groupsOf(ctx, tasks)
		if len(groups) == 0 {
			next(ctx, tasks)
			return
		}
		parallel.Both(func() { next(ctx, others) }, func() {
			tools.Each(r.Kit, groups, func(_ int, g group) { next(ctx, r.runTogether(ctx, g)) })
		})
	}
}

// group is tasks of one chart, and the first helm command of each.
type group struct {
	tasks    []task
	commands []helm.Template
}

// groupsOf finds the tasks that gain from being together. It leaves what-ifs with other values, which are not validated.
func (r *Runner) groupsOf(ctx context.Context, tasks []task) (groups []group, others []task) {
	if len(tasks) < 2 {
		return nil, tasks
	}
	commands := make([]helm.Template, len(tasks))
	keys := make([]cache.Key, len(tasks))
	tools.Each(r.Kit, tasks, func(i int, t task) {
		if command, isHelm := r.commandOf(ctx, t.Spec); isHelm {
			commands[i], keys[i] = command, command.ChartKey()
		}
	})
	byChart := map[cache.Key]group{}
	for i, key := range keys {
		byChart[key] = group{append(byChart[key].tasks, tasks[i]), append(byChart[key].commands, commands[i])}
	}
	gains := map[cache.Key]bool{}
	for key, g := range byChart {
		if gains[key] = key != (cache.Key{}) && r.helm.GainsTogether(g.commands[0], len(g.tasks)); gains[key] {
			groups = append(groups, g)
		}
	}
	for i, t := range tasks {
		if !gains[keys[i]] {
			others = append(others, t)
		}
	}
	return groups, others
}

func (r *Runner) commandOf(ctx context.Context, spec job.Spec) (command helm.Template, isHelm bool) {
	render, isRender := spec.(job.Render)
	if !isRender || render.Unvalidated || len(render.Open) > 0 {
		command, isHelm = spec.(helm.Template)
		return command, isHelm
	}
	chart, err := r.chart(ctx, render.Chart)
	if err != nil {
		return command, false
	}
	return r.helm.FirstCommand(ctx, render, chart), true
}

// runTogether returns the tasks that are left for the next stage.
func (r *Runner) runTogether(ctx context.Context, g group) (left []task) {
	// Renders would ask for their commands one by one. Those that no cache has come back here at once, and the renders then find the results.
	if _, isRender := g.tasks[0].Spec.(job.Render); isRender {
		var jobs []job.Job
		for _, command := range g.commands {
			jobs = append(jobs, job.New(command))
		}
		r.Run(ctx, jobs)
		return g.tasks
	}
	for i, output := range r.helm.TemplateTogether(ctx, g.commands) {
		if output == nil {
			left = append(left, g.tasks[i])
			continue
		}
		r.Kit.Log.Debug("validated", "unit", g.commands[i].ID, "why", "one process took the values of all releases of its chart")
		g.tasks[i].done(*output, nil)
	}
	return left
}
