package policy

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// DropUnchanged takes out of two plans the objects that are the same in both, and meet the same policies. Those can give no news.
func DropUnchanged(before, after *Plan) {
	hasSameContext := before.filters == after.filters && reflect.DeepEqual(before.sources, after.sources) && reflect.DeepEqual(before.unrunMutations, after.unrunMutations)
	hasSameRules := func(a, b model.PolicyRun) bool {
		return reflect.DeepEqual(a.Policies, b.Policies) && reflect.DeepEqual(a.Exceptions, b.Exceptions)
	}
	if !hasSameContext || !slices.EqualFunc(before.Runs, after.Runs, hasSameRules) {
		return
	}
	isSame := func(object manifest.Object) bool {
		id := object.ID()
		hasSameNamespace := reflect.DeepEqual(before.namespaces[id.Namespace], after.namespaces[id.Namespace])
		return hasSameNamespace && reflect.DeepEqual(before.objects[id].Object.Object, after.objects[id].Object.Object)
	}
	for _, plan := range []*Plan{before, after} {
		for i, run := range plan.Runs {
			plan.Runs[i].Objects = lists.Without(run.Objects, isSame)
		}
		plan.Runs = lists.Filter(plan.Runs, func(run model.PolicyRun) bool { return len(run.Objects) > 0 })
		plan.isOfChange = true
	}
}
