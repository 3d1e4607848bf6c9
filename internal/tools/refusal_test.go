package tools

import (
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

func TestIsRefusal(t *testing.T) {
	for _, c := range []struct {
		code   int
		stderr string
		want   bool
	}{
		{1, "Error: execution error at (a/templates/b.yaml:1:3): it will run out of memory\n", true},
		{1, "Error: execution error at (a/templates/b.yaml:1:3): write /data: no space left on device\n", true},
		{1, "Error: values don't meet the specifications:\n- at '/why': 'too many open files' is not valid\n", true},
		{1, "✗ var substitution failed for 'a': context deadline exceeded: is no map\n", true},
		{1, "✗ write /tmp/a/kustomization.yaml: no space left on device\n", false},
		{1, "Error: open /tmp/chart/templates/a.yaml: too many open files\n", false},
		{1, "✗ context deadline exceeded\n", false},
		{1, "wrapper: cannot find flux\n", false},
		{2, "panic: index out of range\n\ngoroutine 1", true},
		{2, "panic: the cache is out of memory\n", true},
		{2, "fatal error: runtime: out of memory\n", false},
		{137, "", false},
	} {
		if got := isRefusal(&runner.ExitError{Code: c.code, Stderr: c.stderr}); got != c.want {
			t.Errorf("status %d with %q: got %t", c.code, c.stderr, got)
		}
	}
}
