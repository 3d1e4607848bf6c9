package cli

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// app is one run of the program.
type app struct {
	beforeWork    func()
	name, version string
	// options is where flags, variables and the config file leave their values, until settings has read them.
	options *options
	// job is what CI says of the change.
	job       forge.Job
	command   *cobra.Command
	console   *console
	workspace *tempfs.Workspace

	mu       sync.Mutex // close may come from a signal
	equipped []tools.Options
}

// equip returns a runner and a log as the options now ask for them, and the cache if there is to be one.
func (a *app) equip(cached bool) (tools.Options, error) {
	o := a.options
	if o.concurrency < 0 || o.timeout < 0 {
		return tools.Options{}, usagef("--concurrency and --timeout cannot be negative")
	}
	a.console.quiet = o.logLevel == "error"
	level := slog.LevelInfo
	if o.logLevel == "debug" {
		level = slog.LevelDebug
	}
	secrets := &secret.LogFilter{}
	log := slog.New(slog.NewTextHandler(a.console, &slog.HandlerOptions{Level: level, ReplaceAttr: secrets.Hide}))
	equipment := tools.Options{
		Workspace: a.workspace, Log: log, Secrets: secrets, FluxBin: o.fluxBin, HelmBin: o.helmBin, Background: &parallel.Background{},
		Runner: runner.New(runner.Options{
			Concurrency: o.concurrency, Timeout: o.timeout,
			OnStart: func(command runner.Command) { logCommand(log, command) },
		}),
	}
	if dir, err := a.cacheDir(); err == nil && cached { // with no home there is no cache, which costs only time
		equipment.Store = store.Open(dir)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.equipped) == 0 {
		tempfs.Sweep("")
	}
	a.equipped = append(a.equipped, equipment)
	return equipment, nil
}

func logCommand(log *slog.Logger, command runner.Command) {
	if !log.Enabled(context.Background(), slog.LevelDebug) {
		return
	}
	command.Args = slices.Clone(command.Args)
	for i, arg := range command.Args {
		if strings.HasPrefix(arg, "--set=") { // the value may come from a Secret
			command.Args[i] = arg[:strings.LastIndex(arg, "=")] + "=(hidden)"
		}
	}
	log.Debug("run", "command", command.String())
}

func (a *app) cacheDir() (string, error) {
	if a.options.cacheDir != "" {
		return a.options.cacheDir, nil
	}
	return store.DefaultDir()
}

// close stops the processes before it removes their directories.
func (a *app) close() error {
	a.console.endProgress()
	a.mu.Lock()
	defer a.mu.Unlock()
	var closing sync.WaitGroup
	for _, equipment := range a.equipped {
		closing.Go(func() {
			equipment.Runner.Close()
			equipment.Background.Close()
			equipment.Store.Trim(store.MaxAge, store.MaxSize)
		})
	}
	closing.Wait()
	return a.workspace.Close()
}

// run is an engine, and what it was set up with.
type run struct {
	*engine.Engine
	engine.Settings
	repo *repository
}

// begin sets a command up on the working tree alone.
func (a *app) begin(ctx context.Context, r request) (run, error) {
	repo, err := a.openRepository(ctx, r.path)
	if err != nil {
		return run{}, err
	}
	if r.staged {
		repo.workingTree = sync.OnceValues(func() (*source.Tree, error) { return repo.Staged(ctx, repo.checkedOut) })
	}
	tree, err := repo.workingTree()
	if err != nil {
		return run{}, err
	}
	target, err := a.targetTree(ctx, repo, r)
	if err != nil {
		return run{}, err
	}
	if r.isCheck && target != nil && a.job.Target != "" {
		var notices []string
		notices, err = a.configureFrom(repo, target)
		a.console.notice("note", notices...)
	} else {
		err = a.configure(repo, tree)
	}
	if err != nil {
		return run{}, err
	}
	started, err := a.start(repo, r)
	if err != nil {
		return run{}, err
	}
	var trusted *source.Side
	if target != nil {
		trusted, err = a.side(repo, target, repo.path)
	}
	started.vouch(ctx, trusted, r)
	return started, err
}

// vouch has the engine learn from a baseline, which may be nil, what an untrusted change may fetch.
func (r run) vouch(ctx context.Context, baseline *source.Side, wanted request) {
	var rendered model.Selection
	if !r.Selection.WantsReleases() && !wanted.traced {
		rendered.Kind = manifest.Kustomization
	}
	r.Vouch(ctx, baseline, rendered)
}

// start is called once the config file has had its say.
func (a *app) start(repo *repository, r request) (run, error) {
	settings, err := a.settings(repo, r)
	if err != nil {
		return run{}, err
	}
	started := engine.New(settings)
	if err := started.Prepare(a.command.Context()); err != nil {
		return run{}, err
	}
	if !a.options.legacy.noProgress && a.options.logLevel != "debug" {
		a.console.showProgress(started.Progress)
	}
	return run{started, settings, repo}, nil
}

// remark says on stderr what was guessed, skipped or failed, and returns the status for any failure.
func (a *app) remark(remarks listing.Remarks) error {
	a.console.notice("warning", remarks.Warnings...)
	a.console.notice("note", remarks.Notes...)
	a.console.notice("skipped", remarks.Skipped...)
	a.console.error(remarks.Failed...)
	if len(remarks.Failed) > 0 {
		return statusIncomplete
	}
	return nil
}

// printListed prints a result that is formatted already, and then its remarks.
func (a *app) printListed(printed []byte, err error, remarks listing.Remarks) error {
	if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	return a.remark(remarks)
}
