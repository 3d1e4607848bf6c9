package bootstrap

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestLockdownOfAnInstance(t *testing.T) {
	const patch = `kustomize: {patches: [{target: {name: "(helm|image-.*)-controller"}, patch: "[{op: add, path: /a, value: --no-cross-namespace-refs=false}]"}]}`
	for spec, want := range map[string][2]model.Lockdown{
		`cluster: {}`:                  {},
		`cluster: {multitenant: true}`: {{NoCrossNamespaceRefs: true, DefaultAccount: "default"}, {NoCrossNamespaceRefs: true, DefaultAccount: "default"}},
		`cluster: {multitenant: true, tenantDefaultServiceAccount: flux}, ` + patch: {{NoCrossNamespaceRefs: true, DefaultAccount: "flux"}, {DefaultAccount: "flux"}},
	} {
		instance, err := manifest.DecodeMap([]byte("spec: {" + spec + "}"))
		flux := model.Flux{Lockdowns: lockdownsOf(instance)}
		if got := [2]model.Lockdown{flux.LockdownOf(manifest.Kustomization), flux.LockdownOf(manifest.HelmRelease)}; err != nil || got != want {
			t.Errorf("%s: got %v, %v", spec, got, err)
		}
	}
}
