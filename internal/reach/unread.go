package reach

import (
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Unread lists the manifests that a change adds or edits, and that no known unit reads.
func Unread(before, after model.Files, clusters []model.Sides) []string {
	read := filesRead(clusters)
	return slices.DeleteFunc(after.Names(), func(name string) bool {
		if !manifest.IsYAMLFile(name) || read[name] {
			return true
		}
		return before.Sum(name) == after.Sum(name) || !model.IsManifest(after, name)
	})
}

func filesRead(clusters []model.Sides) map[string]bool {
	var snapshots []*model.Snapshot
	for _, sides := range clusters {
		if sides.After != nil {
			snapshots = append(snapshots, sides.After)
		}
	}
	return model.FilesRead(snapshots...)
}

// Near keeps the files that lie below a directory from which the clusters read.
// With only some clusters compared, one far from theirs is probably another's.
func Near(files []string, clusters []model.Sides) []string {
	near := map[string]bool{}
	for name := range filesRead(clusters) {
		near[path.Dir(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		dir := path.Dir(name)
		for dir != "." && !near[dir] {
			dir = path.Dir(dir)
		}
		return !near[dir]
	})
}
