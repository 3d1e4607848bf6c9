package walk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Sides is one cluster before and after a change, made as far as it is asked to be.
type Sides struct {
	walker *Walker
	name   string
	// A side on which the cluster does not exist is nil. newSide is the repository after the change all the same.
	before, after *Cluster
	newSide       *Side

	capabilities map[*Cluster]model.Capabilities
	answers      model.Answers
	// decoyed has each side as it is walked with other values in its Secrets, once a question has needed that.
	decoyed map[*Cluster]*Cluster
}

// OpenBoth finds the clusters of two sides, walks them and pairs them. Finding none is an error.
func (w *Walker) OpenBoth(ctx context.Context, before, after *Side, names []string) ([]*Sides, error) {
	var olds, news []*Cluster
	edits := w.editsBetween(before.Tree, after.Tree)
	err := both(func() (err error) {
		olds, err = w.clusters(ctx, before, names, edits)
		return err
	}, func() (err error) {
		news, err = w.clusters(ctx, after, names, edits)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(olds)+len(news) == 0 {
		return nil, w.nothingFound(after, names)
	}
	isOnBothSides := len(olds) > 0 && len(news) > 0
	if len(names) == 0 || isOnBothSides {
		return w.pairClusters(ctx, olds, news, after)
	}
	// The cluster may have another name on the other side.
	all, err := w.OpenBoth(ctx, before, after, nil)
	named := slices.DeleteFunc(all, func(s *Sides) bool { return !IsNamed(s.name, names) && !s.before.isNamed(names) })
	if err != nil || len(named) > 0 {
		return named, err
	}
	return w.pairClusters(ctx, olds, news, after) // it is a part of another
}

func (w *Walker) newSides(before, after *Cluster, name string, newSide *Side) *Sides {
	s := &Sides{
		walker: w, name: name, before: before, after: after, newSide: newSide,
		capabilities: map[*Cluster]model.Capabilities{}, answers: model.Answers{}, decoyed: map[*Cluster]*Cluster{},
	}
	was, is := before.Snapshot(), after.Snapshot()
	if before != nil {
		s.capabilities[before] = w.options.Kubernetes.Capabilities(was, is)
	}
	if after != nil {
		s.capabilities[after] = w.options.Kubernetes.Capabilities(is, was)
	}
	return s
}

// Snapshot returns what has been made so far.
func (s *Sides) Snapshot() model.Sides {
	return model.Sides{
		Name:             s.name,
		Before:           s.before.Snapshot(),
		After:            s.after.Snapshot(),
		Scopes:           s.capabilities[cmp.Or(s.after, s.before)].Scopes,
		SameCapabilities: slices.Equal(s.capabilities[s.before].APIVersions, s.capabilities[s.after].APIVersions),
		Hidden:           s.hidden(),
		Answers:          maps.Clone(s.answers),
	}
}

// Make meets a demand on both sides. The selected releases that it comes upon are planned too.
func (s *Sides) Make(ctx context.Context, demand model.Demand, selection model.Selection) error {
	// The questions are about the units as they are, which the rest of the demand may replace.
	if err := s.answer(ctx, demand.Questions); err != nil {
		return err
	}
	on := func(c *Cluster) func() error {
		return func() error { return c.meet(ctx, demand, selection, s.capabilities[c]) }
	}
	return both(on(s.before), on(s.after))
}

func (c *Cluster) meet(ctx context.Context, demand model.Demand, selection model.Selection, capabilities model.Capabilities) error {
	if c == nil {
		return nil
	}
	if err := c.build(ctx, func(u *model.Unit) bool { return demand.Build[u.ID] }); err != nil {
		return err
	}
	if err := c.planReleases(ctx, func(u *model.Unit) bool { return demand.Plan[u.ID] || selection.Has(u) }, capabilities); err != nil {
		return err
	}
	leadsOn, err := c.renderReleases(ctx, func(u *model.Unit) bool { return demand.Render[u.ID] }, demand.Installed)
	if err != nil || !leadsOn {
		return err
	}
	return c.meet(ctx, demand, selection, capabilities)
}

// both runs the work for the two sides at once.
func both(before, after func() error) error {
	var wait sync.WaitGroup
	var beforeErr error
	wait.Go(func() { beforeErr = before() })
	afterErr := after()
	wait.Wait()
	if beforeErr != nil {
		beforeErr = fmt.Errorf("in the baseline: %w", beforeErr)
	}
	return cmp.Or(afterErr, beforeErr)
}

// Clusters returns the two sides. One on which the cluster does not exist is nil.
func (s *Sides) Clusters() (before, after *Cluster) { return s.before, s.after }
