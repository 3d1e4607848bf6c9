package kustomize

import (
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// FileOf is the path in the artifact that kustomize names as an object's origin, in a build with NameFiles.
func FileOf(object manifest.Object, dir string) string {
	text := object.Text("metadata", "annotations", "config.kubernetes.io/origin")
	if name, isPath := strings.CutPrefix(strings.TrimSpace(text), "path: "); isPath && !strings.ContainsAny(name, " \n\"'") {
		return path.Join(dir, name) // as nearly all are, which spares parsing them
	}
	origin, _ := manifest.DecodeMap([]byte(text)) // none gives no file
	return path.Join(dir, origin.Text("path")+origin.Text("configuredIn"))
}
