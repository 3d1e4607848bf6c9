package walk

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/resourceset"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// expandResourceSet renders the unit as soon as it is planned.
func (a asker) expandResourceSet(ctx context.Context) error {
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
		var err error
		if providers[i], err = a.withExportedInputs(ctx, provider); err != nil {
			return err
		}
	}
	u.plan.inputs = cache.KeyOf("resource set", u.Manifest["spec"], providers, u.Sealed)
	expanded, err := resourceset.Expand(secret.WithStandIns(u.Manifest), providers)
	if err != nil {
		return err
	}
	if expanded, err = resourceset.Complete(expanded, a.copied); err != nil {
		return err
	}
	var objects []model.Object
	for _, object := range expanded {
		objects = append(objects, model.Object{Object: a.guardChecksums(object)})
	}
	u.Key = cache.KeyOf("unit", u.plan.inputs, expanded, u.Sealed)
	a.conclude(u, objects, nil)
	return nil
}

// guardChecksums treats a checksum over a Secret as one of its values.
func (a asker) guardChecksums(object manifest.Object) manifest.Object {
	sums := resourceset.SecretChecksums(map[string]any(object))
	a.reveal(sums...)
	if len(sums) == 0 || !a.side.decoys {
		return object
	}
	return object.MapLeaves(func(_ []string, leaf any) any {
		if text, _ := leaf.(string); slices.Contains(sums, text) {
			return secret.Decoy(text)
		}
		return leaf
	})
}

// providers resolves one entry of inputsFrom.
func (a asker) providers(reference manifest.Object) ([]manifest.Object, error) {
	id := manifest.ID{Group: manifest.OperatorGroup, Kind: manifest.InputProvider, Namespace: a.unit.ID.Namespace, Name: reference.Text("name")}
	if (id.Name == "") == (reference["selector"] == nil) {
		return nil, a.atField(errors.New("an entry of inputsFrom must have either a name or a selector"), "spec", "inputsFrom")
	}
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
	candidates := slices.Clone(all.answer)
	for _, assumed := range a.walker.assumed.objects {
		id.Name = assumed.ID().Name
		if a.walker.assumed.objects.Find(id) != nil && a.supplied[id].object == nil {
			candidates = append(candidates, a.object(id).With(id.Namespace, "metadata", "namespace"))
		}
	}
	selector, err := manifest.SelectorOf(reference.Map("selector"))
	return slices.DeleteFunc(candidates, func(provider manifest.Object) bool {
		return !selector.Matches(provider.Map("metadata", "labels"))
	}), err
}

// withExportedInputs gives a provider the status that the user vouches for, or that follows from this repository.
func (a asker) withExportedInputs(ctx context.Context, provider manifest.Object) (manifest.Object, error) {
	a.unit.record(resourceset.StandInID(provider))
	if status := a.walker.assumed.objects.Find(provider.ID()).Map("status"); status != nil {
		return provider.With(map[string]any(status), "status"), nil
	}
	if provider.Text("spec", "type") != manifest.ExternalArtifact {
		return provider, nil
	}
	labels := map[manifest.ID]map[string]any{}
	for _, namespace := range resourceset.NamespacesSearched(provider) {
		generators := a.ask(manifest.ID{Group: manifest.GeneratorGroup, Kind: manifest.ArtifactGenerator, Namespace: namespace})
		if generators.blocked {
			return nil, model.Skip{Cause: model.InputsUnrendered}
		}
		for _, object := range generators.answer {
			artifacts, err := a.artifactsOf(ctx, a.readGenerator(object), 0)
			if err != nil {
				return nil, err
			}
			for name, artifact := range artifacts {
				labels[manifest.Reference{Kind: manifest.ExternalArtifact, Name: name}.Source(object.ID().Namespace)] = artifact.Labels
			}
		}
	}
	if len(labels) == 0 { // some other controller makes them
		return provider, nil
	}
	return resourceset.WithArtifacts(provider, labels, a.unit.standIn("revision"))
}

// copied returns a ConfigMap or Secret that a set takes from outside itself, or nil, and a hash of what is encrypted in it.
func (a asker) copied(id manifest.ID) (object manifest.Object, seal string) {
	object = a.object(id)
	data := object.Data()
	for _, key := range manifest.SortedKeys(data) {
		own := a.sealOf(id, key)
		seal += own
		for _, standIn := range a.unit.StandIns.FoundIn(data[key]) {
			a.unit.seal(standIn, own)
		}
	}
	return object, seal
}
