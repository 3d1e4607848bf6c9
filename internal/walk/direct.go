package walk

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/resourceset"
)

// This file has the units that are rendered as soon as they are planned.

func (a asker) expandResourceSet() error {
	u := a.unit
	var providers []manifest.Object
	for _, reference := range u.Manifest.Maps("spec", "inputsFrom") {
		found, err := a.providers(reference)
		if err != nil {
			return err
		}
		providers = append(providers, found...)
	}
	for i, provider := range providers {
		if status := a.walker.assumed.objects.Find(provider.ID()).Map("status"); status != nil {
			providers[i] = provider.With(map[string]any(status), "status")
		}
		u.record(resourceset.StandInID(provider))
	}
	u.plan.inputs = cache.KeyOf("resource set", u.Manifest["spec"], providers, u.Sealed)
	expanded, err := resourceset.Expand(u.Manifest.WithStandIns(), providers)
	if err != nil {
		return err
	}
	var objects []model.Object
	for _, object := range expanded {
		objects = append(objects, model.Object{Object: object})
	}
	u.Key = u.plan.inputs
	a.conclude(u, objects, nil)
	return nil
}

// providers resolves one entry of inputsFrom.
func (a asker) providers(reference manifest.Object) ([]manifest.Object, error) {
	id := manifest.ID{Group: manifest.OperatorGroup, Kind: manifest.InputProvider, Namespace: a.unit.ID.Namespace, Name: reference.Text("name")}
	if id.Name != "" {
		provider := a.object(id)
		if provider == nil {
			return nil, model.Skip{Cause: model.InputsNotInGit, Object: id}
		}
		return []manifest.Object{provider}, nil
	}
	all := a.ask(id)
	if all.blocked {
		return nil, model.Skip{Cause: model.InputsUnrendered}
	}
	selector, err := manifest.SelectorOf(reference.Map("selector"))
	return slices.DeleteFunc(slices.Clone(all.answer), func(provider manifest.Object) bool {
		return !selector.Matches(provider.Map("metadata", "labels"))
	}), err
}

func (c *Cluster) renderFluxV1(ctx context.Context, u *unit) {
	target := fluxv1.Target{Tree: c.side.Tree, Dir: c.dir, Config: fluxv1.Find(c.side.Tree, c.dir)}
	output, err := target.Render(ctx, c.walker.kustomize, c.walker.options.AllowGenerators)
	u.Files = slices.Compact(slices.Sorted(slices.Values(append(output.Files, target.Config))))
	// A command can read anything, so its output is its only key.
	u.Key = cache.KeyOf("flux v1", model.Plain(output.Objects))
	c.conclude(u, output.Objects, err)
}
