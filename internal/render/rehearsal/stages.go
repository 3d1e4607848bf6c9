package rehearsal

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// kustomize-controller applies definitions, then classes, and then the rest, and tries all of a stage before it writes any of it.
// So no object can count on another of its stage. That matters only to a Pod and its account, and to the rights of a tenant.

// staged marks the steps of the last stage for which it may matter.
func staged(steps []step, flux model.Flux) []step {
	byUnit := map[*model.Unit][]int{}
	for i, s := range steps {
		isDefinition := s.id().Is(rbacGroup, "ClusterRole") && !flux.Predates(7)
		isLate := s.phase() == rest && !strings.HasSuffix(s.id().Kind, "Class") || s.phase() == rights && !isDefinition
		if s.unit != nil && s.unit.Is(manifest.Kustomization) && isLate {
			byUnit[s.unit] = append(byUnit[s.unit], i)
		}
	}
	steps = slices.Clone(steps)
	for u, stage := range byUnit {
		has := func(holds func(step) bool) bool {
			return slices.ContainsFunc(stage, func(i int) bool { return holds(steps[i]) })
		}
		isTenant := has(func(s step) bool { return s.As != "" && s.phase() == rights })
		hasPod := has(func(s step) bool { return s.id().Is("", "Pod") })
		for _, i := range stage {
			if id := steps[i].id(); isTenant || hasPod && (id.Is("", "Pod") || id.Is("", "ServiceAccount")) {
				steps[i].Stage = u.ID.String()
			}
		}
	}
	return steps
}

// stagesOf has the indexes of the steps of each stage.
func stagesOf(steps []step) map[string][]int {
	stages := map[string][]int{}
	for i, s := range steps {
		if s.Stage != "" {
			stages[s.Stage] = append(stages[s.Stage], i)
		}
	}
	return stages
}

// release takes from the held stages those that nothing keeps back. If there are none, Flux would never write the others.
// They are then released all the same, so that they hide nothing else, and early gets their refusals.
func (st *stage) release(steps []step, held map[string][]int, early map[int]reply) error {
	refusals := map[int]reply{}
	count := len(held)
	for name, stage := range held {
		got := make([]reply, len(stage))
		err := inParallel(len(stage), func(i int) (err error) {
			got[i], err = st.try(steps[stage[i]], steps, stage)
			return err
		})
		if err != nil {
			return err
		}
		for i, r := range got {
			if r.mayPassLater() {
				r.Early = true
				refusals[stage[i]] = r
			}
		}
		if !slices.ContainsFunc(got, reply.mayPassLater) {
			delete(held, name)
		}
	}
	if len(held) == count {
		maps.Copy(early, refusals)
		clear(held)
	}
	return nil
}

// try also stands in for the admission of a Pod by its account, which is off since no controller makes accounts here.
func (st *stage) try(s step, steps []step, stage []int) (reply, error) {
	account := manifest.ID{Kind: "ServiceAccount", Namespace: s.id().Namespace, Name: s.Object.Text("spec", "serviceAccountName")}
	comesWithIt := slices.ContainsFunc(stage, func(i int) bool { return steps[i].id() == account })
	if s.id().Is("", "Pod") && comesWithIt && account.Name != "default" && st.liveOf(account).sent == nil {
		return reply{Code: http.StatusForbidden, Message: "no Pod is admitted without its account, " + account.String()}, nil
	}
	s.DryRun = true
	return st.apply(s)
}
