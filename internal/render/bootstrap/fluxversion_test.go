package bootstrap

import (
	"fmt"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func TestChooseVersion(t *testing.T) {
	for wanted, want := range map[string]string{
		"v2.7.3": "2.7.3 true", "2.9.x": "2.9.99 true", "2.x": "2.8.8 false", "": "2.8.8 false", "latest": "2.8.8 false", ">=2.9": "2.9.99 false",
	} {
		if got := fmt.Sprintln(chooseVersion(wanted, semver.MustParse("2.8.8"))); got != want+"\n" {
			t.Errorf("%q gives %s", wanted, got)
		}
	}
}

func TestBehaviourFollowsVersionAndGates(t *testing.T) {
	for _, c := range [][3]string{ // version, argument, behaviour
		{"2.7", "", "false nohooks 3"},
		{"2.8.5", "", "false combined 4"},
		{"2.8", "--feature-gates=A=false, StrictPostBuildSubstitutions=true", "true nohooks 4"},
		{"2.9", "", "true combined 4"},
		{"2.9", "--feature-gates=UseHelm3Defaults=true,StrictPostBuildSubstitutions=false", "false nohooks 4"},
	} {
		version, _ := ParseFluxVersion(c[0])
		flux := model.Flux{Minor: version.Minor(), Patch: version.Patch(), Gates: map[string]bool{}}
		readGates(flux.Gates, []any{map[string]any{"patch": "- {op: add, value: '" + c[1] + "'}"}})
		if got := fmt.Sprintln(flux.Strict(), flux.PostRenderStrategy(), flux.HelmMajor()); got != c[2]+"\n" {
			t.Errorf("%q gives %s", c, got)
		}
	}
}
