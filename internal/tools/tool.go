package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// ErrMissing marks a tool that is not installed or does not start.
var ErrMissing = errors.New("cannot be run")

// ErrCrashed marks a program that ended for a reason that says nothing about its input, such as a lack of memory.
var ErrCrashed = errors.New("did not run to its end")

// Tool is an outside program.
type Tool struct {
	Name string

	kit         *Kit
	chosen      string
	versionArgs []string
	rehearses   bool
	// gcPercent is its GOGC, if that is not the usual one.
	gcPercent string

	located, identified sync.Once
	path, version       string
	pathErr, versionErr error
	hasAnswered         chan struct{}
}

// Path finds the program: the one chosen by a flag, else on PATH, else where "tools install" puts it.
func (t *Tool) Path() (string, error) {
	t.located.Do(func() {
		found, err := exec.LookPath(cmp.Or(t.chosen, t.Name))
		if assets := os.Getenv("KUBEBUILDER_ASSETS"); t.rehearses && assets != "" {
			if asset, assetErr := exec.LookPath(filepath.Join(assets, t.Name)); assetErr == nil {
				found, err = asset, nil
			}
		}
		if dir, dirErr := InstallDir(); err != nil && t.chosen == "" && dirErr == nil {
			found, err = exec.LookPath(filepath.Join(dir, t.Name))
		}
		switch {
		case err == nil:
			t.path, t.pathErr = filepath.Abs(found)
		case t.chosen != "":
			t.pathErr = fmt.Errorf("%s %w: --%s-bin %s is not an executable file", t.Name, ErrMissing, t.Name, t.chosen)
		case t.rehearses:
			t.pathErr = fmt.Errorf("%s %w: it is not on PATH or in $KUBEBUILDER_ASSETS; run \"kubectl flux-local tools install envtest\", "+
				"or get etcd and kubernetes-server from conda-forge", t.Name, ErrMissing)
		case t.Name == "kyverno":
			t.pathErr = fmt.Errorf("kyverno %w: it was not found on PATH; run \"kubectl flux-local tools install kyverno\"", ErrMissing)
		case t.Name == "git":
			t.pathErr = fmt.Errorf("git %w: it was not found on PATH; install it", ErrMissing)
		default:
			t.pathErr = fmt.Errorf("%s %w: it was not found on PATH; run \"kubectl flux-local tools install\", or set --%s-bin", t.Name, ErrMissing, t.Name)
		}
	})
	return t.path, t.pathErr
}

// Run runs the program. The command's Path is filled in.
func (t *Tool) Run(ctx context.Context, command runner.Command) (runner.Result, error) {
	var err error
	if command.Path, err = t.Path(); err != nil {
		return runner.Result{}, err
	}
	return t.kit.Runner.Run(ctx, command)
}

// Render is Run for flux or helm in a private directory. Only their own refusal of the input comes back as a runner.ExitError.
func (t *Tool) Render(ctx context.Context, dir string, args []string) (runner.Result, error) {
	t.kit.startRendering()
	result, err := t.Run(ctx, runner.Command{Args: args, Dir: dir, Env: t.renderEnv(dir)})
	exit, exited := errors.AsType[*runner.ExitError](err)
	switch {
	case exited && !isRefusal(exit):
		firstLine, _, _ := strings.Cut(strings.TrimSpace(exit.Stderr), "\n")
		return result, fmt.Errorf("%s %w (status %d) %s", t.Name, ErrCrashed, exit.Code, firstLine)
	case exited, err == nil, errors.Is(err, ErrMissing), errors.Is(err, runner.ErrOutputLimit):
		return result, err
	}
	return result, machineError{err}
}

// machineError is ErrCrashed in the runner's own words.
type machineError struct{ error }

func (e machineError) Unwrap() error      { return e.error }
func (machineError) Is(target error) bool { return target == ErrCrashed }

// Version is what the program says of itself. It is remembered between runs, since asking takes as long as a build.
func (t *Tool) Version(ctx context.Context) (string, error) {
	t.identified.Do(func() {
		t.version, t.versionErr = t.identify(ctx)
		close(t.hasAnswered)
	})
	return t.version, t.versionErr
}

// IsIdentified reports whether Version would answer at once.
func (t *Tool) IsIdentified() bool {
	select {
	case <-t.hasAnswered:
		return true
	default:
		return false
	}
}

func (t *Tool) identify(ctx context.Context) (string, error) {
	path, err := t.Path()
	if err != nil {
		return "", err
	}
	key, stable := fileIdentity(path, t.Name)
	if remembered, ok := t.kit.Store.Get(store.Tools, key); ok && stable {
		return string(remembered), nil
	}
	// A version manager picks by directory, so ask where the builds will run.
	dir, err := t.kit.Workspace.NewDir()
	if err != nil {
		return "", err
	}
	defer dir.Remove()
	result, err := t.Run(ctx, runner.Command{Args: t.versionArgs, Dir: dir.Path(), Env: t.renderEnv(dir.Path())})
	if err != nil {
		return "", fmt.Errorf("%s %w: %w", t.Name, ErrMissing, err)
	}
	version := strings.TrimSpace(string(result.Stdout))
	if stable {
		t.kit.Store.Put(store.Tools, key, []byte(version))
	}
	return version, nil
}

// fileIdentity is not stable for a script or a shim, which can start another version while it stays the same.
func fileIdentity(path, name string) (key cache.Key, stable bool) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return key, false
	}
	file, err := os.Open(resolved)
	if err != nil {
		return key, false
	}
	defer file.Close()
	info, statErr := file.Stat()
	head, readErr := io.ReadAll(io.LimitReader(file, 2))
	if statErr != nil || readErr != nil {
		return key, false
	}
	isShim := bytes.Equal(head, []byte("#!")) || !strings.HasPrefix(filepath.Base(resolved), name) ||
		slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "shims")
	return cache.KeyOf("tool", resolved, info.Size(), info.ModTime().UnixNano()), !isShim
}

// SemVer is the version number in what the program says of itself, or 0.0.0 if there is none.
func (t *Tool) SemVer(ctx context.Context) (*semver.Version, error) {
	text, err := t.Version(ctx)
	if err != nil {
		return nil, err
	}
	return semver.NewVersion(cmp.Or(regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(text), "0.0.0"))
}

// ResultKey names what this program and this plugin make of the given inputs.
func (t *Tool) ResultKey(ctx context.Context, inputs cache.Key) (cache.Key, error) {
	version, err := t.Version(ctx)
	return cache.KeyOf("result", t.Name, version, t.kit.self(), inputs), err
}

// Stored is the JSON that the program made of these inputs, or nil. It does not wait for a version when the cache has no result at all.
func (t *Tool) Stored(ctx context.Context, inputs cache.Key) []byte {
	if t.kit.startedEmpty {
		return nil
	}
	key, err := t.ResultKey(ctx, inputs)
	if err != nil { // running the program reports it
		return nil
	}
	data, _ := t.kit.Results.Get(store.Renders, key)
	return data
}

// Remember stores what the program made of these inputs.
func (t *Tool) Remember(ctx context.Context, inputs cache.Key, value any) {
	if key, err := t.ResultKey(ctx, inputs); err == nil {
		t.kit.Remember(key, value)
	}
}

// InstallDir is where "tools install" puts programs: in the user's data directory.
func InstallDir() (string, error) {
	base := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		base = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(base, "kubectl-flux-local", "bin"), nil
}
