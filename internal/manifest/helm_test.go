package manifest

import "testing"

func TestReleaseNames(t *testing.T) {
	for _, c := range [][4]string{ // name, releaseName, targetNamespace, result
		{"web", "", "", "web"},
		{"web", "", "apps", "apps-web"},
		{"web", "own", "apps", "own"},
		{"with-a-long-release-name", "", "a-very-long-target-namespace-name", "a-very-long-target-namespace-name-with-a-b03372fdb640"},
	} {
		if got := ReleaseNameOf(ID{Namespace: "apps", Name: c[0]}, c[1], c[2]); got != c[3] {
			t.Errorf("%q gives %s", c, got)
		}
	}
}
