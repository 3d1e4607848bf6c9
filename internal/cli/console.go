package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// console is stderr: notices, errors and progress. After a signal it stays silent, so that the cause is the last word.
type console struct {
	ctx            context.Context
	stdout, stderr io.Writer

	mu       sync.Mutex
	quiet    bool
	progress bool // a progress line is on the screen
	// stopProgress returns when the progress line is no longer drawn. It is nil if none is.
	stopProgress func()
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

const eraseLine = "\r\x1b[K"

// Write lets the logger share the console.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return len(p), nil
	}
	c.erase()
	return c.stderr.Write(p)
}

func (c *console) erase() {
	if c.progress {
		_, _ = io.WriteString(c.stderr, eraseLine) // there is nowhere to report a broken stderr
		c.progress = false
	}
}

func (c *console) say(label string, texts []string) {
	for _, text := range texts {
		fmt.Fprintln(c, label+manifest.Printable(strings.Join(strings.FieldsFunc(redact.Logins(text), func(r rune) bool { return r == '\n' }), " ")))
	}
}

func (c *console) error(texts ...string) { c.say("error: ", texts) }

func (c *console) notice(label string, texts ...string) {
	if !c.quiet {
		c.say(label+": ", texts)
	}
}

// lastWords does not wait for a stderr that nobody reads.
func (c *console) lastWords(text string) {
	said := make(chan struct{})
	go func() {
		defer close(said)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.erase()
		fmt.Fprintln(c.stderr, text)
	}()
	select {
	case <-said:
	case <-time.After(time.Second / 2):
	}
}

// showProgress draws a line on a terminal, for a run of more than a moment, until endProgress.
func (c *console) showProgress(count func() (finished, started int64)) {
	if !isTerminal(c.stderr) || os.Getenv("TERM") == "dumb" {
		return
	}
	drawing, cancel := context.WithCancel(c.ctx)
	var drawer sync.WaitGroup
	drawer.Go(func() {
		pause := 400 * time.Millisecond
		for frame := 0; ; frame++ {
			select {
			case <-drawing.Done():
				return
			case <-time.After(pause):
				c.drawProgress(frame, count)
			}
			pause = 100 * time.Millisecond
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopProgress = func() {
		cancel()
		drawer.Wait()
	}
}

func (c *console) drawProgress(frame int, count func() (finished, started int64)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		finished, started := count()
		fmt.Fprintf(c.stderr, "%s%c rendering %d/%d", eraseLine, `|/-\`[frame%4], finished, started)
		c.progress = true
	}
}

func (c *console) endProgress() {
	if c.ctx.Err() != nil { // lastWords erases it
		return
	}
	c.mu.Lock()
	stop := c.stopProgress
	c.mu.Unlock()
	if stop == nil {
		return
	}
	stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

// print writes a command's result: to stdout, or whole to --output-file.
func (a *app) print(result []byte) error {
	a.console.endProgress()
	if err := context.Cause(a.console.ctx); err != nil {
		return err
	}
	if name := a.options.outputFile; name != "" {
		if err := replaceFile(name, result); err != nil {
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				err = failed.Err // it names the staging file
			}
			return fmt.Errorf("--output-file %s: %w", name, err)
		}
		return nil
	}
	// A reader such as head may stop early, and that is no failure.
	if _, err := a.console.stdout.Write(result); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	a.console.quiet = true
	return nil
}

func replaceFile(name string, data []byte) error {
	info, err := os.Stat(name)
	if err != nil {
		return store.WriteWhole(name, data, 0o644)
	}
	if !info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/") { // such as /dev/stdout, which cannot be replaced
		return os.WriteFile(name, data, 0o600)
	}
	// A link is replaced and not followed, since a pull request could have put it there.
	return store.WriteWhole(filepath.Clean(name), data, info.Mode().Perm())
}

func (a *app) useColor() bool {
	if a.options.color != "auto" {
		return a.options.color == "always"
	}
	unwanted := os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb"
	return !unwanted && a.options.outputFile == "" && isTerminal(a.console.stdout)
}
