package rehearsal

import (
	"reflect"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file turns a cluster's units into steps.

// stepper makes the steps of both sides for one destination.
type stepper struct {
	destination string
	schemas     *schema.Catalog
	addresses   addressBook
}

// stepsOf lists what the later of two sides applies, each unit after those that it waits for.
func (m stepper) stepsOf(sides model.Sides) []step {
	var steps []step
	definitions := sides.Definitions()
	for _, u := range inOrder(sides.After) {
		if u.Destination() != m.destination {
			continue
		}
		base := step{As: accountOf(sides.After, u), ServerSide: sides.AppliesServerSide(u), unit: u}
		if u.IsRelease() && u.State == model.Rendered && base.As != "" {
			steps = append(steps, recordOf(base))
		}
		for _, made := range u.Objects {
			if made.ID().Name == "" || u.Is(manifest.Kustomization) && made.IsExcluded() {
				continue
			}
			if live := definitions[made.DefinedKind()]; made.IsCRD() && live.IsStale && live.Owner == u {
				made.Object = live.CRD
			}
			s := m.stepOf(base, made)
			s.mayBeSkipped = made.IsCRD() && sides.Before != nil && sides.UpdateOf(u, made, true).Applied == model.Perhaps
			steps = append(steps, s)
		}
	}
	return steps
}

func (m stepper) stepOf(s step, made model.Object) step {
	u := s.unit
	object, encrypted := secret.Readable(made.Object)
	s.Object = m.addresses.localise(disarm(object.With(nil, "status")))
	s.isAsWritten = reflect.DeepEqual(s.Object, made.With(nil, "status"))
	if !u.IsRelease() {
		s.Object = m.schemas.Normalise(s.Object)
	}
	s.DryRun = isOnlyTried(u, object)
	s.OnlyCreate = u.Is(manifest.Kustomization) && made.IsOnlyCreated()
	s.original = made
	s.standIns = u.StandIns.With(encrypted...)
	return s
}

// recordOf stands for the Secrets that Helm reads and writes as the release's account.
func recordOf(s step) step {
	release := s.unit.Manifest
	s.Object = manifest.Object{"apiVersion": "v1", "kind": manifest.Secret, "type": "helm.sh/release.v1"}.
		With("sh.helm.release.v1."+release.ReleaseName()+".v1", "metadata", "name").
		With(release.StorageNamespace(), "metadata", "namespace")
	s.IsRecord = true
	s.DryRun = true
	s.original = model.Object{Object: release, Origin: model.Origin{File: s.unit.File, Written: s.unit.ID}}
	s.standIns = s.unit.StandIns
	return s
}

// isOnlyTried covers a hook, which Helm makes afresh each time, and what would make the server call out.
func isOnlyTried(u *model.Unit, object manifest.Object) bool {
	isHook := u.IsRelease() && object.IsHook() && !object.IsCRD()
	return isHook || callsOut(object.ID())
}

func callsOut(id manifest.ID) bool {
	isWebhook := id.Group == admissionGroup && strings.HasSuffix(id.Kind, "WebhookConfiguration")
	return isWebhook || id.Is("apiregistration.k8s.io", "APIService")
}

func hasConversionWebhook(object manifest.Object) bool {
	return object.IsCRD() && object.Map("spec", "conversion") != nil && object.Text("spec", "conversion", "strategy") != "None"
}

func disarm(object manifest.Object) manifest.Object {
	if hasConversionWebhook(object) {
		return object.With(nil, "spec", "conversion")
	}
	return object
}

func accountOf(cluster *model.Snapshot, u *model.Unit) string {
	name := cluster.Flux.AccountOf(u, cluster.Root.ID.Namespace)
	if name == "" || u.StandIns.In(name) {
		return ""
	}
	return "system:serviceaccount:" + u.ID.Namespace + ":" + name
}

func inOrder(cluster *model.Snapshot) []*model.Unit {
	var ordered []*model.Unit
	seen := map[*model.Unit]bool{nil: true}
	var visit func(u *model.Unit)
	visit = func(u *model.Unit) {
		if seen[u] {
			return
		}
		seen[u] = true
		visit(u.Parent)
		for _, id := range u.Manifest.DependsOn() {
			visit(cluster.Unit(id))
		}
		ordered = append(ordered, u)
	}
	for _, u := range cluster.Units {
		visit(u)
	}
	return ordered
}

func destinations(cluster *model.Snapshot) []string {
	var all []string
	for _, u := range cluster.Units {
		all = append(all, u.Destination())
	}
	return lists.Set(all)
}
