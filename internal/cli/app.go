package cli

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// app is the state of one run.
type app struct {
	name, version string
	options       *options
	command       *cobra.Command
	console       *console
	workspace     *tempfs.Workspace

	asking sync.WaitGroup
	mu     sync.Mutex // close may come from a signal
	kit    *tools.Kit
}

// equip sets up the runner, the cache and the log from the options. It is
// called again once the config file is read, since Git is needed to read that.
func (a *app) equip() (*tools.Kit, error) {
	a.asking.Wait()
	o := a.options
	if o.concurrency < 0 || o.timeout < 0 {
		return nil, usagef("--concurrency and --timeout cannot be negative")
	}
	level := slog.LevelInfo
	if a.console.quiet = o.logLevel == "error"; o.logLevel == "debug" {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(a.console, &slog.HandlerOptions{Level: level}))
	settings := tools.Options{
		Workspace: a.workspace, Log: log, FluxBin: o.fluxBin, HelmBin: o.helmBin, NoShortcuts: o.full,
		Runner: runner.New(runner.Options{
			Concurrency: o.concurrency, Timeout: o.timeout,
			OnStart: func(command runner.Command) { logCommand(log, command) },
		}),
	}
	if dir, err := a.cacheDir(); err == nil && !o.noCache { // with no home there is no cache, which costs only time
		settings.Store = cache.Open(dir)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kit == nil {
		tempfs.Sweep("")
		a.kit = tools.NewKit(settings)
	} else {
		a.kit.Options = settings
	}
	return a.kit, nil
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
	return cache.DefaultDir()
}

// close stops the processes before it removes their directories.
func (a *app) close() error {
	a.console.endProgress()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kit != nil {
		a.kit.Runner.Close()
		a.kit.Store.Trim(cache.MaxAge, cache.MaxSize)
	}
	return a.workspace.Close()
}

func (a *app) fetcher() *fetch.Client {
	o := a.options
	return &fetch.Client{Kit: a.kit, Offline: o.offline, Refresh: o.refresh, Timeout: o.timeout}
}

// openForRendering also asks flux for its version. That takes as long as a
// build, so it overlaps the reading of the files; whoever needs the answer gets any error.
func (a *app) openForRendering(ctx context.Context) (*repository, error) {
	repo, err := a.openRepository(ctx)
	if err == nil {
		a.asking.Go(func() { _, _ = a.kit.Flux.Version(ctx) })
	}
	return repo, err
}

// newRenderer is called once all options are known.
func (a *app) newRenderer(ctx context.Context, selection render.Selection) (*render.Renderer, error) {
	if err := a.checkLegacy(); err != nil {
		return nil, err
	}
	options, err := a.options.renderOptions()
	if err != nil {
		return nil, err
	}
	a.kit.Forgetful = options.Helm.EnableDNS || options.RevealAssumed && len(options.Assumed) > 0
	if selection.WantsReleases() {
		go func() { // after flux's, which the first build is waiting for
			_, _ = a.kit.Flux.Version(ctx)
			_, _ = a.kit.Helm.Version(ctx)
		}()
	}
	renderer := render.New(a.kit, a.fetcher(), options)
	if !a.options.legacy.noProgress && a.options.logLevel != "debug" {
		a.console.showProgress(func() (int64, int64) { return renderer.Finished.Load(), renderer.Started.Load() })
	}
	return renderer, nil
}

// rendering is the working tree's clusters, with the selected units rendered.
type rendering struct {
	renderer  *render.Renderer
	repo      *repository
	selection render.Selection
	clusters  []*render.Cluster
}

// render walks the working tree's clusters, and renders what widen makes of the selection.
func (a *app) render(ctx context.Context, kind, name string, widen func(render.Selection) render.Selection) (r rendering, err error) {
	if r.repo, err = a.openForRendering(ctx); err != nil {
		return r, err
	}
	tree, err := r.repo.workingTree()
	if err != nil {
		return r, err
	}
	if err := a.configure(r.repo, tree); err != nil {
		return r, err
	}
	side, err := a.workingSide(r.repo)
	if err != nil {
		return r, err
	}
	if r.selection, err = a.options.selection(kind, name); err != nil {
		return r, err
	}
	if r.renderer, err = a.newRenderer(ctx, widen(r.selection)); err != nil {
		return r, err
	}
	if r.clusters, err = r.renderer.Clusters(ctx, side, a.options.clusters); err != nil {
		return r, err
	} else if len(r.clusters) == 0 {
		return r, r.renderer.NothingFound(side, a.options.clusters)
	}
	return r, render.EachCluster(r.renderer, r.clusters, func(_ int, c *render.Cluster) error { return c.Render(ctx, widen(r.selection)) })
}

func asSelected(selection render.Selection) render.Selection { return selection }

func allKustomizations(render.Selection) render.Selection {
	return render.Selection{Kind: manifest.Kustomization}
}

// reportUnits says on stderr what was guessed, skipped or failed, and returns the status for any failure.
func (a *app) reportUnits(r rendering) error {
	var noted, skipped, failed []*render.Unit
	for _, c := range r.clusters {
		for _, u := range c.Units() {
			switch concerned := r.selection.Concerns(u); {
			case concerned && u.State == render.Failed:
				failed = append(failed, u)
			case concerned && u.State == render.Skipped:
				skipped = append(skipped, u)
			case r.selection.Has(u):
				noted = append(noted, u)
			}
		}
	}
	a.console.notice("note", render.Notes(noted)...)
	a.console.notice("skipped", render.Reasons(skipped)...)
	if a.console.error(render.Reasons(failed)...); len(failed) > 0 {
		return statusIncomplete
	}
	return nil
}
