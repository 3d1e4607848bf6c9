package rehearsal

import (
	"cmp"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// script is all that a server is sent.
type script struct {
	// Namespaces are those that the steps use, and that Git does not create in time.
	Namespaces       []string
	Baseline, Change act
}

// act brings the server to one side.
type act struct {
	Prune []manifest.Object
	Steps []step
}

// plan is a script, and what is needed to judge the replies to it.
type plan struct {
	script
	cluster     *model.Snapshot
	hasBaseline bool
	// all has every step of the new side, also those that the script leaves out.
	all      []step
	uncalled []manifest.ID
	// unbound are the service accounts to which Git gives no rights. Their steps run as Flux itself.
	unbound map[string]bool
}

func newPlan(before, after *model.Snapshot, maker stepper, borrowed []manifest.Object) *plan {
	p := &plan{cluster: after, hasBaseline: before != nil, unbound: map[string]bool{}}
	side := func(sides model.Sides) []step {
		steps := maker.stepsOf(sides)
		if maker.destination == "" {
			steps = append(supplied(steps, sides.After.Assumed, borrowed), steps...)
		}
		return p.withoutUnboundAccounts(steps)
	}
	var old []step
	if before != nil {
		old = side(model.Sides{After: before})
		clear(p.unbound)
	}
	p.all = side(model.Sides{Before: before, After: after})
	if before == nil {
		p.Change.Steps = withUnusedCRDs(p.all, func(s step) (step, bool) {
			s.DryRun = true
			return s, s.unit != nil
		})
	} else {
		p.narrow(old)
	}
	p.Change.Steps = staged(p.Change.Steps, after.Flux) // the baseline may have come about in several changes
	p.Namespaces = missingNamespaces(p.Baseline.Steps, p.Change.Steps)
	for _, s := range p.all {
		if callsOut(s.id()) || hasConversionWebhook(s.original.Object) {
			p.uncalled = append(p.uncalled, s.id())
		}
	}
	return p
}

// supplied makes steps of the objects that exist outside Git, and that can bear on others.
func supplied(steps []step, assumed, borrowed []manifest.Object) []step {
	known := model.IDs{}
	for _, s := range steps {
		known[s.id()] = true
	}
	var extra []step
	for i, object := range slices.Concat(assumed, borrowed) {
		if id := object.ID(); !known[id] && !object.IsSecret() && !callsOut(id) {
			known[id] = true
			extra = append(extra, step{Object: disarm(withoutServerFields(object)), ServerSide: model.Yes, isBorrowed: i >= len(assumed)})
		}
	}
	return extra
}

// withoutServerFields lets an object that was copied from a cluster be applied to another.
func withoutServerFields(object manifest.Object) manifest.Object {
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		object = object.With(nil, "metadata", field)
	}
	return object.With(nil, "status")
}

func (p *plan) withoutUnboundAccounts(steps []step) []step {
	bound := map[string]bool{}
	for _, s := range steps {
		for _, subject := range s.Object.Maps("subjects") {
			bound[accountName(s, subject)] = true
		}
	}
	for i, s := range steps {
		if s.As != "" && !bound[s.As] && !bound["system:serviceaccounts:"+s.unit.ID.Namespace] {
			p.unbound[s.As] = true
			steps[i].As = ""
		}
	}
	return steps
}

func accountName(binding step, subject manifest.Object) string {
	if subject.Kind() != "ServiceAccount" {
		return subject.Text("name")
	}
	return "system:serviceaccount:" + cmp.Or(subject.Text("namespace"), binding.id().Namespace) + ":" + subject.Text("name")
}

func kindOf(object manifest.Object) manifest.ID {
	return manifest.ID{Group: manifest.GroupOf(object.APIVersion()), Kind: object.Kind()}
}

// parameterKinds are the kinds from which policies take their parameters.
func parameterKinds(steps []step) model.IDs {
	kinds := model.IDs{}
	for _, s := range steps {
		if kind := s.Object.Map("spec", "paramKind"); kind != nil {
			kinds[kindOf(kind)] = true
		}
	}
	return kinds
}

// withUnusedCRDs changes or drops the CRDs that no step needs. Serving one costs more than all its instances do.
func withUnusedCRDs(steps []step, change func(step) (changed step, keep bool)) []step {
	used := parameterKinds(steps)
	for _, s := range steps {
		used[kindOf(s.Object)] = true
	}
	var kept []step
	for _, s := range steps {
		keep := true
		if s.Object.IsCRD() && !used[s.Object.DefinedKind()] {
			s, keep = change(s)
		}
		if keep {
			kept = append(kept, s)
		}
	}
	return kept
}

// narrow keeps of the two sides what changes, what that bears on, and what bears on either.
func (p *plan) narrow(old []step) {
	was, is := byID(old), byID(p.all)
	changed := model.IDs{}
	var context []step
	parameters := parameterKinds(slices.Concat(old, p.all))
	for _, s := range slices.Concat(old, p.all) {
		a, b := was[s.id()], is[s.id()]
		if changed[s.id()] || a.equals(b) {
			continue
		}
		changed[s.id()] = true
		if s.phase() <= classes || parameters[kindOf(s.Object)] {
			context = append(context, s)
		}
		if b.Object == nil && p.isPruned(s) {
			p.Change.Prune = append(p.Change.Prune, s.Object)
		}
	}
	isTried := func(s step) bool {
		return changed[s.id()] || slices.ContainsFunc(context, func(c step) bool { return parameters[kindOf(c.Object)] || bearsOn(c, s) })
	}
	isNeeded := func(s step) bool { return isTried(s) || s.phase() < rest || parameters[kindOf(s.Object)] }
	keepChanged := func(s step) (step, bool) { return s, changed[s.id()] }
	both := withUnusedCRDs(slices.DeleteFunc(slices.Concat(old, p.all), func(s step) bool { return !isNeeded(s) }), keepChanged)
	needed := byID(both)
	p.Baseline.Steps = lists.Without(old, func(s step) bool { return needed[s.id()].Object == nil })
	p.Change.Steps = lists.Without(p.all, func(s step) bool { return needed[s.id()].Object == nil || !isTried(s) })
}

func byID(steps []step) map[manifest.ID]step {
	found := make(map[manifest.ID]step, len(steps))
	for _, s := range steps {
		found[s.id()] = s
	}
	return found
}

func bearsOn(context, s step) bool {
	id := context.id()
	switch {
	case context.Object.IsCRD():
		return context.Object.DefinedKind() == kindOf(s.Object)
	case id.Is("", manifest.Namespace):
		return s.id().Namespace == id.Name
	case id.Is("", "LimitRange"):
		return s.id().Namespace == id.Namespace
	case id.Group == rbacGroup:
		return s.As != ""
	}
	return id.Group == admissionGroup
}

// isPruned reports whether an object that leaves is gone by the time that the cluster settles.
func (p *plan) isPruned(s step) bool {
	if s.unit == nil || s.DryRun || s.phase() == definitions {
		return false
	}
	for _, u := range s.unit.Lineage() {
		if later := p.cluster.Unit(u.ID); later != nil && later.State != model.Rendered {
			return false
		}
	}
	later := p.cluster.Unit(s.unit.ID)
	keepsObjects := s.unit.Is(manifest.Kustomization) && !cmp.Or(later, s.unit).Manifest.Bool("spec", "prune")
	// A unit prunes only after it has applied, so its new Service meets its old one.
	blocksItsUnit := later != nil && s.phase() == contested && slices.ContainsFunc(p.all, func(other step) bool {
		return other.unit == later && other.phase() == contested
	})
	return !keepsObjects && !blocksItsUnit
}

func missingNamespaces(acts ...[]step) []string {
	known := map[string]bool{"": true}
	var missing []string
	for _, steps := range acts {
		for _, s := range steps {
			if s.id().Is("", manifest.Namespace) && !s.DryRun {
				known[s.id().Name] = true
			}
		}
		for _, s := range steps {
			if name := s.id().Namespace; !known[name] {
				known[name] = true
				missing = append(missing, name)
			}
		}
	}
	return missing
}
