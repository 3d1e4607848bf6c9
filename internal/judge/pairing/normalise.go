package pairing

import "github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"

// Normalise removes what makes no difference once the object is applied.
func Normalise(object manifest.Object, scopes manifest.Scopes) manifest.Object {
	if clusterScoped, known := scopes.ClusterScoped(object.ID()); clusterScoped && known {
		object = object.With(nil, "metadata", "namespace")
	}
	object = object.With(nil, "status").WithoutMetadata("labels").WithoutMetadata("annotations")
	if object.IsEncrypted() {
		object = object.With(nil, "sops") // it changes whenever a value does
	}
	if object.IsSecret() {
		data := map[string]any{}
		for key, value := range object.Data() {
			data[key] = value
			undecoded := object.Get("stringData", key) == nil && value == object.Text("data", key)
			if undecoded && value != "" && !manifest.IsCiphertext(value) {
				data[key] = "not base64: " + value
			}
		}
		object = object.With(nil, "stringData").With(data, "data")
	}
	return object
}

// withoutFluxMarks removes the labels and annotations by which either version of Flux tracks its objects.
func withoutFluxMarks(object manifest.Object) manifest.Object {
	return object.WithoutMetadata("labels", manifest.KustomizeGroup+"/name", manifest.KustomizeGroup+"/namespace", "fluxcd.io/sync-gc-mark").
		WithoutMetadata("annotations", "fluxcd.io/sync-checksum")
}
