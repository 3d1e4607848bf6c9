// Command kubectl-flux_local shows what Flux will apply, with no cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cli"
)

// version is set by the linker in a release.
var version string

func main() {
	os.Exit(run())
}

func run() int {
	// Memory that is never touched costs nothing, and spares a short run its first collections.
	var ballast []byte
	defer runtime.KeepAlive(&ballast)
	tuneMemory := func() {
		if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
			ballast = make([]byte, 256<<20)
			debug.SetGCPercent(18) // so the heap may grow by 46 MiB and about a fifth of what is live
		}
		useHugePages()
	}

	// With a handler, a closed stdout is an error that we can clean up after, and not our death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	ctx, stop := context.WithCancelCause(context.Background())
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop(nil)
	listening.Go(func() {
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			stop(cli.SignalError{Signal: number})
		case <-ctx.Done():
		}
	})
	return cli.Run(ctx, cli.Invocation{Args: os.Args, Stdout: os.Stdout, Stderr: os.Stderr, Version: version, BeforeWork: tuneMemory})
}
