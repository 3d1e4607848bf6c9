package test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

var seeds = flag.Int("seeds", 16, "how many repositories the property test generates")

// disagreement edits a generated repository, and describes any way of running the diff that differs from --full.
func disagreement(t *testing.T, program string, seed int) (found string, full outcome) {
	f, s := newFleet(t, seed)
	warm := "--cache-dir=" + filepath.Join(s.work, "warm")
	s.must(program, "build", warm)
	edited := f.edit(seed)
	s.write(f.files())
	full = s.exec(program, "diff", "--exit-code", "--no-fold", "--full")
	for _, flags := range [][]string{{}, {warm}, {"-j", "1", "--no-cache"}} {
		if got := s.exec(program, append([]string{"diff", "--exit-code", "--no-fold"}, flags...)...); got.stdout != full.stdout || got.status != full.status {
			return fmt.Sprintf("after an edit of %q, %v gives\n%+v\nbut --full gives\n%+v", edited, flags, got, full), full
		}
	}
	return "", full
}

func TestShortcutsChangeNoReview(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 4 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			f, s := newFleet(t, seed)
			edited := f.edit(seed)
			s.write(f.files())
			got, full := s.exec(plugin, "review", "-o", "json"), s.exec(plugin, "review", "-o", "json", "--full")
			if got.stdout != full.stdout || got.status != full.status {
				t.Errorf("after an edit of %q, review gives\n%+v\nbut --full gives\n%+v", edited, got, full)
			}
			wantText(t, got.stdout, `"rendered"`)
		})
	}
}

func TestShortcutsChangeNothing(t *testing.T) {
	t.Parallel()
	var withChanges atomic.Int64
	t.Cleanup(func() {
		if withChanges.Load() < int64(*seeds/2) {
			t.Errorf("only %d of %d edits gave a diff", withChanges.Load(), *seeds)
		}
	})
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			found, full := disagreement(t, plugin, seed)
			if found != "" || full.status > 1 {
				t.Error(cmp.Or(found, full.stderr))
			}
			withChanges.Add(int64(full.status))
		})
	}
}

// The property must be able to fail, so it is tried on a plugin whose key lacks the variables.
func TestShortcutsCatchAKeyThatLacksAnInput(t *testing.T) {
	t.Parallel()
	name, _ := filepath.Abs("../internal/render/job/build.go")
	original, _ := os.ReadFile(name)
	dir := t.TempDir()
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{name: dir + "/job.go"}})
	err := errors.Join(
		writeFile(dir+"/job.go", strings.Replace(string(original), "b.Survey.Overlay, b.Variables,", "b.Survey.Overlay,", 1)),
		writeFile(dir+"/overlay.json", string(overlay)),
		buildPlugin(dir+"/mutant", "-overlay", dir+"/overlay.json"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := 9; seed >= 0; seed-- {
		if found, _ := disagreement(t, dir+"/mutant", seed); found != "" {
			return
		}
	}
	t.Error("the property holds although the key lacks the variables")
}

// A unit's private copy must give what flux gives in a copy of the whole source.
func TestUnitsMatchAWholeSourceBuild(t *testing.T) {
	t.Parallel()
	for seed := range 3 {
		f, s := newFleet(t, seed)
		specs, _ := manifest.Decode([]byte(s.must(plugin, "build", "ks", "fleet")))
		if len(specs) == 0 {
			t.Errorf("seed %d has no app", seed)
		}
		for _, spec := range specs {
			_ = writeFile(s.work+"/spec.yaml", string(manifest.Encode(spec.With(f.pick("variable", "a.example", "b.example"), "spec", "postBuild", "substitute", "DOMAIN"))))
			ours, _ := manifest.Decode([]byte(s.must(plugin, "build", "ks", spec.ID().Name)))
			whole, _ := manifest.Decode([]byte(s.must("flux", "build", "ks", spec.ID().Name, "--dry-run", "--path", spec.Text("spec", "path"), "--kustomization-file", s.work+"/spec.yaml")))
			if len(ours) == 0 || !reflect.DeepEqual(ours, whole) {
				t.Errorf("seed %d, %s:\n%v\nbut the whole source gives\n%v", seed, spec.ID(), ours, whole)
			}
		}
	}
}

func TestKustomizationsOnOnePathStayApart(t *testing.T) {
	t.Parallel()
	specs := ""
	for i := range 8 {
		specs += fmt.Sprintf("@ks k%d ./apps targetNamespace: n%d\n", i, i)
	}
	s := newSandbox(t, map[string]string{"clusters/prod/apps.yaml": specs, "apps/cm.yaml": "@cm a b: c"})
	before := fingerprint(s.repo)
	first := s.must(plugin, "build", "ks", "--full")
	wantText(t, first, "namespace: n0\n", "namespace: n7\n")
	for round := range 50 {
		if again := s.must(plugin, "build", "ks", "-j", "16", "--no-cache"); again != first {
			t.Fatalf("round %d gives\n%s\nand not\n%s", round, again, first)
		}
	}
	if s.wantNoLitter(); fingerprint(s.repo) != before {
		t.Error("the repository was written to")
	}
}

func TestFewProcessesStart(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for i := range 20 {
		files["clusters/prod/apps.yaml"] += fmt.Sprintf("@ks k%d ./apps/%d\n", i, i)
		files[fmt.Sprintf("apps/%d/all.yaml", i)] = fmt.Sprintf("@hr r%d", i)
	}
	s := newSandbox(t, files)
	// Whether two builds share a process depends on when they start, so each figure is a bound.
	// Without batches the first would be 21, and without the cache the second 2.
	atMost := func(args string, flux, helm int) {
		t.Helper()
		got := s.exec(plugin, strings.Fields(args+" -j 2 --log-level debug")...)
		if got.status != 0 || strings.Count(got.stderr, " build ks ") > flux || strings.Count(got.stderr, " template ") > helm {
			t.Errorf("%s: want at most %d of flux and %d of helm in\n%s", args, flux, helm, got.stderr)
		}
		wantText(t, got.stdout, "name: r7")
	}
	atMost("build ks", 3, 0) // the root, and a batch for each process
	atMost("build ks", 0, 0)
	s.write(map[string]string{"apps/7/all.yaml": "@hr r7 values: {a: 1}"})
	atMost("diff -u 99", 1, 2)
	atMost("diff ks -u 99 --no-cache", 3, 0) // the root, and one on each side

	log := s.exec(plugin, "build", "--full", "--log-level", "debug").stderr
	if strings.Count(log, " build ks ") < 21 || strings.Count(log, " template ") < 20 {
		t.Errorf("the log does not show the processes that are counted:\n%s", log)
	}
}
