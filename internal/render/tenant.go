package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// This file finds the clusters of a fleet that have the user's repository among their sources.

// withTenant leaves out the others. It is an error if none is left.
func (r *Renderer) withTenant(ctx context.Context, walks []*Walk) ([]*Walk, error) {
	_, err := tools.Map(r.kit, walks, func(w *Walk) (bool, error) { return true, w.finish(ctx, walk.Demand{Build: every}) })
	if err != nil {
		return nil, err
	}
	found := lists.Filter(walks, (*Walk).hasTenant)
	for _, w := range lists.Without(walks, (*Walk).hasTenant) {
		if u := w.hidingUnit(); u != nil {
			return nil, fmt.Errorf("--fleet: %s may use this repository, but %s does not render: %s; --cluster can leave it out", w.dir(), u.ID, u.Why())
		}
	}
	if len(found) == 0 {
		return nil, noTenantError(walks)
	}
	return found, nil
}

func (w *Walk) hasTenant() bool {
	isTenant := func(object manifest.Object) bool {
		return object.ID() != w.root.Setting.Self && w.root.Setting.IsTenant(object.ID(), object)
	}
	return slices.ContainsFunc(w.Snapshot().Sources, isTenant) || slices.ContainsFunc(w.Snapshot().Units, (*model.Unit).IsOfTenant)
}

// hidingUnit is one of the fleet's own that did not render, and whose files hold sources. It may be nil.
func (w *Walk) hidingUnit() *model.Unit {
	for _, u := range w.Snapshot().Units {
		from, _ := u.Manifest.SourceRef()
		mayHoldSources := u.Survey != nil && (u.Survey.MayHold(manifest.GitRepository) || u.Survey.MayHold(manifest.OCIRepository))
		if u.Unrendered() && (u.Parent == nil || from == w.root.Setting.Self && mayHoldSources) {
			return u
		}
	}
	return nil
}

// noTenantError lists first the sources whose addresses are most like the repository's.
func noTenantError(walks []*Walk) error {
	tenant := walks[0].root.Setting.Side.Tenant
	var own []string
	for _, address := range tenant.URLs {
		own = append(own, source.CanonicalURL(address))
	}
	words := manifest.Words(strings.Join(slices.Concat(own, tenant.As), " "))
	likeness := map[string]int{}
	for _, w := range walks {
		for _, object := range w.Snapshot().Sources {
			id, revision := object.ID(), w.root.Setting.RevisionOf(object)
			if id == w.root.Setting.Self || id.Kind == manifest.HelmRepository || revision.URL == "" {
				continue
			}
			shared := lists.Filter(manifest.Words(revision.URL+" "+path.Base(revision.URL)+" "+id.Name), func(word string) bool { return slices.Contains(words, word) })
			likeness[fmt.Sprintf("%s (%s)", id, revision)] = len(shared)
		}
	}
	nearest := manifest.SortedKeys(likeness)
	slices.SortStableFunc(nearest, func(a, b string) int { return likeness[b] - likeness[a] })
	wanted := fmt.Sprintf("is this repository (%s at %s)", cmp.Or(strings.Join(own, " or "), "which has no remote"), strings.Join(lists.Filter(tenant.Refs, isRef), " or "))
	if len(tenant.As) > 0 {
		wanted = "is named " + strings.Join(tenant.As, " or ")
	}
	return fmt.Errorf("no source of the fleet %s; --as [NAMESPACE/]NAME names one. The nearest are: %s", wanted, cmp.Or(phrase.FirstNames(nearest, 5), "none"))
}

func isRef(name string) bool { return strings.HasPrefix(name, "refs/") }
