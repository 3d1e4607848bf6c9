package update

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// withoutDefaults returns an object without what the server would fill in by itself, so that two spellings of it are equal.
func withoutDefaults(object manifest.Object) manifest.Object {
	if object.IsCRD() || object.Kind() == "ControllerRevision" {
		return object
	}
	plain, _ := reduce(map[string]any(object), object.Kind()).(map[string]any)
	kept := manifest.Object(plain)
	if object.Kind() == manifest.ConfigMap || object.IsSecret() { // their keys are not fields
		kept = kept.With(nonEmpty(object["data"]), "data").With(nonEmpty(object["binaryData"]), "binaryData")
	}
	hasNoCounts := kept.Get("spec", "completions") == nil && kept.Get("spec", "parallelism") == nil
	if object.Kind() == "Job" && hasNoCounts {
		kept = kept.With(json.Number("1"), "spec", "completions")
	}
	if object.Kind() == manifest.Claim && kept.Get("spec", "dataSource") == nil { // the server copies each to the other
		kept = kept.With(kept.Get("spec", "dataSourceRef"), "spec", "dataSource")
	}
	if object.Kind() == manifest.Claim && kept.Get("spec", "dataSourceRef") == nil {
		kept = kept.With(kept.Get("spec", "dataSource"), "spec", "dataSourceRef")
	}
	return kept
}

func nonEmpty(value any) any {
	if fields, isMap := value.(map[string]any); isMap && len(fields) == 0 {
		return nil
	}
	return value
}

// reduce works on the value of the field called parent. It returns nil for one that says nothing.
func reduce(value any, parent string) any {
	switch value := value.(type) {
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, reduce(item, parent))
		}
		if kept == nil {
			return nil
		}
		return kept
	case map[string]any:
		if slices.Contains([]string{"labels", "annotations", "matchLabels", "parameters", "nodeSelector", "volumeAttributes"}, parent) {
			return nonEmpty(value)
		}
		kept := map[string]any{}
		for name, field := range value {
			if field = reduce(field, name); field != nil && !isDefault(value, parent, name) {
				kept[name] = canonical(parent, name, field)
			}
		}
		if parent == "emptyDir" { // its presence is its meaning
			return kept
		}
		return nonEmpty(kept)
	}
	return value
}

func canonical(parent, name string, value any) any {
	if parent != "requests" && parent != "limits" && name != "sizeLimit" {
		return value
	}
	quantity, err := resource.ParseQuantity(manifest.Scalar(value))
	if err != nil {
		return value
	}
	return strconv.FormatInt(quantity.MilliValue(), 10) + "m"
}

func isDefault(fields manifest.Object, parent, name string) bool {
	value := manifest.Scalar(fields[name])
	switch name {
	case "imagePullPolicy":
		_, version := manifest.SplitImage(fields.Text("image"))
		isMoving := version == "" || strings.HasPrefix(version+"@", "latest@")
		return value == map[bool]string{true: "Always", false: "IfNotPresent"}[isMoving]
	case "volumeLifecycleModes":
		return slices.Equal(fields.Texts(name), []string{"Persistent"})
	case "status", "creationTimestamp":
		return true
	case "apiVersion", "kind":
		return parent == "volumeClaimTemplates" || parent == "fieldRef"
	case "storageClassName": // an empty one asks for no class
		return false
	}
	if fields[name] == "" {
		return true
	}
	return value != "" && value == cmp.Or(defaultOf(parent+"."+name), defaultOf(name))
}

// defaultOf knows the fields that can lie inside an immutable one, by their own name or with their parent's.
func defaultOf(field string) string {
	switch field {
	case "hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty", "immutable":
		return "false"
	case "attachRequired":
		return "true"
	case "initialDelaySeconds", "PriorityClass.value":
		return "0"
	case "timeoutSeconds", "successThreshold":
		return "1"
	}
	return map[string]string{
		"volumeMode":                    "Filesystem",
		"podManagementPolicy":           "OrderedReady",
		"completionMode":                "NonIndexed",
		"Secret.type":                   "Opaque",
		"spec.type":                     "ClusterIP",
		"reclaimPolicy":                 "Delete",
		"volumeBindingMode":             "Immediate",
		"preemptionPolicy":              "PreemptLowerPriority",
		"restartPolicy":                 "Always",
		"dnsPolicy":                     "ClusterFirst",
		"schedulerName":                 "default-scheduler",
		"terminationGracePeriodSeconds": "30",
		"terminationMessagePath":        "/dev/termination-log",
		"terminationMessagePolicy":      "File",
		"protocol":                      "TCP",
		"scheme":                        "HTTP",
		"httpGet.path":                  "/",
		"periodSeconds":                 "10",
		"failureThreshold":              "3",
		"defaultMode":                   "420",
		"expirationSeconds":             "3600",
	}[field]
}

// PodTemplate is a workload's template without its defaults. Its pods are replaced when that changes.
func PodTemplate(workload manifest.Object) manifest.Object {
	return withoutDefaults(workload).Map("spec", "template")
}
