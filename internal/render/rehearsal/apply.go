package rehearsal

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
)

// This file sends one object, as its unit's controller would.

// liveObject is one that the server has.
type liveObject struct {
	sent manifest.Object
	// sum is the hash of what the server made of it.
	sum cache.Key
}

// target is where a step goes.
type target struct {
	apiserver.Resource
	id manifest.ID
	// live has no object if the server has none.
	live liveObject
}

func (st *stage) liveOf(id manifest.ID) liveObject {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.live[id]
}

func (st *stage) apply(s step) (reply, error) {
	resource, served, err := st.resourceOf(s.Object)
	if !served {
		return reply{}, err
	}
	to := target{Resource: resource, id: s.id()}
	if !resource.Namespaced {
		to.id.Namespace = ""
	} else if to.id.Namespace == "" {
		return reply{Code: http.StatusBadRequest, Message: "namespace not specified"}, nil
	}
	to.live = st.liveOf(to.id)
	switch {
	case s.IsRecord:
		return st.tryRecord(s, to)
	case to.live.sent != nil && s.OnlyCreate:
		return reply{Code: http.StatusOK}, nil
	case s.ServerSide == model.No:
		return st.send(s, to, st.createOrPatch)
	}
	strict, err := st.send(s, to, st.applyServerSide)
	if err != nil || s.ServerSide == model.Yes || strict.isAccepted() || strict.mayPassLater() {
		return strict, err
	}
	lenient, err := st.send(s, to, st.createOrPatch)
	if !lenient.isAccepted() {
		return lenient, err
	}
	strict.Lenient = true
	return strict, err
}

func (st *stage) send(s step, to target, method func(step, target) (apiserver.Answer, error)) (reply, error) {
	answer, err := method(s, to)
	r := replyOf(answer)
	r.Update = to.live.sent != nil
	switch {
	case err != nil:
	case answer.OK() && !s.DryRun:
		is := liveObject{s.Object, cache.KeyOf("object", withoutServerFields(answer.Body))}
		r.Same = to.live.sum == is.sum && isKeptIn(map[string]any(s.Object), map[string]any(answer.Body))
		st.mu.Lock()
		st.live[to.id] = is
		st.mu.Unlock()
		if to.id.Is("", manifest.Claim) {
			err = st.Bind(answer.Body)
		}
	case r.Update && !answer.OK():
		answer, err = st.Do(apiserver.Request{Method: http.MethodPost, Path: to.Collection(to.id.Namespace), Body: s.Object, As: s.As, DryRun: true})
		r.Creatable = isValid(answer)
	}
	return r, err
}

func (st *stage) applyServerSide(s step, to target) (apiserver.Answer, error) {
	return st.patiently(apiserver.Request{Method: http.MethodPatch, Path: to.Path(to.id), Body: s.Object, As: s.As, DryRun: s.DryRun})
}

// createOrPatch is the way of Helm 3. It also patches what the server has from its start.
func (st *stage) createOrPatch(s step, to target) (apiserver.Answer, error) {
	if to.live.sent == nil {
		answer, err := st.patiently(apiserver.Request{Method: http.MethodPost, Path: to.Collection(to.id.Namespace), Body: s.Object, As: s.As, DryRun: s.DryRun})
		if answer.Body.Text("reason") != "AlreadyExists" {
			return answer, err
		}
	}
	patch := mergePatch(to.live.sent, s.Object)
	// Helm sends a strategic merge patch, in which a new strategy replaces all of the old one.
	if strategy := patch.Map("spec", "strategy"); strategy != nil && to.id.Is("apps", "Deployment") && s.Object.Get("spec", "strategy", "rollingUpdate") == nil {
		strategy["rollingUpdate"] = nil
	}
	return st.patiently(apiserver.Request{Method: http.MethodPatch, IsMerge: true, Path: to.Path(to.id), Body: patch, As: s.As, DryRun: s.DryRun})
}

// mergePatch leads from one version to the next, and leaves alone what the server has added.
func mergePatch(was, is manifest.Object) manifest.Object {
	patch := manifest.Object{}
	for key := range was {
		if is[key] == nil && was[key] != nil {
			patch[key] = nil
		}
	}
	for key, value := range is {
		switch inner := is.Map(key); {
		case reflect.DeepEqual(was[key], value):
		case inner != nil:
			patch[key] = map[string]any(mergePatch(was.Map(key), inner))
		default:
			patch[key] = value
		}
	}
	return patch
}

// tryRecord makes the calls by which Helm finds the earlier records of a release, writes a new one, and marks it as deployed.
func (st *stage) tryRecord(s step, to target) (reply, error) {
	for _, request := range []apiserver.Request{
		{Method: http.MethodGet, Path: to.Collection(to.id.Namespace)},
		{Method: http.MethodPost, Path: to.Collection(to.id.Namespace), Body: s.Object, DryRun: true},
		{Method: http.MethodPut, Path: to.Path(to.id), Body: s.Object, DryRun: true},
	} {
		request.As = s.As
		if answer, err := st.patiently(request); err != nil || answer.Code == http.StatusForbidden {
			return replyOf(answer), err
		}
	}
	return reply{Code: http.StatusOK}, nil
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
