package rehearsal

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// judge says which replies the real cluster would give too. It holds more than Git does, and has no stand-ins.
type judge struct {
	*plan
	replies       replies
	versionChosen bool
	schemas       *schema.Catalog
}

func (j judge) verdicts() []model.Verdict {
	oldReplies := map[manifest.ID]int{}
	for i, s := range j.Baseline.Steps {
		oldReplies[s.id()] = i
	}
	var verdicts []model.Verdict
	for i, s := range j.Change.Steps {
		r := j.replies.Change[i]
		if s.unit == nil || s.IsRecord && r.isAccepted() {
			continue
		}
		verdict := j.verdict(s, r)
		if at, existed := oldReplies[s.id()]; existed {
			old, oldReply := j.Baseline.Steps[at], j.replies.Baseline[at]
			verdict.Old = old.equals(s) && !oldReply.isAccepted() && oldReply.Message == r.Message
			if verdict.Result == model.NoChange && !old.isAsWritten {
				verdict.Result = model.Accepted
			}
		}
		verdicts = append(verdicts, verdict)
	}
	return append(verdicts, j.onUnboundAccounts()...)
}

// onUnboundAccounts gives a verdict on each unit whose service account has no rights in Git.
func (j judge) onUnboundAccounts() []model.Verdict {
	var verdicts []model.Verdict
	seen := map[*model.Unit]bool{nil: true}
	for _, s := range j.Change.Steps {
		if seen[s.unit] || len(j.Baseline.Steps) > 0 || j.mayHideRights() {
			continue
		}
		seen[s.unit] = true
		if account := accountOf(j.cluster, s.unit); j.unbound[account] {
			message := "no binding in Git gives " + account + " any rights, so its objects were applied with Flux's own"
			verdicts = append(verdicts, model.Verdict{Unit: s.unit.ID, Object: s.unit.ID, Result: model.RefusedWhenNew, Message: message})
		}
	}
	return verdicts
}

func (j judge) verdict(s step, r reply) model.Verdict {
	v := model.Verdict{Unit: s.unit.ID, Object: s.original.ID(), Origin: s.original.Origin, Pods: r.Pods}
	switch {
	case r.isAccepted() && r.Same && s.isAsWritten:
		v.Result = model.NoChange
		return v
	case r.isAccepted():
		return v
	case r.Code == 0:
		v.Result = j.onUnserved(s)
		r.Message = fmt.Sprintf("no matches for kind %q in version %q", s.Object.Kind(), s.Object.APIVersion())
		v.Field = []string{"apiVersion"}
	default:
		var own []cause
		v.Result, own = j.onRefusal(s, r)
		if len(own) > 0 {
			v.Field = fieldPath(own[0].Field)
		}
		if len(own) > 0 && len(own) < len(r.Causes) {
			r.Message = messageOf(own)
		}
	}
	v.Message = r.Message
	switch {
	case s.IsRecord:
		v.Message = "Helm cannot store the release: " + r.Message
		v.Field = []string{"spec", "serviceAccountName"}
	case r.Early:
		v.Message += "; Flux tries it before it applies what comes with it"
	}
	mayHavePassed := r.Lenient || r.Early && !j.hasBaseline || r.Update && s.mayBeSkipped
	if v.Result == model.Refused && mayHavePassed {
		v.Result = model.RefusedWhenNew
	}
	if s.Object.IsSecret() {
		v.Message = secret.Redact(v.Message, slices.Collect(maps.Values(s.Object.Data())))
	}
	v.Forcible = r.Update && slices.Contains([]int{http.StatusUnprocessableEntity, http.StatusConflict}, r.Code)
	v.Creatable = r.Creatable
	return v
}

func messageOf(causes []cause) string {
	var parts []string
	for _, c := range causes {
		parts = append(parts, c.Field+": "+c.Message)
	}
	return strings.Join(parts, ", ")
}

func (j judge) definitionOf(object manifest.Object) (step, bool) {
	at := slices.IndexFunc(j.all, func(s step) bool { return s.Object.IsCRD() && s.Object.DefinedKind() == kindOf(object) })
	if at < 0 {
		return step{}, false
	}
	return j.all[at], true
}

func (j judge) onUnserved(s step) model.Result {
	version := s.Object.APIVersion()
	if s.standIns.In(version + s.Object.Kind()) {
		return model.HoldsStandIn
	}
	if crd, defined := j.definitionOf(s.Object); defined {
		isServed := slices.ContainsFunc(crd.Object.Maps("spec", "versions"), func(v manifest.Object) bool {
			return v.Text("name") == path.Base(version) && v.Bool("served")
		})
		if isServed || crd.isBorrowed { // the CRD itself was refused, or may not be the cluster's
			return model.NoDefinition
		}
		return model.Refused
	}
	if !slices.ContainsFunc(manifest.KubernetesAPIs(), func(api manifest.API) bool { return manifest.GroupOf(api.APIVersion) == s.id().Group }) {
		return model.NoDefinition
	}
	_, stillExists := j.schemas.Validate(s.Object, schema.Sources{})
	mayBeServedThere := isPrerelease(version) || !j.versionChosen // a cluster can switch those on
	if stillExists && mayBeServedThere {
		return model.ServerTooOld
	}
	return model.Refused
}

func isPrerelease(version string) bool {
	return strings.Contains(version, "alpha") || strings.Contains(version, "beta")
}

// onRefusal also returns the causes that no stand-in explains.
func (j judge) onRefusal(s step, r reply) (model.Result, []cause) {
	says := func(text string) bool { return strings.Contains(r.Message, text) }
	holdsStandIn := len(s.standIns.FoundIn(map[string]any(s.Object))) > 0
	own := lists.Without(r.Causes, func(c cause) bool { return c.Field == "" || isGuess(s, c) || isAside(c) })
	hasFields := slices.ContainsFunc(r.Causes, func(c cause) bool { return c.Field != "" })
	switch {
	case r.Early && !isDenied(r):
		return model.Refused, nil
	case r.Code == http.StatusNotFound && says("rbac.authorization.k8s.io"): // a tenant binds a role that Git does not have
		return model.RefusedWhenNew, nil
	case r.Code == http.StatusNotFound:
		return model.NamespaceRefused, nil
	case says("field not declared in schema") && j.isNewerThanServer(s):
		return model.ServerTooOld, nil
	case len(own) > 0 && !slices.ContainsFunc(own, func(c cause) bool { return !j.mayBeAllowedThere(s, c) }):
		return model.ServerTooOld, nil
	case hasFields && len(own) == 0:
		return model.HoldsStandIn, nil
	case hasFields:
		return model.Refused, own
	case says("only dynamically provisioned pvc can be resized") && !j.declares("StorageClass", s.Object.Text("spec", "storageClassName")):
		return model.Accepted, nil
	case says("failed to configure") || says("no PriorityClass with name") || says("pod rejected: RuntimeClass"):
		return model.RefusedWhenNew, nil
	case isDenied(r) && j.mayHaveMoreRights(s.As):
		return model.RefusedWhenNew, nil
	case isDenied(r) || says("violates PodSecurity"):
		return model.Refused, nil
	case isUntyped(r) && holdsStandIn && namesGuessedField(s, r.Message):
		return model.HoldsStandIn, nil
	case !isUntyped(r) && holdsStandIn:
		return model.HoldsStandIn, nil
	}
	return model.Refused, nil
}

func isDenied(r reply) bool {
	return r.Code == http.StatusForbidden && regexp.MustCompile(`(?i)user "[^"]*"( cannot| \(groups)`).MatchString(r.Message)
}

// isAside covers the server's remark that it stopped early.
func isAside(c cause) bool {
	return strings.Contains(c.Message, "some validation rules were not checked")
}

func isGuess(s step, c cause) bool {
	if s.unit.Guessed && s.unit.IsRelease() && c.Reason == "FieldValueRequired" {
		return true
	}
	steps := fieldPath(c.Field)
	isCopied := s.Object.Text("metadata", "annotations", manifest.CopyFrom) != ""
	if hasUnknownData := isCopied || s.original.IsEncrypted(); hasUnknownData && slices.Contains(steps, "data") {
		return true
	}
	if s.standIns.In(c.Field + c.Message) {
		return true
	}
	// A message that quotes its value would have shown a stand-in.
	quoted := regexp.MustCompile(`^\w+ value: "([^"]*)"`).FindStringSubmatch(c.Message)
	quotesValue := quoted != nil && !slices.Contains([]string{"object", "array", "string"}, quoted[1])
	value := s.Object.At(steps...)
	if s.Object.IsSecret() && value == nil && len(steps) == 2 {
		value = s.Object.Data()[steps[1]]
	}
	return !quotesValue && len(s.standIns.FoundIn(value)) > 0
}

// namesGuessedField reads the message of an apply that could not be typed, which names fields and no values.
func namesGuessedField(s step, message string) bool {
	found := false
	s.Object.MapLeaves(func(path []string, leaf any) any {
		if s.standIns.In(manifest.Scalar(leaf)) {
			found = found || regexp.MustCompile(`\.`+regexp.QuoteMeta(lastKey(path))+`\b[^ ]*:`).MatchString(message)
		}
		return leaf
	})
	return found
}

func lastKey(path []string) string {
	for _, key := range slices.Backward(path) {
		if _, err := strconv.Atoi(key); err != nil {
			return key
		}
	}
	return ""
}

// fieldPath parses the server's spelling of a field, such as spec.ports[0].name or data[tls.key].
func fieldPath(field string) []string {
	var steps []string
	for _, match := range regexp.MustCompile(`\[([^\]]*)\]|([^.\[\]]+)`).FindAllStringSubmatch(strings.TrimPrefix(field, "<nil>"), -1) {
		steps = append(steps, match[1]+match[2])
	}
	return steps
}

// mayBeAllowedThere covers what a feature gate, or a newer version, lets through.
func (j judge) mayBeAllowedThere(s step, c cause) bool {
	usesImageVolume := slices.ContainsFunc(podOf(s.Object).Maps("spec", "volumes"), func(volume manifest.Object) bool { return volume["image"] != nil })
	switch {
	case regexp.MustCompile(`(?i)feature[ -]?gate`).MatchString(c.Message):
		return true
	case c.Field == "spec.minReplicas":
		return manifest.Scalar(s.Object.Get("spec", "minReplicas")) == "0"
	case strings.Contains(c.Field, "volume"):
		return usesImageVolume
	}
	_, isCustom := j.definitionOf(s.Object)
	return isCustom && c.Reason == "FieldValueNotSupported" && j.isNewerThanServer(s)
}

// isNewerThanServer reports whether the newest schemas, which are built in, know every field of an object.
func (j judge) isNewerThanServer(s step) bool {
	crd, isCustom := j.definitionOf(s.Object)
	isTheClustersOwn := j.versionChosen
	if isCustom {
		isTheClustersOwn = !crd.isBorrowed
	}
	if isTheClustersOwn {
		return false
	}
	violations, known := j.schemas.Validate(s.Object, schema.Sources{})
	return known && len(violations) == 0
}

func (j judge) declares(kind, name string) bool {
	return slices.ContainsFunc(j.all, func(s step) bool { return s.Object.Kind() == kind && s.id().Name == name })
}

func (j judge) mayHideRights() bool {
	return slices.ContainsFunc(j.cluster.Units, func(u *model.Unit) bool {
		return u.Unrendered() && !u.IsRelease() && slices.ContainsFunc([]string{"RoleBinding", "ClusterRoleBinding"}, u.MayHold)
	})
}

// mayHaveMoreRights holds if an account is bound to a role that Git does not have, or a skipped unit may bind it.
func (j judge) mayHaveMoreRights(account string) bool {
	return j.mayHideRights() || slices.ContainsFunc(j.all, func(s step) bool {
		role := s.Object.Map("roleRef")
		isBuiltIn := slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, role.Text("name")) || strings.HasPrefix(role.Text("name"), "system:")
		binds := slices.ContainsFunc(s.Object.Maps("subjects"), func(subject manifest.Object) bool { return accountName(s, subject) == account })
		return binds && !isBuiltIn && !j.declares(role.Kind(), role.Text("name"))
	})
}
