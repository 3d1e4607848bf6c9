package walk_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk/walktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// tangle has units that take variables and values from one another, in any direction and through any depth. Some fail.
func tangle(seed int) *source.Side {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	const count = 8
	files := map[string]string{"clusters/prod/apps.yaml": "@ks apps ./apps\n"}
	for i := range count {
		parent := "clusters/prod/apps.yaml"
		if i > 0 && random.IntN(2) == 0 {
			parent = fmt.Sprintf("u%d/all.yaml", random.IntN(i))
		}
		kind := []string{"ConfigMap", "Secret"}[random.IntN(2)]
		from := fmt.Sprintf("{kind: %s, name: v%d, optional: %t}", kind, random.IntN(count+1), random.IntN(2) == 0)
		files[parent] += fmt.Sprintf("@ks u%d ./u%[1]d postBuild: {substitute: {OWN: o%[1]d}, substituteFrom: [%s]}\n", i, from)
		own := fmt.Sprintf("u%d/all.yaml", i)
		files[own] += fmt.Sprintf("@cm flux-system/v%d FROM: 'plain-${OWN}'\n@secret flux-system/v%[1]d FROM: 'secret-${OWN}'\n@cm out%[1]d a: '${FROM}'\n", i)
		files[own] += fmt.Sprintf("@hr flux-system/r%d valuesFrom: [{kind: ConfigMap, name: v%d, valuesKey: FROM, targetPath: a}]\n", i, random.IntN(count))
		if random.IntN(8) == 0 {
			files[fmt.Sprintf("u%d/kustomization.yaml", i)] = "resources: [all.yaml, gone.yaml]"
		}
	}
	var texts []string
	for name, text := range files {
		texts = append(texts, "-- "+name+" --\n"+text)
	}
	return walktest.Side(texts...)
}

func describe(state walk.State) map[manifest.ID]string {
	texts := map[manifest.ID]string{}
	for _, u := range state.Snapshot().Units {
		texts[u.ID] = u.Key.String() + " " + walktest.Describe(u)
	}
	return texts
}

func TestResultsMayComeInAnyOrder(t *testing.T) {
	for seed := range 30 {
		runner := walktest.NewRunner()
		start := walk.Start(runner.Root(t, tangle(seed)))
		want := describe(runner.Finish(t, start, walktest.Everything()))
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		state := start
		for results := []job.Result(nil); ; {
			before := describe(state)
			next, jobs, err := walk.Next(state, walktest.Everything(), results)
			if err != nil || !maps.Equal(before, describe(state)) {
				t.Fatalf("seed %d: Next changed the state that it was given, or failed: %v", seed, err)
			}
			if state = next; len(jobs) == 0 {
				break
			}
			random.Shuffle(len(jobs), func(a, b int) { jobs[a], jobs[b] = jobs[b], jobs[a] })
			results = runner.Run(t.Context(), jobs[:1+random.IntN(len(jobs))])
		}
		if got := describe(state); !maps.Equal(got, want) || len(got) < 3 {
			t.Errorf("seed %d gives\n%v\nand not\n%v", seed, got, want)
		}
	}
}

func TestAPartialDemandAgreesWithAWholeOne(t *testing.T) {
	spared := 0
	for seed := range 30 {
		runner := walktest.NewRunner()
		start := walk.Start(runner.Root(t, tangle(seed)))
		whole := describe(runner.Finish(t, start, walktest.Everything()))
		isChosen := func(u *model.Unit) bool { return strings.HasSuffix(u.ID.Name, strconv.Itoa(seed%8)) }
		partial := runner.Finish(t, start, walk.Demand{Build: isChosen, Plan: isChosen, Render: isChosen})
		got := describe(partial)
		for _, u := range partial.Snapshot().Units {
			switch {
			case u.State == model.Pending && !isChosen(u):
				spared++
				if !u.IsRelease() && !strings.HasPrefix(whole[u.ID], u.Key.String()) {
					t.Errorf("seed %d: %s has another key", seed, u.ID)
				}
			case got[u.ID] != whole[u.ID]:
				t.Errorf("seed %d: %s is\n%s\nand not\n%s", seed, u.ID, got[u.ID], whole[u.ID])
			}
		}
		if rest := describe(runner.Finish(t, partial, walktest.Everything())); !maps.Equal(rest, whole) {
			t.Errorf("seed %d: two demands in turn give\n%v\nand not\n%v", seed, rest, whole)
		}
	}
	if spared == 0 {
		t.Error("no partial demand left anything out")
	}
}

// built names the units whose builds or renders a runner has been given since it had this many jobs.
func built(runner *walktest.Runner, since int) string {
	var names []string
	for _, j := range runner.Jobs()[since:] {
		switch spec := j.Spec.(type) {
		case job.Build:
			names = append(names, spec.Name.Name)
		case job.Render:
			names = append(names, spec.ID.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestOnlyWhatIsNeededIsBuiltAndSuppliersComeFirst(t *testing.T) {
	runner := walktest.NewRunner()
	root := runner.Root(t, walktest.Side(`
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}
@ks idle ./idle
@ks vars ./vars
@ks values ./values
-- apps/a.yaml --
@hr web valuesFrom: [{kind: ConfigMap, name: values}]
@hr other
-- idle/a.yaml --
@pvc data
-- vars/a.yaml --
@cm flux-system/vars A: b
-- values/a.yaml --
@cm values values.yaml: 'a: b'`))
	since := len(runner.Jobs())
	isChosen := func(u *model.Unit) bool { return u.ID.Name == "apps" || u.ID.Name == "web" }
	runner.Finish(t, walk.Start(root), walk.Demand{Build: isChosen, Plan: isChosen, Render: isChosen})
	if got := built(runner, since); got != "flux-system vars apps values web" {
		t.Error(got)
	}
}

func TestUnitsAndSourcesOfAChartAreFollowed(t *testing.T) {
	runner := walktest.NewRunner()
	side := walktest.Side(`
-- apps/a.yaml --
@hr web values: {emit: ['@ks inner ./inner sourceRef: {name: second}', '@GitRepository second url: "https://git.example.invalid/fleet", ref: {branch: main}']}
-- inner/a.yaml --
@pvc data`)
	state := runner.Finish(t, walk.Start(runner.Root(t, side)), walktest.Everything())
	inner := modeltest.Named(state.Snapshot(), "inner")
	if inner.Parent.ID.Name != "web" || len(inner.Objects) != 1 || len(state.Snapshot().Sources) != 2 {
		t.Error(walktest.Describe(inner))
	}
	// A release that has been rendered is kept up to date, also if nobody asks for it again.
	state = runner.Finish(t, state, walk.Demand{Installed: model.IDs{inner.Parent.ID: true}})
	if got := walktest.Describe(modeltest.Named(state.Snapshot(), "web")); !strings.Contains(got, "Installed:true") || state.Snapshot().Unit(inner.ID) == nil {
		t.Error(got)
	}
}

func TestAUnitThatFeedsItselfEnds(t *testing.T) {
	runner := walktest.NewRunner()
	side := walktest.Side(`
-- clusters/prod/apps.yaml --
@ks apps ./apps postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}
-- apps/a.yaml --
@cm flux-system/vars GROWS: 'x${GROWS}'`)
	u := modeltest.Named(runner.Finish(t, walk.Start(runner.Root(t, side)), walktest.Everything()).Snapshot(), "apps")
	if u.State != model.Rendered || !slices.Contains(u.Notes, model.Note{Kind: model.Unsettled}) {
		t.Error(walktest.Describe(u))
	}
}

func TestACancelledWalkStops(t *testing.T) {
	runner := walktest.NewRunner()
	start := walk.Start(runner.Root(t, walktest.Side()))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (walk.Walker{Runner: runner}).Finish(ctx, start, walk.Demand{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
