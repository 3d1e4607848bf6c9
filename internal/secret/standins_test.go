package secret

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzStandIn(f *testing.F) {
	f.Add("PUBLIC_DOMAIN0", "public_domain0")
	f.Add("A_B", "A__B")
	f.Add("", "_")
	f.Add(strings.Repeat("A", 80)+"1", strings.Repeat("A", 80)+"2")
	label := regexp.MustCompile(`^placeholder(-+[a-z0-9]+)+$`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if standIn := StandIn(a); !label.MatchString(standIn) || len(standIn) > 63 || (standIn == StandIn(b)) != (a == b) {
			t.Errorf("%q gives %q, and %q gives %q", a, standIn, b, StandIn(b))
		}
	})
}
