package render

import (
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// FilesRead is the set of this repository's files that the units of these clusters read.
func FilesRead(clusters []*Cluster) map[string]bool {
	read := map[string]bool{}
	for _, c := range clusters {
		for _, u := range c.ordered {
			for _, name := range u.Files {
				read[name] = true
			}
		}
	}
	return read
}

// IsManifest reports whether a file holds Kubernetes objects or is a kustomization file, and is no part of a chart.
func (s *Side) IsManifest(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s.Tree.File(path.Join(dir, "Chart.yaml")) != nil {
			return false
		}
	}
	const largest = 1 << 20 // the start of a file is enough to tell
	data, _ := s.Tree.ReadFile(name)
	documents, _ := manifest.Documents(data[:min(len(data), largest)]) // what comes before a fault still counts
	objects, _ := manifest.Objects(documents)
	return manifest.IsKustomizationFile(name) || slices.ContainsFunc(objects, func(object manifest.Object) bool {
		return object.APIVersion() != "" && object.Kind() != "" && object.ID().Name != ""
	})
}

// FilesListed is the set of files that any kustomization file of the side leads to, whether or not a cluster uses it.
func (r *Renderer) FilesListed(side *Side) map[string]bool {
	listed := map[string]bool{}
	for _, name := range side.Tree.Names() {
		if manifest.IsKustomizationFile(name) && !listed[name] {
			inputs, _ := r.index.Inputs(side.Tree, discover.Build{Dir: path.Dir(name)}) // what was found before a fault still counts
			for _, file := range inputs.Files {
				listed[file] = true
			}
		}
	}
	return listed
}
