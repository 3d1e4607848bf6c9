// Package test runs the built plugin against the real flux, helm and git, and against servers on loopback.
package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const plugin = "kubectl-flux_local"

func TestMain(m *testing.M) {
	bin, err := os.MkdirTemp("", "flux-local-test-")
	if err == nil {
		err = setUp(bin)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

// setUp builds the plugin and puts it on PATH.
func setUp(bin string) error {
	tools, _ := filepath.Abs("../.tools/bin")
	_ = os.Setenv("PATH", strings.Join([]string{bin, tools, os.Getenv("PATH")}, string(os.PathListSeparator)))
	for _, tool := range []string{"flux", "helm", "git"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w; \"make test\" installs it", err)
		}
	}
	return buildPlugin(filepath.Join(bin, plugin))
}

// buildPlugin uses the race detector if the tests have it.
func buildPlugin(output string, flags ...string) error {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	if out, err := exec.Command("go", slices.Concat([]string{"build", "-o", output}, flags, []string{"../cmd/" + plugin})...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
