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
		if why := harmTo(field); why != "" {
			e.add(Effect{Type: Storage, Object: it.ID, Reason: why})
		}
	}
}

func harmTo(field diff.Field) string {
	path := strings.ToLower(field.Path)
	key := path[strings.LastIndex(path, ".")+1:]
	was, is := manifest.Scalar(field.Before), manifest.Scalar(field.After)
	if key == "storageclass" || key == "storageclassname" {
		return fmt.Sprintf("a volume changes class from %s to %s, which needs a new one", cmp.Or(was, "the default"), cmp.Or(is, "the default"))
	}
	isAboutVolume := slices.ContainsFunc([]string{"storage", "volume", "persist", "pvc"}, func(word string) bool { return strings.Contains(path, word) })
	isSize := slices.Contains([]string{"storage", "size", "storagesize", "volumesize"}, key) && isAboutVolume || key == "capacity"
	old, oldErr := resource.ParseQuantity(was)
	now, nowErr := resource.ParseQuantity(is)
	hasUnit := strings.ContainsAny(was, "KMGTP") // a bare number counts replicas, as in a pool
	if isSize && hasUnit && oldErr == nil && nowErr == nil && now.Cmp(old) < 0 {
		return fmt.Sprintf("a volume shrinks from %s to %s, which no claim can", was, is)
	}
	return ""
}
