package compare

import (
	"fmt"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// unreadManifests lists the manifests that the change adds or edits, and that no known unit reads.
func unreadManifests(request Request, clusters []diff.Sides) []string {
	before, after := request.Before.Tree, request.After.Tree
	read := render.FilesRead(afterSides(clusters))
	return slices.DeleteFunc(after.Names(), func(name string) bool {
		if !manifest.IsYAMLFile(name) || read[name] || before.File(name) != nil && before.File(name).Sum() == after.File(name).Sum() {
			return true
		}
		return !request.After.IsManifest(name)
	})
}

func afterSides(clusters []diff.Sides) []*render.Cluster {
	var after []*render.Cluster
	for _, sides := range clusters {
		if sides.After != nil {
			after = append(after, sides.After)
		}
	}
	return after
}

func unreadNotice(request Request, clusters []diff.Sides, unread []string) string {
	// With only some clusters compared, a file far from theirs is probably another's.
	if request.After.Path != "." || len(request.Clusters) > 0 {
		near := map[string]bool{}
		for name := range render.FilesRead(afterSides(clusters)) {
			near[path.Dir(name)] = true
		}
		unread = slices.DeleteFunc(slices.Clone(unread), func(name string) bool {
			dir := path.Dir(name)
			for dir != "." && !near[dir] {
				dir = path.Dir(dir)
			}
			return !near[dir]
		})
	}
	if len(unread) == 0 {
		return ""
	}
	return fmt.Sprintf("changed, but read by no Kustomization that was found: %s", manifest.FirstNames(unread, 10))
}
