// Package engine has one function for each command. It asks the makers for snapshots, and hands them to the judges.
package engine

import (
	"context"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Settings are all that the user chose for a run. They do not change once it has begun.
type Settings struct {
	Tools tools.Options
	Fetch Network
	Walk  walk.Options
	// Work is the working tree.
	Work *walk.Side
	// Clusters, if there are any, narrow the clusters by name.
	Clusters  []string
	Selection model.Selection
	// KubeMinor is the minor version of Kubernetes that the user gave, or 0.
	KubeMinor int
	Rehearse  bool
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
	walker   *walk.Walker
	fetcher  *fetch.Client
	schemas  *schema.Catalog
}

// New starts nothing.
func New(settings Settings) *Engine {
	kit := tools.NewKit(settings.Tools)
	network := settings.Fetch
	fetcher := &fetch.Client{Kit: kit, Offline: network.Offline, Refresh: network.Refresh, Timeout: network.Timeout}
	if network.Untrusted {
		fetcher.Trust = &fetch.Trust{}
	}
	return &Engine{settings: settings, kit: kit, fetcher: fetcher, schemas: &schema.Catalog{}, walker: walk.New(fetcher, settings.Walk)}
}

// Progress counts builds.
func (e *Engine) Progress() (finished, started int64) { return e.walker.Progress() }

// askHelmVersion overlaps the builds, since asking takes as long as a render. Whoever needs the answer gets any error.
func (e *Engine) askHelmVersion(ctx context.Context, rendered model.Selection) {
	if !rendered.WantsReleases() {
		return
	}
	go func() {
		select {
		case <-e.kit.Flux.Identified(): // the first builds need the processes more
			_, _ = e.kit.Helm.Version(ctx)
		case <-ctx.Done():
		}
	}()
}

// render walks a side's clusters, and renders these units of each.
func (e *Engine) render(ctx context.Context, side *walk.Side, rendered model.Selection) ([]*walk.Cluster, error) {
	e.askHelmVersion(ctx, rendered)
	clusters, err := e.walker.Open(ctx, side, e.settings.Clusters)
	if err != nil {
		return nil, err
	}
	_, err = tools.Map(e.kit, clusters, func(cluster *walk.Cluster) (*model.Snapshot, error) { return cluster.Render(ctx, rendered) })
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
