package runner_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

func shell(script string) runner.Command {
	return runner.Command{Path: "sh", Args: []string{"-c", script}}
}

// alive counts a zombie as dead: in a container, nothing may ever reap it.
func alive(pid string) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

func pidsIn(file string) []string {
	data, _ := os.ReadFile(file)
	return strings.Fields(string(data))
}

func wantDead(t *testing.T, pids []string) {
	t.Helper()
	eventually(t, fmt.Sprint(pids, " are gone"), func() bool { return !slices.ContainsFunc(pids, alive) })
}

func TestOutputIsExact(t *testing.T) {
	for name, text := range map[string]string{
		"a long line":         "a\n" + strings.Repeat("x", 1<<20) + "\nb\n",
		"carriage returns":    "a\r\nb\r",
		"no final newline":    "a\nb",
		"not text":            "\x00\xff\xfe",
		"nothing but a space": " ",
	} {
		command := shell(`cat; printf 'e\r' >&2`)
		command.Stdin = []byte(text)
		result, err := runner.New(runner.Options{}).Run(t.Context(), command)
		if err != nil || string(result.Stdout) != text || string(result.Stderr) != "e\r" {
			t.Errorf("%s: %d of %d bytes, stderr %q, %v", name, len(result.Stdout), len(text), result.Stderr, err)
		}
	}
}

func TestFailuresAreErrors(t *testing.T) {
	r := runner.New(runner.Options{MaxOutput: 1000})
	_, err := r.Run(t.Context(), shell("echo why >&2; exit 3"))
	if exit, ok := errors.AsType[*runner.ExitError](err); !ok || exit.Code != 3 || err.Error() != "sh: why" {
		t.Errorf("exit 3 gives %v", err)
	}
	slow := shell(`trap 'exit 0' TERM; sleep 600 & wait`)
	slow.Timeout = 50 * time.Millisecond
	for want, command := range map[error]runner.Command{
		runner.ErrTimeout:     slow, // although it exits 0
		runner.ErrOutputLimit: shell("yes"),
		runner.ErrKilled:      shell("kill -KILL $$"),
		exec.ErrNotFound:      {Path: "no-such-program"},
	} {
		if _, err := r.Run(t.Context(), command); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", command, err, want)
		}
	}
}

func TestStopReachesStubbornChildren(t *testing.T) {
	for name, script := range map[string]string{
		"ignores TERM":               `trap '' TERM; echo $$ $$ >pids; while :; do sleep 1; done`,
		"has stopped itself":         `echo $$ $$ >pids; kill -STOP $$`,
		"grandchild holds the pipe":  `(trap '' TERM; exec sleep 600) & echo $$ $! >pids; wait`,
		"grandchild closed the pipe": `(trap '' TERM; exec sleep 600 >&- 2>&-) & echo $$ $! >pids; wait`,
	} {
		t.Run(name, func(t *testing.T) {
			command, cause := shell(script), errors.New("the first cause")
			command.Dir = t.TempDir()
			ctx, cancel := context.WithCancelCause(t.Context())
			done := make(chan error)
			go func() {
				_, err := runner.New(runner.Options{Grace: 20 * time.Millisecond}).Run(ctx, command)
				done <- err
			}()
			eventually(t, "it started", func() bool { return len(pidsIn(command.Dir+"/pids")) == 2 })
			cancel(cause)
			if err := <-done; !errors.Is(err, cause) {
				t.Errorf("got %v", err)
			}
			wantDead(t, pidsIn(command.Dir+"/pids"))
		})
	}
}

func TestGrandchildrenDoNotOutliveASuccess(t *testing.T) {
	r := runner.New(runner.Options{Grace: 200 * time.Millisecond})
	result, err := r.Run(t.Context(), shell(`sleep 600 >&- 2>&- & echo $!`))
	if err != nil {
		t.Fatal(err)
	}
	held, err := r.Run(t.Context(), shell(`sleep 600 & echo $!`))
	if err == nil || !strings.Contains(err.Error(), "held its output open") {
		t.Errorf("output that may be incomplete gives %v", err)
	}
	wantDead(t, []string{strings.TrimSpace(string(result.Stdout)), strings.TrimSpace(string(held.Stdout))})
}

func TestStopDuringStart(t *testing.T) {
	command := shell(`echo $$ >>pids; exec sleep 600`)
	command.Dir = t.TempDir()
	r, random := runner.New(runner.Options{Grace: 20 * time.Millisecond}), rand.New(rand.NewPCG(1, 1))
	for range 100 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(3000))*time.Microsecond)
		_, err := r.Run(ctx, command)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
	}
	wantDead(t, pidsIn(command.Dir+"/pids"))
}

func TestCloseStopsAllAndRefusesMore(t *testing.T) {
	command := shell(`echo $$ >>pids; exec sleep 600`)
	command.Dir = t.TempDir()
	r, done := runner.New(runner.Options{Concurrency: 2}), make(chan error)
	for range 5 {
		go func() {
			_, err := r.Run(t.Context(), command)
			done <- err
		}()
	}
	eventually(t, "two started", func() bool { return len(pidsIn(command.Dir+"/pids")) >= 2 })
	r.Close()
	if pids := pidsIn(command.Dir + "/pids"); len(pids) != 2 || slices.ContainsFunc(pids, alive) {
		t.Errorf("with two slots, %v started, or one outlived Close", pids)
	}
	for range 5 {
		if err := <-done; !errors.Is(err, runner.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

// A session leader has no terminal, so a prompt fails and cannot hang.
func TestChildLeadsItsOwnSession(t *testing.T) {
	result, err := runner.New(runner.Options{}).Run(t.Context(), shell(`ps -o stat= -p $$; ! (: </dev/tty)`))
	if err != nil || !strings.Contains(string(result.Stdout), "s") {
		t.Errorf("state %q, %v", result.Stdout, err)
	}
}

func TestDirAndEnv(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	program, _ := exec.LookPath("env")
	t.Chdir(filepath.Dir(program))
	r := runner.New(runner.Options{})
	result, err := r.Run(t.Context(), runner.Command{Path: "./env", Dir: dir, Env: []string{"A=1", "PWD=/old"}})
	if want := "A=1\nPWD=" + dir + "\n"; err != nil || string(result.Stdout) != want {
		t.Errorf("got %q, %v; want %q", result.Stdout, err, want)
	}
	if _, err := r.Run(t.Context(), runner.Command{Path: "env", Dir: dir + "/gone"}); err == nil || !strings.HasPrefix(err.Error(), "working directory") {
		t.Errorf("a missing directory gives %v", err)
	}
}

func TestStringSurvivesAShell(t *testing.T) {
	command := runner.Command{Path: "printf", Args: []string{"[%s]", "", "a b", "it's", "$HOME", "*", "a\nb", "#"}}
	result, err := runner.New(runner.Options{}).Run(t.Context(), shell(command.String()))
	if err != nil || string(result.Stdout) != "[][a b][it's][$HOME][*][a\nb][#]" {
		t.Errorf("got %q, %v", result.Stdout, err)
	}
}

func ExampleRunner_Run() {
	r := runner.New(runner.Options{Concurrency: 4, Timeout: time.Minute})
	defer r.Close()
	result, err := r.Run(context.Background(), runner.Command{Path: "tr", Args: []string{"a-z", "A-Z"}, Stdin: []byte("flux")})
	fmt.Println(string(result.Stdout), err)
	// Output: FLUX <nil>
}
