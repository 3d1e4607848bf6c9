package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// findStorageChange looks at the volumes that a custom resource asks its operator for. The API server itself refuses
// such a change to a claim or a StatefulSet.
func (e *effects) findStorageChange(match pairing.Match) {
	it := match.After
	if !match.IsUpdate() || !strings.Contains(it.ID.Group, ".") || strings.Contains(it.ID.Group, "fluxcd.") || it.Object.IsCRD() {
		return
	}
	for _, field := range diff.ChangedFields(match.Before.Object.Map("spec"), it.Object.Map("spec")) {
		if why := cmp.Or(harmTo(field), harmToBlock(field)); why != "" {
			e.add(Effect{Type: Storage, Object: it.ID, Reason: why})
		}
	}
}

func harmTo(field diff.Field) string {
	was, is := manifest.Scalar(field.Before), manifest.Scalar(field.After)
	if isClass(field.Path) {
		return fmt.Sprintf("a volume changes class from %s to %s, which needs a new one", cmp.Or(was, "the default"), cmp.Or(is, "the default"))
	}
	old, oldErr := resource.ParseQuantity(was)
	now, nowErr := resource.ParseQuantity(is)
	if isSize(field.Path, was) && oldErr == nil && nowErr == nil && now.Cmp(old) < 0 {
		return fmt.Sprintf("a volume shrinks from %s to %s, which no claim can", was, is)
	}
	return ""
}

// harmToBlock looks into a field that comes or goes whole. Of those that come, only a template for claims affects a volume that exists.
func harmToBlock(field diff.Field) string {
	if field.After == nil {
		for _, leaf := range leavesOf(field.Path, field.Before) {
			_, err := resource.ParseQuantity(leaf.value)
			if err == nil && leaf.path != field.Path && isSize(leaf.path, leaf.value) {
				return fmt.Sprintf("a volume of %s is no longer asked for", leaf.value)
			}
		}
	}
	key := keyOf(field.Path)
	if key != "pvctemplate" && !strings.HasPrefix(key, "volumeclaimtemplate") {
		return ""
	}
	was, is := classIn(field.Before), classIn(field.After)
	if was == is {
		return ""
	}
	return harmTo(diff.Field{Path: "storageClass", Before: was, After: is})
}

func classIn(template any) string {
	for _, leaf := range leavesOf("", template) {
		if isClass(leaf.path) {
			return leaf.value
		}
	}
	return ""
}

type leaf struct{ path, value string }

func leavesOf(path string, value any) []leaf {
	var leaves []leaf
	switch value := value.(type) {
	case map[string]any:
		for _, key := range manifest.SortedKeys(value) {
			leaves = append(leaves, leavesOf(path+"."+key, value[key])...)
		}
	case []any:
		for _, item := range value {
			leaves = append(leaves, leavesOf(path, item)...)
		}
	default:
		leaves = []leaf{{path, manifest.Scalar(value)}}
	}
	return leaves
}

func keyOf(path string) string {
	return strings.ToLower(path[strings.LastIndex(path, ".")+1:])
}

func isClass(path string) bool {
	return keyOf(path) == "storageclass" || keyOf(path) == "storageclassname"
}

func isSize(path, value string) bool {
	key, path := keyOf(path), strings.ToLower(path)
	isAboutVolume := slices.ContainsFunc([]string{"storage", "volume", "persist", "pvc"}, func(word string) bool { return strings.Contains(path, word) })
	hasUnit := strings.ContainsAny(value, "KMGTP") // a bare number counts replicas, as in a pool
	return hasUnit && (slices.Contains([]string{"storage", "size", "storagesize", "volumesize"}, key) && isAboutVolume || key == "capacity")
}
