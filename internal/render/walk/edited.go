package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Edited renders one unit as it would be if these files of the repository had another content. It is nil if the unit is then gone.
func (c *Cluster) Edited(ctx context.Context, id manifest.ID, files map[string][]byte) (*model.Unit, error) {
	side := *c.side
	side.edited = true
	side.Tree = c.side.Tree.With(files)
	side.Mappings = slices.Clone(side.Mappings)
	for i, mapping := range side.Mappings {
		if mapping.Tree == c.side.Tree {
			side.Mappings[i].Tree = side.Tree
		}
	}
	twin := c.on(&side)
	lineage := model.IDs{}
	for _, u := range c.units[id].Lineage() {
		lineage[u.ID] = true
	}
	capabilities := c.walker.options.Kubernetes.Capabilities(c.Snapshot(), nil)
	err := twin.meet(ctx, model.Demand{Build: lineage, Plan: lineage, Render: lineage}, model.Selection{Kind: manifest.Kustomization}, capabilities)
	return twin.Snapshot().Unit(id), err
}

// RenderReleases plans every release, which fetches no chart, and renders those that are then wanted.
func (c *Cluster) RenderReleases(ctx context.Context, wanted func(*model.Snapshot, *model.Unit) bool) (*model.Snapshot, error) {
	capabilities := c.walker.options.Kubernetes.Capabilities(c.Snapshot(), nil)
	if err := c.planReleases(ctx, func(*model.Unit) bool { return true }, capabilities); err != nil {
		return nil, err
	}
	planned := c.Snapshot()
	_, err := c.renderReleases(ctx, func(u *model.Unit) bool { return wanted(planned, planned.Unit(u.ID)) }, nil)
	return c.Snapshot(), err
}

// Against pairs two clusters of one side, as if this one had come from the other.
func (c *Cluster) Against(other *Cluster) *Sides { return c.walker.newSides(other, c, c.dir, c.side) }
