package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file finds the rules that cannot be run on files alone. The kyverno program would call out for some of them,
// so whatever is not known to be harmless is left out.

// needOf says what a rule, or the spec of a policy in CEL, needs that is not at hand. It is "" if it can run.
func needOf(rule manifest.Object) string {
	var needs []string
	manifest.MapLeaves(rule, func(path []string, leaf any) any {
		if need := cmp.Or(needOfField(path), needOfText(path, manifest.Scalar(leaf))); need != "" {
			needs = append(needs, need)
		}
		return leaf
	})
	isCreated := func(filter manifest.Object) bool {
		operations := filter.Texts("resources", "operations")
		return len(operations) == 0 || slices.Contains(operations, "CREATE")
	}
	if filters := rule.Map("match").Filters(); len(filters) > 0 && !slices.ContainsFunc(filters, isCreated) {
		needs = append(needs, needsOld)
	}
	if len(needs) == 0 {
		return ""
	}
	return slices.Min(needs)
}

const (
	needsService  = "it asks a cluster or a service"
	needsRegistry = "it asks a registry"
	needsUser     = "it depends on who applies the object"
	needsOld      = "it looks at the object that is replaced"
)

func needOfField(path []string) string {
	for i, key := range path {
		inPattern := slices.ContainsFunc(path[:i], func(above string) bool {
			return slices.Contains([]string{"pattern", "anyPattern", "patchStrategicMerge", "value", "default"}, above)
		})
		if inPattern {
			return ""
		}
		switch key = strings.ToLower(key); {
		case key == "context" && len(path) > i+2 && !slices.Contains([]string{"name", "variable"}, path[i+2]):
			if path[i+2] == "imageRegistry" {
				return needsRegistry
			}
			return needsService
		case key == "verifyimages", key == "manifests":
			return needsRegistry
		case key == "paramkind", key == "paramref":
			return needsService
		case slices.Contains([]string{"subjects", "roles", "clusterroles"}, key):
			return needsUser
		}
	}
	return ""
}

// They are compiled on first use, to keep start-up short.
var needPatterns = sync.OnceValue(func() (patterns struct{ celCall, metadata, nested, user *regexp.Regexp }) {
	patterns.celCall = regexp.MustCompile(`(?i)(^|[^\w'"-])http($|[^\w'":/-])|\.\s*(get|post|list|client)\s*\(|\bauthorizer\b`)
	patterns.metadata = regexp.MustCompile(`(?i)getmetadata`)
	patterns.nested = regexp.MustCompile(`\{\{[^}]*\{\{`)
	patterns.user = regexp.MustCompile(`request\.(userInfo|roles|clusterRoles)|\{\{\s*serviceAccountName`)
	return patterns
})

func needOfText(path []string, text string) string {
	key := strings.ToLower(path[len(path)-1])
	isCEL := strings.HasSuffix(key, "expression")
	switch patterns := needPatterns(); {
	case isCEL && patterns.celCall.MatchString(text), strings.Contains(text, "is_external_url"):
		return needsService
	case isCEL && patterns.metadata.MatchString(text):
		return needsRegistry
	case patterns.nested.MatchString(text), (isCEL || key == "jmespath") && strings.Contains(text, "{{"):
		return "it puts an expression together as it runs"
	case patterns.user.MatchString(text):
		return needsUser
	case strings.Contains(text, "oldObject"):
		return needsOld
	}
	return ""
}

// withConfigMaps puts the ConfigMaps of a rule's context in place, as far as Git has them.
func withConfigMaps(rule manifest.Object, find func(manifest.ID) manifest.Object) manifest.Object {
	var context []any
	for _, entry := range rule.Maps("context") {
		reference := entry.Map("configMap")
		if found := find(manifest.ID{Kind: manifest.ConfigMap, Namespace: cmp.Or(reference.Text("namespace"), "default"), Name: reference.Text("name")}); found != nil {
			value := map[string]any{"data": found["data"], "metadata": found["metadata"]}
			entry = manifest.Object{"name": entry["name"], "variable": map[string]any{"value": value}}
		}
		context = append(context, map[string]any(entry))
	}
	if context == nil {
		return rule
	}
	return rule.With(context, "context")
}
