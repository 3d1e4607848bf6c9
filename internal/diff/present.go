package diff

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file turns an object into what is compared, and then into what may be shown.

// normalise removes what makes no difference once the object is applied.
func normalise(object manifest.Object, scopes manifest.Scopes) manifest.Object {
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

// strip removes these labels and annotations from the object and its templates, and returns the values that they had.
func strip(value any, attributes []string, removed map[string][]any) any {
	switch value := value.(type) {
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = strip(item, attributes, removed)
		}
		return kept
	case map[string]any:
		kept := make(manifest.Object, len(value))
		for _, key := range manifest.SortedKeys(value) {
			kept[key] = strip(value[key], attributes, removed)
		}
		for _, field := range []string{"labels", "annotations"} {
			for _, attribute := range attributes {
				if old := kept.Get("metadata", field, attribute); old != nil {
					removed[attribute] = append(removed[attribute], old)
					kept = kept.WithoutMetadata(field, attribute)
				}
			}
		}
		return map[string]any(kept)
	}
	return value
}

// stripBoth also returns the attributes that differed.
func stripBoth(before, after manifest.Object, attributes []string) (strippedBefore, strippedAfter manifest.Object, hidden []string) {
	if len(attributes) == 0 || before == nil || after == nil {
		return before, after, nil
	}
	was, is := map[string][]any{}, map[string][]any{}
	strippedBefore, _ = strip(map[string]any(before), attributes, was).(map[string]any)
	strippedAfter, _ = strip(map[string]any(after), attributes, is).(map[string]any)
	return strippedBefore, strippedAfter, slices.DeleteFunc(slices.Clone(attributes), func(name string) bool { return reflect.DeepEqual(was[name], is[name]) })
}

// conceal returns value with the data of every Secret in it masked, and
// ciphertext shortened. A masked value shows only whether other has the same one.
func conceal(value, other any, changed string) any {
	switch value := value.(type) {
	case string:
		if manifest.IsCiphertext(value) {
			return "(encrypted " + manifest.Fingerprint(value)[:8] + ")"
		}
	case []any:
		others, _ := other.([]any)
		kept := make([]any, len(value))
		for i, item := range value {
			var partner any
			if i < len(others) {
				partner = others[i]
			}
			kept[i] = conceal(item, partner, changed)
		}
		return kept
	case map[string]any:
		others, _ := other.(map[string]any)
		kept := make(map[string]any, len(value))
		for key, field := range value {
			kept[key] = conceal(field, others[key], changed)
		}
		if manifest.Object(value).IsSecret() {
			return concealSecret(kept, value, others, changed)
		}
		return kept
	}
	return value
}

func concealSecret(kept, secret, other manifest.Object, changed string) map[string]any {
	mask := func(keys ...string) any {
		value, partner := secret.Get(keys...), other.Get(keys...)
		switch {
		case value == nil:
			return nil
		case partner != nil && !reflect.DeepEqual(partner, value):
			return "(hidden, " + changed + " value)"
		}
		return "(hidden)"
	}
	for _, field := range []string{"data", "stringData"} {
		masked := mask(field)
		if data := secret.Map(field); data != nil {
			byKey := map[string]any{}
			for key := range data {
				byKey[key] = mask(field, key)
			}
			masked = byKey
		}
		kept = kept.With(masked, field)
	}
	copyOfItself := []string{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"}
	return kept.With(mask(copyOfItself...), copyOfItself...)
}

func concealBoth(before, after manifest.Object) (concealedBefore, concealedAfter manifest.Object) {
	if before != nil {
		concealedBefore, _ = conceal(map[string]any(before), map[string]any(after), "old").(map[string]any)
	}
	if after != nil {
		concealedAfter, _ = conceal(map[string]any(after), map[string]any(before), "new").(map[string]any)
	}
	return concealedBefore, concealedAfter
}

// withoutHashSuffix returns the name of a generated ConfigMap or Secret without its hash, or false.
func withoutHashSuffix(id manifest.ID) (manifest.ID, bool) {
	const length, alphabet = 10, "2456789bcdfghkmt"
	at := len(id.Name) - length - 1
	if id.Group != "" || id.Kind != manifest.ConfigMap && id.Kind != manifest.Secret || at < 1 || id.Name[at] != '-' || strings.Trim(id.Name[at+1:], alphabet) != "" {
		return id, false
	}
	id.Name = id.Name[:at]
	return id, true
}
