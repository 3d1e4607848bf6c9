package render

import (
	"context"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/resourceset"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file has the units that are rendered as soon as they are planned.

func (a asker) expandResourceSet() error {
	u := a.unit
	var providers []manifest.Object
	for _, reference := range u.Manifest.Maps("spec", "inputsFrom") {
		id := manifest.ID{Group: manifest.OperatorGroup, Kind: manifest.InputProvider, Namespace: u.ID.Namespace, Name: reference.Text("name")}
		if id.Name == "" {
			if a.ask(id).blocked {
				return source.Skip("its inputs may come from a Kustomization that did not render")
			}
			selector, err := manifest.SelectorOf(reference.Map("selector"))
			if err != nil {
				return err
			}
			providers = append(providers, slices.DeleteFunc(slices.Clone(a.all(id.Group, id.Kind, id.Namespace)), func(provider manifest.Object) bool {
				return !selector.Matches(provider.Map("metadata", "labels"))
			})...)
		} else if provider := a.object(id); provider != nil {
			providers = append(providers, provider)
		} else {
			return source.Skip("its inputs come from %s, which is not in Git; --assume supplies it", id)
		}
	}
	u.inputs = cache.KeyOf("resource set", u.Manifest["spec"], providers)
	objects, err := resourceset.Expand(u.Manifest.WithStandIns(), providers)
	if err == nil {
		a.conclude(u, u.inputs, objects, nil)
	}
	return err
}

func (c *Cluster) renderFluxV1(ctx context.Context, u *Unit) {
	target := fluxv1.Target{Tree: c.Side.Tree, Dir: c.Dir, Config: u.Files[0]}
	output, err := target.Render(ctx, c.renderer.kustomize, c.renderer.Options.AllowGenerators)
	u.Files, u.Origins = slices.Compact(slices.Sorted(slices.Values(append(output.Files, target.Config)))), output.Origins
	// A command can read anything, so its output is its only key.
	c.conclude(u, cache.KeyOf("flux v1", output.Objects), output.Objects, err)
}
