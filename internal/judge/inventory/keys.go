package inventory

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Keys lists what a ConfigMap or Secret holds, or is false if that is not known.
func (e Entry) Keys() ([]string, bool) {
	if e.Object == nil {
		return madeKeys(e.Maker)
	}
	keys := slices.Concat(manifest.SortedKeys(e.Object.Data()), manifest.SortedKeys(e.Object.Map("binaryData")))
	isFilledIn := hasAnnotation(e.Object, "replicat", "reflect", "generat", "inject", "copyFrom", "service-account", "/ssa", "helm.sh/hook")
	isWholeFile := len(keys) == 1 && manifest.IsEncryptedFile(e.Object.Data()[keys[0]])
	return keys, len(keys) > 0 && !isFilledIn && !isWholeFile
}

func madeKeys(maker manifest.Object) (keys []string, known bool) {
	spec := maker.Map("spec")
	switch template := spec.Map("target", "template"); maker.Kind() {
	case "SealedSecret":
		keys = slices.Concat(manifest.SortedKeys(spec.Map("encryptedData")), manifest.SortedKeys(spec.Map("template", "data")))
	case "Bundle":
		target := spec.Map("target")
		keys = []string{target.Text("configMap", "key"), target.Text("secret", "key")}
		for format := range target.Map("additionalFormats") {
			keys = append(keys, target.Text("additionalFormats", format, "key"))
		}
		keys = lists.Without(lists.Set(keys), func(key string) bool { return key == "" })
	case "ExternalSecret":
		keys = manifest.SortedKeys(template.Map("data"))
		if template["templateFrom"] != nil || strings.HasSuffix(spec.Text("target", "creationPolicy"), "Merge") || strings.Contains(strings.Join(keys, ""), "{{") {
			return nil, false
		}
		if len(keys) > 0 && template["mergePolicy"] != "Merge" {
			return keys, true
		}
		for _, entry := range spec.Maps("data") {
			keys = append(keys, entry.Text("secretKey"))
		}
		return keys, spec["dataFrom"] == nil
	}
	return keys, len(keys) > 0
}
