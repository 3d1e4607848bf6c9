package engine

import (
	"context"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/provenance"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// This file has the commands that say what one side holds.

// Listed is what such a command prints, and what it tells stderr.
type Listed[T any] struct {
	Result  T
	Remarks listing.Remarks
}

func kustomizations() model.Selection { return model.Selection{Kind: manifest.Kustomization} }

// Get lists the things of a kind: ks, hr, sources, clusters or images. It renders charts only for images, which any list may have added.
func (e *Engine) Get(ctx context.Context, kind string, withImages bool) (Listed[listing.Table], error) {
	selection, rendered, remarked := e.settings.Selection, kustomizations(), e.settings.Selection
	if withImages || kind == "images" {
		rendered = selection
	}
	isByImage := kind == "images" && selection.Name != ""
	if isByImage {
		rendered.Name, remarked.Name = "", ""
	}
	clusters, err := e.render(ctx, e.settings.Work, rendered)
	if err != nil {
		return Listed[listing.Table]{}, err
	}
	snapshots := snapshotsOf(clusters)
	table := map[string]func([]*model.Snapshot, model.Selection) listing.Table{
		"ks": listing.Kustomizations, "hr": listing.Releases, "sources": listing.Sources, "images": listing.Images, "clusters": listing.Clusters,
	}[kind](snapshots, selection)
	if withImages && kind != "images" {
		table = listing.WithImages(table, snapshots, selection)
	}
	switch {
	case kind == "sources":
		remarked = kustomizations()
	case isByImage:
		table = listing.Versions(snapshots, selection)
		if selection.CheckFound(snapshots) == nil {
			remarked = selection
		} else if len(table.Rows) == 0 {
			err = fmt.Errorf("no image and no unit is named %q", selection.Name)
		}
	case selection.Name != "":
		err = selection.CheckFound(snapshots)
	}
	return screened(ctx, e, clusters, Listed[listing.Table]{table, listing.RemarksOn(snapshots, remarked)}, err)
}

// listSelected is for a list of the selected units, of which there must be some.
func listSelected[T any](ctx context.Context, e *Engine, clusters []*render.Walk, list func([]*model.Snapshot, model.Selection) T) (Listed[T], error) {
	snapshots, selection := snapshotsOf(clusters), e.settings.Selection
	return screened(ctx, e, clusters, Listed[T]{list(snapshots, selection), listing.RemarksOn(snapshots, selection)}, selection.CheckFound(snapshots))
}

// Tree renders every Kustomization and, if their objects are wanted, every release.
func (e *Engine) Tree(ctx context.Context, objects bool) (Listed[[]*listing.Node], error) {
	rendered := kustomizations()
	if objects && !e.settings.Render.NoCharts {
		rendered = model.Selection{}
	}
	clusters, err := e.render(ctx, e.settings.Work, rendered)
	if err != nil {
		return Listed[[]*listing.Node]{}, err
	}
	return listSelected(ctx, e, clusters, func(snapshots []*model.Snapshot, selection model.Selection) []*listing.Node {
		return listing.Trees(snapshots, selection, objects)
	})
}

// Values lists those of the selected releases, and fetches no chart.
func (e *Engine) Values(ctx context.Context) (Listed[[]listing.Values], error) {
	clusters, err := e.withReleases(ctx, func(*model.Snapshot, *model.Unit) bool { return false })
	if err != nil {
		return Listed[[]listing.Values]{}, err
	}
	return listSelected(ctx, e, clusters, listing.ValuesOf)
}

// Variables lists those of the selected Kustomizations.
func (e *Engine) Variables(ctx context.Context) (Listed[listing.Table], error) {
	clusters, err := e.render(ctx, e.settings.Work, kustomizations())
	if err != nil {
		return Listed[listing.Table]{}, err
	}
	return listSelected(ctx, e, clusters, listing.Variables)
}

// TraceObject renders every unit of the selected kind, since any may hold the object.
func (e *Engine) TraceObject(ctx context.Context, wanted manifest.ID) (Listed[[]string], error) {
	clusters, err := e.render(ctx, e.settings.Work, model.Selection{Kind: e.settings.Selection.Kind})
	if err != nil {
		return Listed[[]string]{}, err
	}
	snapshots := snapshotsOf(clusters)
	return screened(ctx, e, clusters, Listed[[]string]{listing.TraceObject(snapshots, wanted), listing.RemarksOn(snapshots, model.Selection{})}, nil)
}

// TraceFile renders every Kustomization, and the releases that a file may feed.
func (e *Engine) TraceFile(ctx context.Context, file string) (Listed[[]string], error) {
	clusters, err := e.withReleases(ctx, func(cluster *model.Snapshot, u *model.Unit) bool {
		return e.settings.Selection.WantsReleases() && provenance.MayFeed(cluster, file, u)
	})
	if err != nil {
		return Listed[[]string]{}, err
	}
	snapshots := snapshotsOf(clusters)
	return screened(ctx, e, clusters, Listed[[]string]{listing.TraceFile(snapshots, file), listing.RemarksOn(snapshots, model.Selection{})}, nil)
}

// withReleases renders every Kustomization, plans every release, and renders the wanted ones.
func (e *Engine) withReleases(ctx context.Context, wanted func(*model.Snapshot, *model.Unit) bool) ([]*render.Walk, error) {
	clusters, err := e.render(ctx, e.settings.Work, kustomizations())
	if err == nil {
		_, err = tools.Map(e.kit, clusters, func(cluster *render.Walk) (*model.Snapshot, error) { return cluster.RenderReleases(ctx, wanted) })
	}
	return clusters, err
}

// Complete names every object or, if one is wanted, its fields.
func (e *Engine) Complete(ctx context.Context, wanted manifest.ID) ([]string, error) {
	clusters, err := e.render(ctx, e.settings.Work, e.settings.Selection)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, snapshot := range snapshotsOf(clusters) {
		if wanted == (manifest.ID{}) {
			names = append(names, why.Names(snapshot)...)
		}
		for _, subject := range why.Find(snapshot, wanted) {
			for _, line := range manifest.Lines(subject.Object.Object) {
				names = append(names, line.Field.String())
			}
		}
	}
	return screened(ctx, e, clusters, names, nil)
}
