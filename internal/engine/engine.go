// Package engine has one function for each command. It asks the makers for snapshots, and hands them to the judges.
package engine

import (
	"context"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/reach"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kyverno"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/run"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Settings are all that the user chose for a run. They do not change once it has begun.
type Settings struct {
	Tools  tools.Options
	Fetch  Network
	Render render.Options
	Helm   helm.Settings
	// RegistryConfig is a file with logins for registries, or "".
	RegistryConfig string
	// Full takes no shortcut: every unit is built, alone and anew.
	Full bool
	// Work is the working tree.
	Work *source.Side
	// Clusters, if there are any, narrow the clusters by name.
	Clusters  []string
	Selection model.Selection
	// IsGate is true if the user relies on a diff's exit status.
	IsGate   bool
	Rehearse bool
}

// Network says how remote sources are reached.
type Network struct {
	Offline, Refresh bool
	Timeout          time.Duration
	// Untrusted holds the URLs that the baseline does not use to public addresses, with no login. Vouch must then come first.
	Untrusted bool
}

// Engine runs one command.
type Engine struct {
	settings Settings
	kit      *tools.Kit
	runner   *run.Runner
	renderer *render.Renderer
	// scope is what every diff starts from.
	scope     reach.Scope
	fetcher   *fetch.Client
	kyverno   *kyverno.Client
	schemas   *schema.Catalog
	analyzers []check.Analyzer
}

// New starts nothing.
func New(settings Settings) *Engine {
	scope := reach.Scope{Selection: settings.Selection}
	var shortcuts []run.Shortcut
	if settings.Full {
		scope.ByOutput = true
	} else {
		shortcuts = run.Shortcuts()
		settings.Render.StartEarly = true
		settings.Helm.Tripwires = true
		settings.Tools.Results = settings.Tools.Store
	}
	kit := tools.NewKit(settings.Tools)
	network := settings.Fetch
	fetcher := &fetch.Client{Kit: kit, Offline: network.Offline, Refresh: network.Refresh, Timeout: network.Timeout}
	if network.Untrusted {
		fetcher.Trust = &fetch.Trust{}
	}
	config := run.Config{Kit: kit, Fetcher: fetcher, Index: &discover.Index{}, Helm: settings.Helm, RegistryConfig: settings.RegistryConfig}
	runner := run.New(config, shortcuts...)
	return &Engine{
		settings: settings, scope: scope, kit: kit, fetcher: fetcher, schemas: &schema.Catalog{}, analyzers: all.Analyzers(),
		kyverno: &kyverno.Client{Kit: kit}, runner: runner, renderer: render.New(kit, runner, settings.Render),
	}
}

// Progress counts builds.
func (e *Engine) Progress() (finished, started int64) { return e.runner.Progress() }

// scopeOf is what a diff of two trees covers.
func (e *Engine) scopeOf(before, after *source.Tree) reach.Scope {
	scope := e.scope
	scope.Change = reach.Change{Before: before, After: after}
	return scope
}

// askHelmVersion overlaps the builds, since asking takes as long as a render. Whoever needs the answer gets any error.
func (e *Engine) askHelmVersion(ctx context.Context, rendered model.Selection) {
	if !rendered.WantsReleases() {
		return
	}
	e.kit.Background.Go(func() {
		_, _ = e.kit.Flux.Version(ctx) // the first builds need it sooner
		_, _ = e.kit.Helm.Version(ctx)
	})
}

// render walks a side's clusters, and renders these units of each.
func (e *Engine) render(ctx context.Context, side *source.Side, rendered model.Selection) ([]*render.Walk, error) {
	e.askHelmVersion(ctx, rendered)
	clusters, err := e.renderer.Open(ctx, side, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	_, err = tools.Map(e.kit, clusters, func(cluster *render.Walk) (*model.Snapshot, error) { return cluster.Render(ctx, rendered) })
	return clusters, err
}

// Build renders the selected units. Their objects are the one result that is not masked, since they are what Flux applies.
func (e *Engine) Build(ctx context.Context) ([]*model.Snapshot, listing.Remarks, error) {
	clusters, err := e.render(ctx, e.settings.Work, e.settings.Selection)
	if err != nil {
		return nil, listing.Remarks{}, err
	}
	snapshots := snapshotsOf(clusters)
	screen := &redact.Screen{}
	for _, snapshot := range snapshots {
		screen.Add(snapshot, snapshot.Units, nil)
	}
	remarks, err := redact.Through(screen, listing.RemarksOn(snapshots, e.settings.Selection), e.settings.Selection.CheckFound(snapshots))
	return snapshots, remarks, err
}
