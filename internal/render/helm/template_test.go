package helm

import (
	"testing"
)

func TestOnlyTheClockCountsAsTheClock(t *testing.T) {
	for template, want := range map[string]bool{
		"{{ now | date }}": true, "{{ now.Unix }}": true, "{{ randAlphaNum 5 }}": true,
		"now {{ .Values.now }}": false, `{{ "now" }} {{/* now */}} {{ $now }} {{ known }}`: false,
	} {
		if textTraits([]byte(template)).Chance != want {
			t.Errorf("%s: want %t", template, want)
		}
	}
}

// Each object keeps the name of its template, whatever the one before it holds.
func FuzzSplitOutput(f *testing.F) {
	f.Add("kind: A\nscript: |\n  ---\n  # Source: not/one\n")
	f.Add("kind: A\nkind: B\n---\n{kind: List, items: [{kind: C}]}")
	f.Fuzz(func(t *testing.T, text string) {
		parts := partsOf([]byte("---\n# Source: c/templates/a.yaml\n" + text + "\n---\n# Source: c/crds/z.yaml\nkind: Last\n"))
		_, _ = parts[0].documents() // it must not panic
		documents, err := parts[len(parts)-1].documents()
		if err != nil || parts[0].template != "templates/a.yaml" || documents[0].Object.Kind() != "Last" || documents[0].Template != "crds/z.yaml" {
			t.Errorf("got %v", documents)
		}
	})
}
