// Package runner starts subprocesses, a bounded number at a time, and makes
// sure that none outlives its caller. Output is returned byte for byte.
//
// Each command gets a session of its own. It cannot prompt on the terminal, and
// it does not see Ctrl-C: cancel its context, and Close the Runner before exiting.
package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-cmd/cmd"
	"golang.org/x/sync/semaphore"
)

// The reasons for which a command does not run to its end. Match them with errors.Is.
var (
	ErrTimeout     = errors.New("timed out")
	ErrOutputLimit = errors.New("printed too much")
	ErrClosed      = errors.New("the runner is closed")
	ErrKilled      = errors.New("was killed") // by someone else, such as the kernel
)

// Options configure a Runner. The zero value is usable.
type Options struct {
	Concurrency int           // commands at once; the default is one for each CPU
	Timeout     time.Duration // for each command, from its start; the default is none
	Grace       time.Duration // between SIGTERM and SIGKILL; the default is half a second
	MaxOutput   int           // bytes on each stream; the default is 128 MiB
	OnStart     func(Command) // called from many goroutines, just before each command starts
}

// Command is a program to run.
type Command struct {
	Path    string // a name on PATH, or a path from the current directory, not from Dir
	Args    []string
	Dir     string
	Env     []string // nil inherits this process's environment
	Stdin   []byte
	Timeout time.Duration // replaces Options.Timeout
}

// String is the command line, quoted for a POSIX shell.
func (c Command) String() string {
	words := append([]string{c.Path}, c.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`!*?[]{}()<>|&;#~") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Result is what a command printed.
type Result struct {
	Stdout []byte
	Stderr []byte
}

// ExitError is a command that ran to its end and reported failure.
type ExitError struct {
	Program string
	Code    int
	Stderr  string
}

func (e *ExitError) Error() string {
	if text := strings.TrimSpace(e.Stderr); text != "" {
		return e.Program + ": " + text
	}
	return fmt.Sprintf("%s exited with status %d", e.Program, e.Code)
}

// Runner runs commands. It is safe for concurrent use.
type Runner struct {
	options Options
	slots   *semaphore.Weighted
	open    context.Context
	close   context.CancelFunc
}

// New returns a Runner.
func New(options Options) *Runner {
	if options.Concurrency <= 0 {
		options.Concurrency = runtime.GOMAXPROCS(0)
	}
	options.Grace = cmp.Or(options.Grace, 500*time.Millisecond)
	options.MaxOutput = cmp.Or(options.MaxOutput, 128<<20)
	r := &Runner{options: options, slots: semaphore.NewWeighted(int64(options.Concurrency))}
	r.open, r.close = context.WithCancel(context.Background())
	return r
}

// Concurrency is how many commands run at once.
func (r *Runner) Concurrency() int { return r.options.Concurrency }

// Close stops every command and returns when all are gone. Later commands fail with ErrClosed.
func (r *Runner) Close() {
	r.close()
	all := int64(r.options.Concurrency)
	if r.slots.Acquire(context.Background(), all) == nil {
		r.slots.Release(all)
	}
}

// Run waits for a free slot, then runs the command. When it returns, the command
// and all that it started are gone. If ctx ended first, the error is its cause.
func (r *Runner) Run(ctx context.Context, command Command) (Result, error) {
	program, err := locate(command)
	if err != nil {
		return Result{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(r.open, func() { stop(ErrClosed) })()
	if r.slots.Acquire(ctx, 1) != nil {
		return Result{}, context.Cause(ctx)
	}
	defer r.slots.Release(1)
	if r.open.Err() != nil {
		return Result{}, ErrClosed
	}

	name := filepath.Base(program)
	if timeout := cmp.Or(command.Timeout, r.options.Timeout); timeout > 0 {
		defer time.AfterFunc(timeout, func() { stop(fmt.Errorf("%s %w after %s", name, ErrTimeout, timeout)) }).Stop()
	}
	overflow := func() { stop(fmt.Errorf("%s %w: more than %d bytes", name, ErrOutputLimit, r.options.MaxOutput)) }
	stdout := &cappedBuffer{room: r.options.MaxOutput, overflow: overflow}
	stderr := &cappedBuffer{room: r.options.MaxOutput, overflow: overflow}
	if r.options.OnStart != nil {
		r.options.OnStart(command)
	}
	status := r.supervise(ctx, r.prepare(program, command, stdout, stderr))

	result := Result{Stdout: stdout.data.Bytes(), Stderr: stderr.data.Bytes()}
	switch {
	case ctx.Err() != nil: // first, since a stopped child may exit 0
		return result, context.Cause(ctx)
	case errors.Is(status.Error, exec.ErrWaitDelay):
		return result, fmt.Errorf("%s left a process behind that held its output open", name)
	case status.Error != nil && status.PID > 0 && !status.Complete:
		return result, fmt.Errorf("%s %w: %w", name, ErrKilled, status.Error)
	case status.Error != nil:
		return result, fmt.Errorf("%s: %w", name, status.Error)
	case status.Exit != 0 || !status.Complete:
		return result, &ExitError{Program: name, Code: status.Exit, Stderr: stderr.data.String()}
	}
	return result, nil
}

// locate checks the program and the directory apart, since a failed start blames the program for both.
func locate(command Command) (string, error) {
	program, err := exec.LookPath(command.Path)
	if err != nil {
		return "", err
	}
	if command.Dir != "" {
		if _, err := os.Stat(command.Dir); err != nil {
			return "", fmt.Errorf("working directory: %w", err)
		}
	}
	return filepath.Abs(program)
}

// prepare leaves go-cmd's own buffers off: they split on lines, and drop long ones in silence.
func (r *Runner) prepare(program string, command Command, stdout, stderr *cappedBuffer) *cmd.Cmd {
	process := cmd.NewCmdOptions(cmd.Options{BeforeExec: []func(*exec.Cmd){func(c *exec.Cmd) {
		c.Stdout, c.Stderr = stdout, stderr
		if command.Stdin != nil {
			c.Stdin = bytes.NewReader(command.Stdin)
		}
		c.SysProcAttr = ownSession()
		c.WaitDelay = 2 * r.options.Grace
	}}}, program, command.Args...)
	process.Dir, process.Env = command.Dir, command.Env
	if dir, err := filepath.Abs(command.Dir); err == nil && command.Env != nil {
		process.Env = append(slices.Clip(command.Env), "PWD="+dir)
	}
	return process
}

func (r *Runner) supervise(ctx context.Context, process *cmd.Cmd) cmd.Status {
	process.Start()
	select {
	case <-process.Done():
	case <-ctx.Done():
		_ = process.Stop() // it fails before the start, but still takes effect
		for waiting := true; waiting; {
			select {
			case <-process.Done():
				waiting = false
			case <-time.After(r.options.Grace):
				killGroup(process)
			}
		}
	}
	killGroup(process) // grandchildren outlive even a child that succeeds
	return process.Status()
}

func killGroup(process *cmd.Cmd) {
	// Before the start the PID is 0, which would mean our own group.
	if pid := process.Status().PID; pid > 0 {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // fails only if the group is already gone
	}
}

type cappedBuffer struct {
	data     bytes.Buffer
	room     int
	overflow func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		b.overflow()
		return 0, ErrOutputLimit
	}
	return b.data.Write(p)
}
