package helm

import (
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// integerFlags repeats each integer that a targetPath set, because Helm reads every number in a file as a float.
func integerFlags(value any, path string) []string {
	var flags []string
	switch value := value.(type) {
	case int64:
		flags = []string{fmt.Sprintf("--set=%s=%d", path, value)}
	case []any:
		for i, item := range value {
			flags = append(flags, integerFlags(item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case map[string]any:
		if path != "" {
			path += "."
		}
		for _, key := range manifest.SortedKeys(value) {
			var escaped strings.Builder
			for _, r := range key {
				if strings.ContainsRune(`\.,=[`, r) {
					escaped.WriteByte('\\')
				}
				escaped.WriteRune(r)
			}
			flags = append(flags, integerFlags(value[key], path+escaped.String())...)
		}
	}
	return flags
}

// blamesStandIn reports whether a message is about a value that we made up.
func blamesStandIn(v job.Values, message string) bool {
	blamed := false
	manifest.MapLeaves(v.Map, func(path []string, leaf any) any {
		if v.StandIns.In(leaf) {
			namesKey := strings.Contains(message, "/"+path[len(path)-1]+"'") || strings.Contains(message, strings.Join(path, "."))
			blamed = blamed || namesKey || v.StandIns.In(message)
		}
		return leaf
	})
	return blamed
}
