package bootstrap

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestVersionsInPlans(t *testing.T) {
	const plan = "apiVersion: upgrade.cattle.io/v1, kind: Plan, "
	for fields, want := range map[string]string{
		plan + "spec: {version: v1.30.2-k3s1, upgrade: {image: mirror/upgrader}}":                                            "v1.30.2+k3s1",
		plan + "spec: {version: v1.30.2, upgrade: {args: [upgrade-k8s, --to=$(VERSION)]}}":                                   "v1.30.2",
		plan + "spec: {version: v1.9.0, upgrade: {args: [upgrade-k8s, --to, v1.31.1]}}":                                      "1.31.1",
		plan + "spec: {version: v1.10.4, upgrade: {image: talosctl, args: [upgrade]}}":                                       "",
		plan + "spec: {channel: stable, upgrade: {image: rancher/k3s-upgrade}}":                                              "",
		"apiVersion: other.io/v1, kind: Plan, spec: {version: v1.30.2+k3s1}":                                                 "",
		"apiVersion: autopilot.k0sproject.io/v1beta2, kind: Plan, spec: {commands: [{k0supdate: {version: v1.29.1+k0s.0}}]}": "v1.29.1+k0s.0",
	} {
		object, err := manifest.DecodeMap([]byte("{" + fields + "}"))
		if got := plannedVersion(object); err != nil || got != want {
			t.Errorf("%s: got %q, %v", fields, got, err)
		}
	}
}

func TestVersionsInFiles(t *testing.T) {
	for text, want := range map[string]string{
		"talosVersion: v1.10.0\r\nkubernetesVersion: \"v1.33.1\" # renovate\r\n":                           "1.33.1",
		"# kubernetesVersion: v1.33.1":                                                                     "",
		"kubernetesVersion: {{ version }}":                                                                 "",
		"machine:\n  kubelet:\n    image: ghcr.io/siderolabs/kubelet:v1.32.0":                              "1.32.0",
		"apiVersion: kind.x-k8s.io/v1alpha4\nkubernetesVersion: v1.31.0":                                   "",
		"apiVersion: eksctl.io/v1alpha5\nmetadata:\n  name: a\n  version: '1.31'\naddons:\n- version: 1.2": "1.31",
		"apiVersion: k0sctl.k0sproject.io/v1beta1\nspec:\n  k0s:\n    version: v1.30.1+k0s.0":              "1.30.1+k0s.0",
		"kind: Cluster\nkubernetes:\n  version: v1.29.1\ntalos:\n  version: v1.6.7":                        "1.29.1",
	} {
		if got := strings.Join(versionsIn([]byte(text)), " "); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestWhichClusterAFileBelongsTo(t *testing.T) {
	fleet := []string{"clusters/prod", "clusters/prod-eu", "clusters/dev"}
	for file, want := range map[string]string{
		"talos/prod/talconfig.yaml":    "clusters/prod",
		"talos/talconfig.prod-eu.yaml": "clusters/prod-eu",
		"talos/production/talenv.yaml": "",
		"talos/talconfig.yaml":         "",
	} {
		for _, dir := range fleet {
			if belongsTo(file, dir, fleet) != (dir == want) {
				t.Errorf("%s and %s", file, dir)
			}
		}
	}
	if !belongsTo("talos/talconfig.yaml", "kubernetes/flux/cluster", []string{"kubernetes/flux"}) {
		t.Error("the only cluster does not get the file")
	}
}
