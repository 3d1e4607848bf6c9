package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheCacheNeverGivesAWrongResult(t *testing.T) {
	t.Parallel()
	_, s := newFleet(t, 0)
	want, cache := s.must(plugin, "build", "--no-cache"), s.work+"/cache"
	wantRight := func(when string, got outcome) {
		t.Helper()
		if got.status != 0 || got.stdout != want {
			t.Errorf("%s: %+v", when, got)
		}
	}

	var waits []func() outcome
	for range 8 {
		_, wait := s.start(plugin, "build")
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		wantRight("eight at once", wait())
	}

	for how, damage := range map[string]func(string) string{
		"truncated": func(entry string) string { return entry[:len(entry)/2] },
		"altered":   strings.ToLower,
	} {
		for name, entry := range filesIn(cache, cache+"/") {
			_ = writeFile(name, damage(entry))
		}
		wantRight(how, s.exec(plugin, "build"))
	}

	_ = os.Rename(cache, s.work+"/moved")
	_ = os.Rename(s.repo, s.repo+"2")
	s.repo += "2"
	moved := s.exec(plugin, "build", "--cache-dir", s.work+"/moved", "--offline", "--log-level", "debug")
	if wantRight("moved", moved); strings.Contains(moved.stderr, "msg=built") {
		t.Errorf("a moved cache misses:\n%s", moved.stderr)
	}

	for entries := 1; entries < 12; entries += 3 {
		_ = os.RemoveAll(cache)
		process, wait := s.start(plugin, "build")
		eventually(t, "it writes to the cache", func() bool { return len(filesIn(cache, "")) >= entries })
		_ = process.Kill()
		wait()
		wantRight("after a kill", s.exec(plugin, "build"))
	}

	wantRight("unwritable", s.exec(plugin, "build", "--cache-dir", "/dev/null/cache"))
}

// A limit on the size of files makes writes fail midway, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{"apps/cm.yaml": "@cm large text: " + strings.Repeat("x", 50_000)})
	full := func(args string) outcome { return s.exec("sh", "-c", "ulimit -f 20; exec "+plugin+" "+args) }
	if got := full("test"); got.status != 2 || !strings.Contains(got.stderr, "file too large") {
		t.Errorf("with no room for the copy: %+v", got)
	}
	want := s.must(plugin, "build")
	_ = writeFile(s.work+"/out/result", "the old result")
	got := full("build --output-file ../out/result")
	if left := filesIn(s.work+"/out", ""); got.status != 2 || !strings.Contains(got.stderr, "--output-file ../out/result: file too large") || fmt.Sprint(left) != "map[result:the old result]" {
		t.Errorf("%+v, and left %.200v", got, left)
	}
	if s.must(plugin, "build", "--output-file", "../out/result"); s.read("out/result") != want {
		t.Error("--output-file differs from stdout")
	}
	s.wantNoLitter()
}

// A large part of a chart's output is an entry of its own, which can be lost alone.
func TestALostPartIsAMiss(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("text", 10_000)
	s := newSandbox(t, map[string]string{"charts/echo/templates/large.yaml": "@cm large a: " + large, "apps/web.yaml": "@hr web"})
	want, cache := s.must(plugin, "build"), s.work+"/cache"
	wantText(t, want, large)
	lost := 0
	for name, entry := range filesIn(cache, cache+"/") {
		if len(entry) > len(large) && os.Remove(name) == nil {
			lost++
		}
	}
	if got := s.must(plugin, "build"); got != want || lost != 1 {
		t.Errorf("after the loss of %d entries:\n%.2000s", lost, got)
	}
}
