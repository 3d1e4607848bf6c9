package rehearsal

import (
	"errors"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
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
	return r
}

// stage is a server, and what has been applied to it.
type stage struct {
	*apiserver.Server
	canaries int

	mu        sync.Mutex
	resources map[string]map[string]apiserver.Resource // by version, then kind
	live      map[manifest.ID]cache.Key                // the hash of each object as the server has it
}

func perform(server *apiserver.Server, s script) (got replies, err error) {
	st := &stage{Server: server, resources: map[string]map[string]apiserver.Resource{}, live: map[manifest.ID]cache.Key{}}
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
	for _, last := range []phase{classes, rest} {
		for progress := true; progress; {
			progress = false
			for current := range last + 1 {
				var due []int
				for i, s := range a.Steps {
					if isOpen := !tried[i] || got[i].mayPassLater(); isOpen && s.phase() == current {
						due = append(due, i)
						tried[i] = true
					}
				}
				accepted, err := st.applyAll(a.Steps, due, got)
				if err == nil && accepted {
					err = st.catchUp(current, a.Steps)
				}
				if err != nil {
					return nil, err
				}
				progress = progress || accepted
			}
		}
	}
	return got, inParallel(len(a.Steps), func(i int) error { return st.tryPods(a.Steps[i], &got[i]) })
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

func (st *stage) apply(s step) (reply, error) {
	resource, served, err := st.resourceOf(s.Object)
	if !served {
		return reply{}, err
	}
	id := s.id()
	if !resource.Namespaced {
		id.Namespace = ""
	} else if id.Namespace == "" {
		return reply{Code: http.StatusBadRequest, Message: "namespace not specified"}, nil
	}
	st.mu.Lock()
	was, exists := st.live[id]
	st.mu.Unlock()
	if exists && s.OnlyCreate {
		return reply{Code: http.StatusOK}, nil
	}
	request := apiserver.Request{Method: http.MethodPatch, Path: resource.Path(id), Body: s.Object, As: s.As, DryRun: s.DryRun}
	create := apiserver.Request{Method: http.MethodPost, Path: resource.Collection(id.Namespace), Body: s.Object, As: s.As, DryRun: true}
	answer, err := st.patiently(request)
	r := replyOf(answer)
	r.Update = exists
	switch {
	case err != nil:
	case answer.OK() && !s.DryRun:
		is := cache.KeyOf("object", withoutServerFields(answer.Body))
		r.Same = exists && was == is && isKeptIn(map[string]any(s.Object), map[string]any(answer.Body))
		st.mu.Lock()
		st.live[id] = is
		st.mu.Unlock()
		if id.Is("", manifest.Claim) {
			err = st.Bind(answer.Body)
		}
	case s.ByHelm && isUntyped(r):
		if answer, err = st.Do(create); isValid(answer) {
			r.Lenient = true
		} else {
			r = replyOf(answer)
		}
	case exists && !answer.OK():
		answer, err = st.Do(create)
		r.Creatable = isValid(answer)
	}
	return r, err
}

// patiently sends a request again while the server is not ready for it.
func (st *stage) patiently(request apiserver.Request) (answer apiserver.Answer, err error) {
	const attempts = 200
	attempt := 0
	err = st.Await(func() (bool, error) {
		attempt++
		answer, err = st.Do(request)
		isBusy := slices.Contains([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, answer.Code)
		if isBusy && attempt == attempts {
			return false, errors.New(answer.Message())
		}
		isEarly := strings.Contains(answer.Message(), "not yet synced") && attempt < attempts
		return !isBusy && !isEarly, err
	})
	return answer, err
}

// isUntyped holds for an object that a server-side apply cannot read: a field is unknown, repeated or of the wrong type.
func isUntyped(r reply) bool {
	return strings.Contains(r.Message, "failed to create typed patch object")
}

// isValid reads the answer to a trial create. The server looks at what exists only after it has validated.
func isValid(answer apiserver.Answer) bool {
	return answer.OK() || answer.Code == http.StatusConflict || strings.Contains(answer.Message(), "already allocated")
}

// isKeptIn is false if the server dropped a field, as it does in silence with one whose feature is off.
func isKeptIn(sent, kept any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		fields, _ := kept.(map[string]any)
		for name, value := range sent {
			if !isKeptIn(value, fields[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := kept.([]any)
		return len(items) >= len(sent) && slices.EqualFunc(sent, items[:len(sent)], isKeptIn)
	}
	return kept != nil || slices.Contains([]string{"", "false", "0"}, manifest.Scalar(sent))
}

// tryPods stands in for a workload's controller, since admission looks at pods only when they are made.
func (st *stage) tryPods(s step, r *reply) error {
	pod := podOf(s.Object)
	exists := r.isAccepted() || r.Lenient
	if pod == nil || !exists {
		return nil
	}
	pods := apiserver.Resource{APIVersion: "v1", Plural: "pods", Namespaced: true}
	answer, err := st.patiently(apiserver.Request{Method: http.MethodPost, Path: pods.Collection(s.id().Namespace), Body: pod, DryRun: true})
	if answer.Code == http.StatusForbidden || strings.Contains(answer.Message(), policyMark) {
		*r = replyOf(answer)
		r.Pods = true
	}
	return err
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
