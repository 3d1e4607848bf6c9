// Package test runs the built plugin against the real flux, helm and git, and against servers on loopback.
package test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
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

// setUp builds the plugin, with the race detector if the tests have it, and puts it on PATH.
func setUp(bin string) error {
	tools, _ := filepath.Abs("../.tools/bin")
	_ = os.Setenv("PATH", strings.Join([]string{bin, tools, os.Getenv("PATH")}, string(os.PathListSeparator)))
	for _, tool := range []string{"flux", "helm", "git"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w; \"make test\" installs it", err)
		}
	}
	args := []string{"build", "-o", filepath.Join(bin, plugin)}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/"+plugin)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// sandboxEnv is an environment listed from scratch, with a home, a cache and a temporary directory under work.
func sandboxEnv(work string) []string {
	_ = os.MkdirAll(filepath.Join(work, "tmp"), 0o755)
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(work, "home"), "TMPDIR=" + filepath.Join(work, "tmp"),
		"FLUX_LOCAL_CACHE_DIR=" + filepath.Join(work, "cache"), "GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// sandbox is a Git repository for tests written in Go.
type sandbox struct {
	testing.TB
	work, repo string
	env        []string
}

func newSandbox(t testing.TB, files map[string]string) *sandbox {
	work, _ := filepath.EvalSymlinks(t.TempDir())
	s := &sandbox{TB: t, work: work, repo: filepath.Join(work, "repo"), env: sandboxEnv(work)}
	s.write(standardFiles())
	s.write(files)
	s.must("git", "init", "-q", "-b", "main")
	s.commit()
	return s
}

// write expands the shorthands. An empty text removes the file.
func (s *sandbox) write(files map[string]string) {
	s.Helper()
	for name, text := range files {
		name = filepath.Join(s.repo, name)
		if text == "" {
			_ = os.Remove(name)
		} else if err := writeFile(name, expandShorthands(text)); err != nil {
			s.Fatal(err)
		}
	}
}

func writeFile(name, text string) error {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), mode))
}

func (s *sandbox) commit() {
	s.must("git", "add", "-A")
	s.must("git", "commit", "-q", "--allow-empty", "-m", "state")
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.repo, s.env
	return command
}

func (s *sandbox) exec(program string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	command := s.command(program, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		return outcome{stderr: err.Error(), status: -1}
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (s *sandbox) must(program string, args ...string) string {
	s.Helper()
	got := s.exec(program, args...)
	if got.status != 0 {
		s.Fatalf("%s %q: status %d\n%s%s", program, args, got.status, got.stdout, got.stderr)
	}
	return got.stdout
}

func (s *sandbox) wantNoLitter() {
	s.Helper()
	if left, _ := os.ReadDir(filepath.Join(s.work, "tmp")); len(left) > 0 {
		s.Errorf("left in the temporary directory: %v", left)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// fingerprint covers the name, content and time of every file below dir.
func fingerprint(dir string) string {
	var state strings.Builder
	_ = filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(name)
			fmt.Fprintln(&state, name, info.ModTime(), manifest.Fingerprint(string(data)))
		}
		return nil
	})
	return state.String()
}
