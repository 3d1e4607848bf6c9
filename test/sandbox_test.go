package test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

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
		} else if err := writeFile(name, modeltest.Expand(text)); err != nil {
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
	peakMiB        int64
}

func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.repo, s.env
	return command
}

func (s *sandbox) exec(program string, args ...string) outcome {
	_, wait := s.start(program, args...)
	return wait()
}

// start runs a program in the background. Its status is the one that a shell would give.
func (s *sandbox) start(program string, args ...string) (process *os.Process, wait func() outcome) {
	var stdout, stderr bytes.Buffer
	command := s.command(program, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		s.Fatal(err)
	}
	return command.Process, func() outcome {
		_ = command.Wait()
		got := outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode(), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10}
		if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			got.status = 128 + int(status.Signal())
		}
		if runtime.GOOS == "darwin" { // it counts bytes
			got.peakMiB >>= 10
		}
		return got
	}
}

// fails runs the plugin, and holds that it exits with 2 and says these things.
func (s *sandbox) fails(args string, says ...string) outcome {
	s.Helper()
	got := s.exec(plugin, strings.Fields(args)...)
	if wantText(s, got.stderr, says...); got.status != 2 || strings.Contains(got.stderr, "goroutine ") {
		s.Errorf("%s: status %d, want 2\n%.2000s", args, got.status, got.stderr)
	}
	return got
}

// withOrigin starts an origin that the plugin trusts.
func (s *sandbox) withOrigin() *origin {
	o := newOrigin(s.work, true)
	s.Cleanup(o.Close)
	s.env = append(s.env, "SSL_CERT_FILE="+o.certFile())
	return o
}

func (s *sandbox) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.work, name))
	return string(data)
}

// eventually has a deadline only so that a failure ends.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

func (s *sandbox) must(program string, args ...string) string {
	s.Helper()
	got := s.exec(program, args...)
	if got.status != 0 {
		s.Fatalf("%s %q: status %d\n%s%.1000s", program, args, got.status, got.stderr, got.stdout)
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
			fmt.Fprintln(&state, name, info.ModTime(), cache.Fingerprint(string(data)))
		}
		return nil
	})
	return state.String()
}
