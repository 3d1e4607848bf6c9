package secret

import "testing"

func TestRedact(t *testing.T) {
	secrets := []string{"*copper-meadow-38", "true", "abc", "s3cr3t\n"}
	for message, want := range map[string]string{
		"unknown anchor 'copper-meadow-38' referenced": "unknown anchor '(hidden)' referenced",
		"got COPPER-MEA... and s3cr3t":                 "got (hidden)... and (hidden)",
		"Basic dTpzM2NyM3Q=, 733363723374":             "Basic dTpz(hidden)M3Q=, (hidden)",
		"czNjcjN0 is not true, nor abc":                "(hidden) is not true, nor abc",
	} {
		if got := Redact(message, secrets); got != want {
			t.Errorf("%s gives %s", message, got)
		}
	}
}

func FuzzDecoyDiffers(f *testing.F) {
	for _, seed := range []string{"true", "0", "9", "z-Z", "--", "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if value != "" && Decoy(value) == value {
			t.Errorf("%q is its own decoy", value)
		}
	})
}
