package review

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestOnlyPlainTighteningIsNoPrivilege(t *testing.T) {
	const was = `{match: {resources: {kinds: [Pod]}}, exclude: {resources: {namespaces: [a, b]}}, validate: {message: m, pattern: {a: 1}}}`
	for edit, want := range map[string]bool{
		`{validate: {message: other}}`:                    false,
		`{validate: {pattern: {b: 2}}}`:                   false,
		`{match: {resources: {kinds: [Pod, Job]}}}`:       false,
		`{exclude: {resources: {namespaces: [a]}}}`:       false,
		`{validate: {pattern: {a: 2}}}`:                   true,
		`{match: {resources: {namespaces: [only]}}}`:      true,
		`{exclude: {resources: {namespaces: [a, b, c]}}}`: true,
		`{preconditions: {all: [{key: a}]}}`:              true,
	} {
		old, _ := manifest.DecodeMap([]byte(was))
		over, err := manifest.DecodeMap([]byte(edit))
		if got := mayLoosen(old, manifest.Merge(old, over)); err != nil || got != want {
			t.Errorf("%s: %t, %v", edit, got, err)
		}
	}
}
