package tempfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

func newDir(t *testing.T, parent string) (*tempfs.Workspace, *tempfs.Dir) {
	t.Helper()
	workspace := tempfs.New(parent)
	t.Cleanup(func() { _ = workspace.Close() })
	dir, err := workspace.NewDir()
	if err != nil {
		t.Fatal(err)
	}
	return workspace, dir
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestCopiesAreRealAndPrivate(t *testing.T) {
	source := t.TempDir()
	must(t, os.WriteFile(source+"/run.sh", []byte("original"), 0o755))
	_, dir := newDir(t, t.TempDir())
	must(t, dir.Copy("a/b", os.DirFS(source), "run.sh"), os.WriteFile(dir.Path()+"/a/b/run.sh", []byte("edited in place"), 0))
	if data, _ := os.ReadFile(source + "/run.sh"); string(data) != "original" {
		t.Errorf("the source became %q", data)
	}
	for _, name := range []string{".", "a", "a/b/run.sh"} {
		if info, err := os.Stat(filepath.Join(dir.Path(), name)); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestNothingLandsOutside(t *testing.T) {
	outside := t.TempDir()
	_, dir := newDir(t, t.TempDir())
	must(t, os.Symlink(outside, dir.Path()+"/link"), os.Symlink(outside+"/file", dir.Path()+"/dangling"), dir.WriteFile("taken", nil, 0))
	for _, name := range []string{"../x", "a/../../x", outside + "/x", "", "link/x", "dangling", "taken"} {
		if dir.WriteFile(name, nil, 0o600) == nil || dir.Mkdir(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("outside: %v", entries)
	}
}

func TestCloseLeavesNothingEvenWhileOthersWrite(t *testing.T) {
	parent := t.TempDir()
	workspace, locked := newDir(t, parent)
	must(t, locked.WriteFile("a/b", nil, 0), os.Chmod(locked.Path()+"/a", 0))
	var started, writers sync.WaitGroup
	for range 8 {
		started.Add(1)
		writers.Go(func() {
			dir, err := workspace.NewDir()
			started.Done()
			for i := 0; err == nil; i++ {
				err = dir.WriteFile(fmt.Sprint("d", i, "/f"), nil, 0)
			}
			if !errors.Is(err, tempfs.ErrClosed) {
				t.Error(err)
			}
		})
	}
	started.Wait()
	must(t, workspace.Close(), workspace.Close())
	writers.Wait()
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Errorf("left: %v", entries)
	}
}

func TestSweepTakesOnlyTheDead(t *testing.T) {
	parent, other := t.TempDir(), t.TempDir()
	_, live := newDir(t, parent)
	dead := parent + "/kubectl-flux-local-run-1"
	must(t, os.MkdirAll(dead+"/a", 0o700), os.Mkdir(parent+"/unrelated", 0o700), os.Mkdir(other+"/a", 0o700), os.Symlink(other, dead+"-link"))
	tempfs.Sweep(parent)
	for name, kept := range map[string]bool{dead: false, live.Path(): true, parent + "/unrelated": true, other + "/a": true} {
		if _, err := os.Stat(name); (err == nil) != kept {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSweepNeverTakesAWorkspaceAsItStarts(t *testing.T) {
	parent := t.TempDir()
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 100 {
				tempfs.Sweep(parent)
				workspace := tempfs.New(parent)
				dir, err := workspace.NewDir()
				if err == nil {
					err = dir.WriteFile("f", nil, 0)
				}
				if err = errors.Join(err, workspace.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
}

func ExampleWorkspace() {
	workspace := tempfs.New("")
	defer workspace.Close()
	dir, err := workspace.NewDir()
	if err == nil {
		err = dir.Copy("src", fstest.MapFS{"app/cm.yaml": {Data: []byte("kind: ConfigMap")}}, "app/cm.yaml")
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(fs.Glob(os.DirFS(dir.Path()), "*/*/*"))
	// Output: [src/app/cm.yaml] <nil>
}
