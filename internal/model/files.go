package model

import (
	"io/fs"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// Files is a repository or an artifact, whose content never changes.
type Files interface {
	fs.ReadFileFS
	fs.ReadDirFS
	// Names lists every file, in order.
	Names() []string
	Has(name string) bool
	IsDir(name string) bool
	// Sum is the hash of a file's content, or zero if there is no such file.
	Sum(name string) cache.Key
	// Origin is a file's path in this repository, or "". Display falls back on its own name.
	Origin(name string) string
	Display(name string) string
	// WhyLeftOut says why a path that the user can see is not there, or "".
	WhyLeftOut(name string) string
}

// FilesRead is the set of this repository's files that the units of these clusters read.
func FilesRead(clusters ...*Snapshot) map[string]bool {
	read := map[string]bool{}
	for _, cluster := range clusters {
		for _, u := range cluster.Units {
			for _, name := range u.Files {
				read[name] = true
			}
		}
	}
	return read
}

// IsManifest reports whether a file holds Kubernetes objects or is a kustomization file, and is no part of a chart.
func IsManifest(files Files, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if files.Has(path.Join(dir, "Chart.yaml")) {
			return false
		}
	}
	if paths.IsKustomizationFile(name) {
		return true
	}
	const largest = 1 << 20 // the start of a file is enough to tell
	data, _ := files.ReadFile(name)
	documents, _ := manifest.Documents(data[:min(len(data), largest)]) // what comes before a fault still counts
	objects, _ := manifest.Objects(documents)
	return slices.ContainsFunc(objects, manifest.Object.HasIdentity)
}
