package fetch

import "testing"

func TestHighest(t *testing.T) {
	versions := []string{"v1.10.0", "1.9.0", "2.0.0-rc.1", "3.0", "latest", "0.03.01"}
	for wanted, want := range map[string]string{"*": "v1.10.0", "1": "v1.10.0", "1.9": "1.9.0", ">=1.0.0-0": "2.0.0-rc.1", "3": "", "<1": "0.03.01", "no range": ""} {
		if at, err := Highest(versions, wanted); (err != nil) != (want == "") || err == nil && versions[at] != want {
			t.Errorf("%s gives %s, %v; want %q", wanted, versions[at], err, want)
		}
	}
}
