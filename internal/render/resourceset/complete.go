package resourceset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

const (
	checksumFrom = manifest.OperatorGroup + "/checksumFrom"
	checksum     = manifest.OperatorGroup + "/checksum"
)

// Finder returns a ConfigMap or Secret of the cluster, or nil, and a hash of the encrypted values behind it.
type Finder func(manifest.ID) (object manifest.Object, seal string)

// SecretChecksums lists those that cover a Secret, since a value can be guessed from its hash.
func SecretChecksums(value any) []string {
	var sums []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			sums = append(sums, SecretChecksums(item)...)
		}
	case map[string]any:
		fields := manifest.Object(value)
		if strings.Contains(fields.Text(checksumFrom), manifest.Secret+"/") {
			sums = append(sums, fields.Text(checksum))
		}
		for _, field := range value {
			sums = append(sums, SecretChecksums(field)...)
		}
	}
	return sums
}

// Complete does what the operator does to expanded objects just before it applies them. What is not found is left empty.
func Complete(objects []manifest.Object, find Finder) ([]manifest.Object, error) {
	type content struct {
		object manifest.Object
		seal   string
	}
	own := map[manifest.ID]content{}
	for _, object := range objects {
		own[object.ID()] = content{object: object}
	}
	findAnywhere := func(id manifest.ID) (manifest.Object, string) {
		if found, isOwn := own[id]; isOwn {
			return found.object, found.seal
		}
		return find(id)
	}
	completed := make([]manifest.Object, len(objects))
	for i, object := range objects {
		copied, seal, err := withCopiedData(object, findAnywhere)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", object.ID(), err)
		}
		completed[i] = copied
		own[object.ID()] = content{copied, seal}
	}
	for i, object := range completed {
		summed, err := withChecksums(map[string]any(object), findAnywhere)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", object.ID(), err)
		}
		completed[i], _ = summed.(map[string]any)
	}
	return completed, nil
}

func holdsData(id manifest.ID) bool {
	return id.Is("", manifest.ConfigMap) || id.Is("", manifest.Secret)
}

func withCopiedData(object manifest.Object, find Finder) (copied manifest.Object, seal string, err error) {
	written := object.Text("metadata", "annotations", manifest.CopyFrom)
	if written == "" || !holdsData(object.ID()) {
		return object, "", nil
	}
	parts := strings.Split(written, "/")
	if len(parts) != 2 {
		return nil, "", fmt.Errorf("%s must be NAMESPACE/NAME", manifest.CopyFrom)
	}
	original, seal := find(manifest.ID{Kind: object.Kind(), Namespace: parts[0], Name: parts[1]})
	for _, field := range []string{"data", "binaryData", "stringData"} {
		if original[field] != nil {
			object = object.With(original[field], field)
		}
	}
	if object["type"] == nil {
		object = object.With(original["type"], "type")
	}
	return object, seal, nil
}

// withChecksums looks in the annotations of any metadata, however deep.
func withChecksums(value any, find Finder) (any, error) {
	var err error
	switch value := value.(type) {
	case []any:
		items := slices.Clone(value)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = withChecksums(items[i], find)
		}
		return items, err
	case map[string]any:
		fields := manifest.Object(maps.Clone(value))
		for _, key := range manifest.SortedKeys(value) {
			if fields[key], err = withChecksums(value[key], find); err != nil {
				return nil, err
			}
		}
		if references := fields.Text("metadata", "annotations", checksumFrom); references != "" {
			var sum string
			sum, err = sumOf(references, find)
			fields = fields.With(sum, "metadata", "annotations", checksum)
		}
		return map[string]any(fields), err
	}
	return value, nil
}

// sumOf changes when the operator's would. How that one is computed is not documented.
func sumOf(references string, find Finder) (string, error) {
	var contents []any
	for _, reference := range strings.Fields(strings.ReplaceAll(references, ",", " ")) {
		parts := strings.Split(reference, "/")
		if len(parts) != 3 || !holdsData(manifest.ID{Kind: parts[0]}) {
			return "", fmt.Errorf("%s has %q, which is not ConfigMap/NAMESPACE/NAME or Secret/NAMESPACE/NAME", checksumFrom, reference)
		}
		object, seal := find(manifest.ID{Kind: parts[0], Namespace: parts[1], Name: parts[2]})
		contents = append(contents, object.Data(), object["binaryData"], seal)
	}
	return "sha256:" + cache.Fingerprint(fmt.Sprintf("%q", contents)), nil
}
