package reconcile

import (
	"errors"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/resourceset"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// resourceSet follows flux-operator: it finds the inputs, runs the templates, and fills in what they copy.
func (r *reconciler) resourceSet() ([]model.Object, error) {
	u := &r.unit
	var providers []manifest.Object
	for _, reference := range u.Manifest.Maps("spec", "inputsFrom") {
		found, err := r.providers(reference)
		if err != nil {
			return nil, err
		}
		providers = append(providers, found...)
	}
	for i, provider := range providers {
		var err error
		if providers[i], err = r.withExportedInputs(provider); err != nil {
			return nil, err
		}
	}
	r.resolved = []any{providers, maps.Clone(u.Sealed)}
	expanded, err := resultOf[[]manifest.Object](r, job.Expand{Set: secret.WithStandIns(u.Manifest), Providers: providers})
	if err != nil {
		return nil, err
	}
	if expanded, err = resourceset.Complete(expanded, r.copied); err != nil {
		return nil, err
	}
	var objects []model.Object
	for _, object := range expanded {
		objects = append(objects, model.Object{Object: r.guardChecksums(object)})
	}
	u.Key = cache.KeyOf("unit", u.Manifest["spec"], r.resolved, expanded, u.Sealed)
	return model.Identified(objects), nil
}

// guardChecksums treats a checksum over a Secret as one of its values.
func (r *reconciler) guardChecksums(object manifest.Object) manifest.Object {
	sums := resourceset.SecretChecksums(map[string]any(object))
	r.unit.AddSecrets(sums...)
	if len(sums) == 0 || !r.Decoys {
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
func (r *reconciler) providers(reference manifest.Object) ([]manifest.Object, error) {
	id := manifest.ID{Group: manifest.OperatorGroup, Kind: manifest.InputProvider, Namespace: r.unit.ID.Namespace, Name: reference.Text("name")}
	if (id.Name == "") == (reference["selector"] == nil) {
		return nil, r.atField(errors.New("an entry of inputsFrom must have either a name or a selector"), "spec", "inputsFrom")
	}
	if id.Name != "" {
		provider := r.object(id)
		if provider == nil {
			return nil, model.Skip{Cause: model.InputsNotInGit, Object: id}
		}
		return []manifest.Object{provider}, nil
	}
	all := r.refer(id)
	if all.Unknown {
		return nil, model.Skip{Cause: model.InputsUnrendered}
	}
	var candidates []manifest.Object
	for _, supplied := range all.Objects {
		candidates = append(candidates, supplied.Object)
	}
	for _, assumed := range r.Assumed {
		id.Name = assumed.ID().Name
		if r.Assumed.Find(id) != nil && r.supplied(id).From == (manifest.ID{}) {
			candidates = append(candidates, r.object(id).With(id.Namespace, "metadata", "namespace"))
		}
	}
	selector, err := manifest.SelectorOf(reference.Map("selector"))
	return lists.Filter(candidates, func(provider manifest.Object) bool {
		return selector.Matches(provider.Map("metadata", "labels"))
	}), err
}

// withExportedInputs gives a provider the status that the user vouches for, or that follows from this repository.
func (r *reconciler) withExportedInputs(provider manifest.Object) (manifest.Object, error) {
	r.unit.AddStandIns(resourceset.StandInID(provider))
	if status := r.Assumed.Find(provider.ID()).Map("status"); status != nil {
		return provider.With(map[string]any(status), "status"), nil
	}
	if provider.Text("spec", "type") != manifest.ExternalArtifact {
		return provider, nil
	}
	labels := map[manifest.ID]map[string]any{}
	for _, namespace := range resourceset.NamespacesSearched(provider) {
		generators := r.refer(manifest.ID{Group: manifest.GeneratorGroup, Kind: manifest.ArtifactGenerator, Namespace: namespace})
		if generators.Unknown {
			return nil, model.Skip{Cause: model.InputsUnrendered}
		}
		for _, from := range generators.Objects {
			artifacts, err := r.artifactsOf(from, hop{})
			if err != nil {
				return nil, err
			}
			for name, artifact := range artifacts {
				labels[manifest.Reference{Kind: manifest.ExternalArtifact, Name: name}.Source(from.Object.ID().Namespace)] = artifact.Labels
			}
		}
	}
	if len(labels) == 0 { // some other controller makes them
		return provider, nil
	}
	return resourceset.WithArtifacts(provider, labels, r.unit.MakeUp("revision"))
}

// copied returns a ConfigMap or Secret that a set takes from outside itself, or nil, and a hash of what is encrypted in it.
func (r *reconciler) copied(id manifest.ID) (object manifest.Object, seal string) {
	object = r.object(id)
	data := object.Data()
	for _, key := range manifest.SortedKeys(data) {
		own := r.sealOf(id, key)
		seal += own
		for _, standIn := range r.unit.StandIns.FoundIn(data[key]) {
			r.unit.AddSeal(standIn, own)
		}
	}
	return object, seal
}
