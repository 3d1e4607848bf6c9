package rehearsal

import (
	"cmp"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
)

// replies has one reply for each step of a script.
type replies struct{ Baseline, Change []reply }

// reply is what the server made of a step.
type reply struct {
	// Code is 0 if the server has no such kind.
	Code    int
	Message string
	Causes  []cause
	// Pods is true if the object was accepted, and its pods were not.
	Pods bool
	// Update is true if the object existed. Same then says that it stayed as it was, and Creatable that only its past was refused.
	Update, Same, Creatable bool
	// Lenient is true if only a server-side apply refused it.
	Lenient bool
	// Early is true if it was refused only since the rest of its stage had not been written.
	Early bool
}

type cause struct{ Reason, Field, Message string }

func (r reply) isAccepted() bool { return r.Code/100 == 2 }

// mayPassLater holds for a refusal that another object can lift.
func (r reply) mayPassLater() bool {
	return r.Code == http.StatusForbidden || r.Code == http.StatusNotFound || strings.Contains(r.Message, policyMark)
}

const policyMark = "ValidatingAdmissionPolicy"

func replyOf(answer apiserver.Answer) reply {
	r := reply{Code: answer.Code}
	if answer.OK() {
		return r
	}
	r.Message = answer.Message()
	for _, c := range answer.Body.Maps("details", "causes") {
		r.Causes = append(r.Causes, cause{c.Text("reason"), c.Text("field"), c.Text("message")})
	}
	if len(r.Causes) == 1 && r.Causes[0].Field == "patch" { // it quotes the whole object that it could not read
		_, why, _ := strings.Cut(r.Message, `}": `)
		return reply{Code: http.StatusBadRequest, Message: cmp.Or(why, "the patched object cannot be read")}
	}
	return r
}

// stage is a server, and what has been applied to it.
type stage struct {
	*apiserver.Server
	canaries int

	mu        sync.Mutex
	resources map[string]map[string]apiserver.Resource // by version, then kind
	live      map[manifest.ID]liveObject
}

func perform(server *apiserver.Server, s script) (got replies, err error) {
	st := &stage{Server: server, resources: map[string]map[string]apiserver.Resource{}, live: map[manifest.ID]liveObject{}}
	if err = st.supplyNamespaces(s.Namespaces); err != nil {
		return got, err
	}
	if got.Baseline, err = st.play(s.Baseline); err != nil {
		return got, err
	}
	got.Change, err = st.play(s.Change)
	return got, err
}

// play tries each step until nothing more gets through, as Flux's retries do.
func (st *stage) play(a act) ([]reply, error) {
	got := make([]reply, len(a.Steps))
	if err := st.prune(a); err != nil {
		return nil, err
	}
	tried := make([]bool, len(a.Steps))
	held := stagesOf(a.Steps)
	early := map[int]reply{}
	for {
		isOpen := func(i int) bool { return held[a.Steps[i].Stage] == nil && (!tried[i] || got[i].mayPassLater()) }
		if err := st.settle(a.Steps, isOpen, tried, got); err != nil {
			return nil, err
		}
		if len(held) == 0 {
			break
		}
		if err := st.release(a.Steps, held, early); err != nil {
			return nil, err
		}
	}
	for i, refusal := range early {
		if got[i].isAccepted() {
			got[i] = refusal
		}
	}
	return got, inParallel(len(a.Steps), func(i int) error { return st.tryPods(a.Steps[i], &got[i]) })
}

// settle applies the open steps, phase by phase, while any gets through.
func (st *stage) settle(steps []step, isOpen func(i int) bool, tried []bool, got []reply) error {
	for _, last := range []phase{classes, rest} {
		for progress := true; progress; {
			progress = false
			for current := range last + 1 {
				var due []int
				for i, s := range steps {
					if isOpen(i) && s.phase() == current {
						due = append(due, i)
						tried[i] = true
					}
				}
				accepted, err := st.applyAll(steps, due, got)
				if err == nil && accepted {
					err = st.catchUp(current, steps)
				}
				if err != nil {
					return err
				}
				progress = progress || accepted
			}
		}
	}
	return nil
}

// applyAll applies steps of one phase, and reports whether any was accepted. Two steps for one object keep their order.
func (st *stage) applyAll(steps []step, due []int, got []reply) (accepted bool, err error) {
	byObject := map[manifest.ID][]int{}
	for _, i := range due {
		queue := steps[i].id()
		if current := steps[i].phase(); current == contested || current == classes {
			queue = manifest.ID{}
		}
		byObject[queue] = append(byObject[queue], i)
	}
	queues := slices.Collect(maps.Values(byObject))
	err = inParallel(len(queues), func(queue int) (err error) {
		for _, i := range queues[queue] {
			if got[i], err = st.apply(steps[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return slices.ContainsFunc(due, func(i int) bool { return got[i].isAccepted() }), err
}

func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (st *stage) resourceOf(object manifest.Object) (resource apiserver.Resource, served bool, err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	version := object.APIVersion()
	if st.resources[version] == nil {
		st.resources[version], err = st.Resources(version)
	}
	resource, served = st.resources[version][object.Kind()]
	return resource, served, err
}

func (st *stage) prune(a act) error {
	pruned := map[phase]bool{}
	for _, object := range a.Prune {
		resource, served, err := st.resourceOf(object)
		if served {
			_, err = st.Do(apiserver.Request{Method: http.MethodDelete, Path: resource.Path(object.ID())})
			pruned[step{Object: object}.phase()] = true
		}
		if err != nil {
			return err
		}
	}
	for _, current := range slices.Sorted(maps.Keys(pruned)) {
		if err := st.catchUp(current, a.Steps); err != nil {
			return err
		}
	}
	return nil
}
