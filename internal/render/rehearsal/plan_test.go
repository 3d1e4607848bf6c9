package rehearsal

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

func names(steps []step) string {
	var list []string
	for _, s := range steps {
		if s.unit == nil || s.unit.ID.Name == "apps" {
			list = append(list, s.id().Name)
		}
	}
	return strings.Join(list, " ")
}

func newStepper() stepper { return stepper{schemas: &schema.Catalog{}, addresses: addressBook{}} }

const fleet = `
-- apps/a.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
@cm shop/inside a: b
@cm other/outside a: b
-- apps/b.yaml --
@cm edited a: b
`

func TestAChangeTriesOnlyWhatItBearsOn(t *testing.T) {
	for _, c := range []struct{ change, baseline, tried string }{
		{"", "shop", ""},
		{"-- apps/b.yaml --\n@cm edited a: c", "shop edited", "edited"},
		{strings.Replace(fleet, "name: shop}", "name: shop, labels: {a: b}}", 1), "shop inside", "shop inside"},
		{"-- apps/c.yaml --\n{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}", "shop inside outside edited", "shop inside outside edited p"},
	} {
		p := newPlan(modeltest.Snapshot(fleet), modeltest.Snapshot(fleet, c.change), newStepper(), nil)
		if was, is := names(p.Baseline.Steps), names(p.Change.Steps); was != c.baseline || is != c.tried {
			t.Errorf("%q: the baseline has %q and the change %q", c.change, was, is)
		}
	}
}

func TestMissingNamespacesAreSupplied(t *testing.T) {
	got := newPlan(nil, modeltest.Snapshot(fleet), newStepper(), nil).Namespaces
	if !slices.Contains(got, "other") || slices.Contains(got, "shop") {
		t.Error(got)
	}
}

func TestWhichRefusalsCount(t *testing.T) {
	invalid := func(field, message string) reply {
		return reply{Code: 422, Causes: []cause{{Field: field, Message: message}}}
	}
	const autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {minReplicas: 0}}"
	for _, c := range []struct {
		object string
		reply  reply
		want   model.Result
	}{
		{"@cm a k: placeholder-k, l: real", invalid("data[l]", "Too long"), model.Refused},
		{"@cm a k: placeholder-k, l: real", invalid("data[k]", "Too long"), model.HoldsStandIn},
		{"@cm a k: placeholder-k", invalid("data", `Invalid value: "a b": no key`), model.Refused},
		{"@cm a k: placeholder-k", reply{Code: 422, Message: "ValidatingAdmissionPolicy 'p' denied request"}, model.HoldsStandIn},
		{"@cm a k: v", reply{Code: 422, Message: "ValidatingAdmissionPolicy 'p' failed to configure binding"}, model.RefusedWhenNew},
		{"@cm a k: v", reply{Code: 404}, model.NamespaceRefused},
		{autoscaler, invalid("spec.minReplicas", "Invalid value: 0"), model.ServerTooOld},
		{autoscaler, invalid("spec.maxReplicas", "Required value"), model.Refused},
		{"{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: a}}", reply{}, model.Refused},
		{"{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: a}}", reply{}, model.ServerTooOld},
		{"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}", reply{}, model.NoDefinition},
	} {
		snapshot := modeltest.Snapshot("-- apps/a.yaml --\n" + c.object)
		modeltest.Named(snapshot, "apps").StandIns = secret.StandIns{"placeholder-k"}
		j := judge{plan: newPlan(nil, snapshot, newStepper(), nil), schemas: &schema.Catalog{}}
		if got := j.verdict(j.all[len(j.all)-1], c.reply); got.Result != c.want {
			t.Errorf("%s with %+v gives %d, want %d", c.object, c.reply, got.Result, c.want)
		}
	}
}
