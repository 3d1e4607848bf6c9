package test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// hazards adds to a fleet each way in which a change can destroy an object, or hide that it does.
func (f *fleet) hazards() map[string]string {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: vs.x.io}, spec: {group: x.io, names: {kind: V}}}"
	const sealed = "{apiVersion: v1, kind: Secret, metadata: {name: sealed, namespace: default}, sops: {mac: 'ENC[a]'}, stringData: {values.yaml: 'ENC[AES256_GCM,data:%s]'}}"
	pick := func(what string, options ...string) string { return f.pick("hazard "+what, options...) }
	inTemplates := pick("crd", "yes", "") != ""
	files := map[string]string{
		"clusters/prod/hazards.yaml": "@ks store ./store decryption: {provider: sops}, force: true, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}\n" +
			"@ks skipped ./skipped\n@ks edge ./edge kubeConfig: {secretRef: {name: edge}}\n" +
			"@secret flux-system/vars TOKEN: " + pick("secret", "quartz-pebble-19", "quartz-lantern-52"),
		"skipped/kustomization.yaml": "resources: [ks.yaml, '" + f.url + "/none.yaml']",
		"skipped/ks.yaml":            "@ks below ./below",
		"below/a.yaml":               "@cm below a: b\n" + pick("below a skipped unit", "@pvc below", ""),
		"edge/ks.yaml":               "@ks remote ./remote",
		"remote/a.yaml":              "@cm remote a: b\n" + pick("in another cluster", "@pvc remote", ""),
		"store/cm.yaml":              "@cm store token: '${TOKEN}'\n@secret key-" + pick("name like a hash", "5f7b9c2d4k", "6g8c2d4f5k") + " a: b",
		"store/web.yaml":             "@deploy forced web:1 replicas: " + pick("invalid", "1", "-1"),
		"store/sealed.yaml":          fmt.Sprintf(sealed, pick("encrypted values", "one", "two")),
		"store/hr.yaml": "@hr sealed valuesFrom: [{kind: Secret, name: sealed}]\n" +
			"@hr store chart: {spec: {chart: ./charts/store, reconcileStrategy: Revision}}, values: {claim: " + pick("claim", "always", "install", "upgrade", "never") + "}",
		"charts/store/Chart.yaml": "{apiVersion: v2, name: store, version: 1.0.0}",
		"charts/store/templates/claim.yaml": `{{ if has .Values.claim (list "always" (ternary "install" "upgrade" .Release.IsInstall)) }}` + "\n@pvc store\n{{ end }}\n" +
			"@cm drawn id: '" + pick("beside chance", "blue", "green") + "-{{ uuidv4 }}'",
		"charts/store/templates/crd.yaml": "",
		"charts/store/crds/crd.yaml":      "",
	}
	files[map[bool]string{true: "charts/store/templates/crd.yaml", false: "charts/store/crds/crd.yaml"}[inTemplates]] = crd
	return files
}

// applied lists what build says that Flux applies, on install or on upgrade.
func applied(s *sandbox) map[manifest.ID]bool {
	ids := map[manifest.ID]bool{}
	for _, action := range []string{"--is-upgrade=false", "--is-upgrade"} {
		objects, _ := manifest.Decode([]byte(s.exec(plugin, "build", "--offline", "--no-skip-crds", "--no-skip-secrets", action).stdout))
		for _, object := range objects {
			ids[object.ID()] = true
		}
	}
	return ids
}

func TestAGateThatPassesIsAPromise(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			f, s := newFleet(t, seed)
			s.must(plugin, "build") // which fetches the charts
			s.write(f.hazards())
			s.commit()
			before, hidden := applied(s), s.read("below/a.yaml")+s.read("remote/a.yaml")+s.read("store/sealed.yaml")
			hazards := slices.DeleteFunc(manifest.SortedKeys(f.choices), func(name string) bool { return !strings.HasPrefix(name, "hazard") })
			edited := []string{hazards[seed%len(hazards)]}
			f.choices[edited[0]]++
			if seed >= len(hazards) {
				edited = append(edited, f.edit(len(f.choices))...)
			}
			s.write(f.files())
			s.write(f.hazards())
			after := applied(s)

			gate := []string{"diff", "--offline", "--fail-on", "delete", "-o", "json"}
			got, full := s.exec(plugin, gate...), s.exec(plugin, append(gate, "--full")...)
			if got.stdout != full.stdout || got.status != full.status {
				t.Fatalf("after %q:\n%+v\nbut --full gives\n%+v", edited, got, full)
			}
			var result diff.Result
			if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
				t.Fatal(err, got)
			}
			cluster := result.Clusters[0]
			isUnknown := hidden != s.read("below/a.yaml")+s.read("remote/a.yaml")+s.read("store/sealed.yaml")
			isSilent := !cluster.HasChanges() && len(cluster.NotCompared) == 0
			if isUnknown && got.status != 2 {
				t.Errorf("after %q, what cannot be known gives %+v", edited, got)
			}
			joinsRelease := edited[0] == "hazard crd" && f.hazards()["charts/store/crds/crd.yaml"] == "" // which changes nothing
			if isSilent && len(edited) == 1 && !joinsRelease {
				t.Errorf("after %q, it says nothing: %+v", edited, got)
			}
			if strings.Contains(got.stdout+got.stderr, "quartz") {
				t.Errorf("after %q, it gives a Secret away: %+v", edited, got)
			}
			for id := range before {
				isGenerated := strings.Contains(id.Name, "conf-")
				hasVerdict := slices.ContainsFunc(cluster.Risks, func(risk lifecycle.Risk) bool { return risk.Object == id })
				if leaves := !after[id] && !isGenerated; leaves && !hasVerdict && got.status != 2 {
					t.Errorf("after %q, %s leaves without a verdict: %+v", edited, id, got)
				}
			}
		})
	}
}
