package reach

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// This file accounts for the files of a change: a known unit reads each, an unknown one may, or nothing does.

// Change is the repository before and after.
type Change struct{ Before, After model.Files }

func (c Change) touches(name string) bool { return c.Before.Sum(name) != c.After.Sum(name) }

// IsEmpty holds if no file differs.
func (c Change) IsEmpty() bool {
	return !slices.ContainsFunc(slices.Concat(c.Before.Names(), c.After.Names()), c.touches)
}

// within lists the changed files that these paths cover.
func (c Change) within(paths model.Paths) []string {
	if len(paths) == 0 {
		return nil
	}
	names := slices.Concat(paths.Covered(c.Before.Names()), paths.Covered(c.After.Names()))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !c.touches(name) })
}

func (c Change) touchesFileNamed(bases []string) bool {
	if len(bases) == 0 {
		return false
	}
	return slices.ContainsFunc(slices.Concat(c.Before.Names(), c.After.Names()), func(name string) bool {
		return slices.Contains(bases, path.Base(name)) && c.touches(name)
	})
}

// TouchesCharts is false if no chart in this repository can differ, but for the values files that a release names.
func (c Change) TouchesCharts() bool {
	var paths model.Paths
	for _, name := range slices.Concat(c.Before.Names(), c.After.Names()) {
		switch base := path.Base(name); {
		case base == "Chart.yaml":
			paths = append(paths, strings.TrimSuffix(name, base))
		case base == ".sourceignore" || strings.HasSuffix(base, "gz"):
			paths = append(paths, name)
		}
	}
	// What a submodule holds is not among the names.
	return c.Before.Has(".gitmodules") || len(c.within(paths)) > 0
}

// sideWith is the side that has a file: the new one, unless the change deletes it.
func (c Change) sideWith(name string) model.Files {
	if c.After.Has(name) {
		return c.After
	}
	return c.Before
}

// Unread lists the added, edited and deleted files that a unit could read, and that no known unit does.
func (c Change) Unread(clusters []model.Sides, selection model.Selection) []string {
	readBefore := filesRead(clusters, func(sides model.Sides) *model.Snapshot { return sides.Before })
	readAfter := filesRead(clusters, func(sides model.Sides) *model.Snapshot { return sides.After })
	names := slices.Concat(c.Before.Names(), c.After.Names())
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		read := readAfter
		if !c.After.Has(name) {
			read = readBefore
		}
		if read[name] {
			return true
		}
		mayBeInput := isBuildInput(c.sideWith(name), name, selection)
		if !mayBeInput && !paths.IsYAMLFile(name) {
			return true
		}
		if !c.touches(name) {
			return true
		}
		return !mayBeInput && !c.IsManifest(name)
	})
}

// IsManifest reports whether a file of either side holds Kubernetes objects, or is a kustomization file.
func (c Change) IsManifest(name string) bool {
	return paths.IsYAMLFile(name) && slices.ContainsFunc([]model.Files{c.After, c.Before}, func(side model.Files) bool {
		return side.Has(name) && model.IsManifest(side, name)
	})
}

// isBuildInput holds for a file that a generator or a chart could read.
func isBuildInput(files model.Files, name string, selection model.Selection) bool {
	isForPeople := slices.Contains([]string{".md", ".png", ".jpg", ".svg"}, path.Ext(name))
	if isForPeople || strings.HasPrefix(path.Base(name), ".") {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if files.Has(path.Join(dir, "Chart.yaml")) {
			return selection.WantsReleases()
		}
	}
	siblings, _ := files.ReadDir(path.Dir(name)) // it holds the file
	return path.Dir(name) != "." && slices.ContainsFunc(siblings, func(entry fs.DirEntry) bool { return paths.IsKustomizationFile(entry.Name()) })
}

func filesRead(clusters []model.Sides, sideOf func(model.Sides) *model.Snapshot) map[string]bool {
	var snapshots []*model.Snapshot
	for _, sides := range clusters {
		if side := sideOf(sides); side != nil {
			snapshots = append(snapshots, side)
		}
	}
	return model.FilesRead(snapshots...)
}

// Near keeps the files that lie below a directory from which the clusters read.
// With only some clusters compared, one far from theirs is probably another's.
func Near(files []string, clusters []model.Sides) []string {
	near := map[string]bool{}
	for name := range filesRead(clusters, model.Sides.Latest) {
		near[path.Dir(name)] = true
	}
	return lists.Without(files, func(name string) bool {
		dir := path.Dir(name)
		for dir != "." && !near[dir] {
			dir = path.Dir(dir)
		}
		return !near[dir]
	})
}
