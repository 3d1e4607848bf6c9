package tools

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// As it starts, helm loads kubectl's help texts, which it never shows. The English ones take a third of a render, and few
// are in French. No system has this encoding, so a wrapper script still speaks English.
const quickestLanguage = "fr_FR.none"

// renderEnv is the environment for flux and helm in a private directory: no
// cluster, no plugins, no Git, and none of the user's settings that would change the output.
func (t *Tool) renderEnv(dir string) []string {
	dropped := []string{"HELM_", "KUBERNETES_", "KUSTOMIZE_", "FLUX_SYSTEM_", "GODEBUG=", "ZONEINFO=", "LC_ALL=", "LC_MESSAGES="}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(dropped, func(start string) bool { return strings.HasPrefix(variable, start) })
	})
	env = append(env, "KUBECONFIG="+os.DevNull, "TMPDIR="+dir, "GIT_ALLOW_PROTOCOL=none", "LANG="+quickestLanguage)
	env = append(env, "TZ=UTC") // as in the controllers
	unused := filepath.Join(dir, "none")
	env = append(env, "HELM_PLUGINS="+unused, "HELM_CONFIG_HOME="+unused, "HELM_CACHE_HOME="+unused, "HELM_DATA_HOME="+unused)
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		// Most builds end before they would need a collection.
		env = append(env, "GOGC="+cmp.Or(t.gcPercent, "400"), "GOMEMLIMIT=384MiB")
	}
	return env
}
