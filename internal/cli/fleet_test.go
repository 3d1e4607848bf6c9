package cli

import "testing"

func TestSplitFleet(t *testing.T) {
	for text, want := range map[string][2]string{
		"../fleet@v1":                          {"../fleet", "v1"},
		"git@example.com:org/fleet":            {"git@example.com:org/fleet", ""},
		"git@example.com:org/fleet@feature/x":  {"git@example.com:org/fleet", "feature/x"},
		"https://me:pw@example.com/fleet@main": {"https://me:pw@example.com/fleet", "main"},
	} {
		if place, ref := splitFleet(text); [2]string{place, ref} != want {
			t.Errorf("%s: got %s and %s", text, place, ref)
		}
	}
}
