package test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A flux that dies only on the baseline's files must not pass for a baseline that is broken.
func TestADyingToolIsNoBrokenBaseline(t *testing.T) {
	t.Parallel()
	flux, _ := exec.LookPath("flux")
	for _, death := range []string{"exit 137", "kill -9 $$", "echo 'fatal error: runtime: out of memory' >&2; exit 2", "echo '✗ write: no space left on device' >&2; exit 1"} {
		s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm kept a: b", "apps/b.yaml": "@pvc doomed"})
		s.write(map[string]string{"apps/b.yaml": ""})
		script := "#!/bin/sh\nif grep -rqs 'name: doomed' \"$TMPDIR\"; then " + death + "; fi\nexec " + flux + " \"$@\"\n"
		if err := os.WriteFile(s.work+"/flux", []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		s.fails("diff --fail-on delete --flux-bin "+s.work+"/flux", "in the baseline")
	}
}

func TestTheTimeZoneChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{
		"apps/hr.yaml":                    "@hr web",
		"charts/echo/templates/date.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: date}, data: {at: '{{ date "15h04" 86400 }}'}}`,
	})
	s.env = append(s.env, "TZ=Asia/Tokyo")
	wantText(t, s.must(plugin, "build", "hr"), "at: 00h00")
}

// The language that is chosen for helm's sake is on no machine, and a wrapper must not complain of that.
func TestAWrapperAddsNothingToAnError(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{"apps/hr.yaml": "@hr web", "charts/echo/templates/bad.yaml": `{{ fail "no such thing" }}`})
	if err := os.WriteFile(s.work+"/helm", []byte("#!/usr/bin/env bash\nexec helm \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	direct := s.exec(plugin, "build", "hr")
	s.env = append(s.env, "LC_ALL=xx_XX.UTF-8")
	if wrapped := s.exec(plugin, "build", "hr", "--helm-bin", s.work+"/helm"); wrapped.stderr != direct.stderr {
		t.Errorf("%+v\nbut helm alone gives\n%+v", wrapped, direct)
	}
	wantText(t, direct.stderr, "no such thing")
}

func TestEditingALoginReachesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{
		"apps/login.yaml": "@secret flux-system/login username: a, password: first",
		"apps/hr.yaml": "@HelmRepository charts url: 'https://charts.example.invalid', secretRef: {name: login}\n" +
			"@hr web chart: {spec: {chart: echo, sourceRef: {kind: HelmRepository, name: charts}}}",
	})
	s.write(map[string]string{"apps/login.yaml": "@secret flux-system/login username: a, password: second"})
	gate := []string{"diff", "--offline", "--fail-on", "delete"}
	if quick, full := s.must(plugin, gate...), s.must(plugin, append(gate, "--full")...); quick != full {
		t.Errorf("%s\nbut --full gives\n%s", quick, full)
	}
}

func TestADirectoryThatCannotBeReadIsNotDeleted(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm kept a: b", "apps/db/b.yaml": "@pvc data"})
	if err := os.Chmod(s.repo+"/apps/db", 0); err != nil {
		t.Fatal(err)
	}
	defer os.Chmod(s.repo+"/apps/db", 0o700) //nolint:errcheck // so that it can be removed
	command := []string{plugin, "diff", "--fail-on", "delete"}
	if os.Geteuid() == 0 { // who can read anything
		command = append([]string{"setpriv", "--bounding-set=-dac_override,-dac_read_search"}, command...)
	}
	if got := s.exec(command[0], command[1:]...); got.status != 2 || !strings.Contains(got.stderr, "apps/db") {
		t.Errorf("%+v", got)
	}
}
