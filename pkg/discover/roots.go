package discover

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// Root is a directory that may be a cluster's. Only a build can confirm it.
type Root struct {
	Dir string
	// Declared is true if bootstrap or a FluxInstance names the directory, and false if it only looks the part.
	Declared bool
	// Instance is the FluxInstance that syncs the directory, if there is one.
	// It may have been read from the values of its chart.
	Instance map[string]any
}

// Roots returns the candidates at or below dir, in order. If it finds none, the one candidate is
// dir itself, or the absent directory that a FluxInstance syncs.
func (x *Index) Roots(fsys fs.FS, dir string) ([]Root, error) {
	var files []string
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		isYAML := paths.IsYAMLFile(name) || path.Base(name) == "Kustomization"
		if err == nil && isYAML && entry.Type().IsRegular() {
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	roots, absent := x.declaredRoots(fsys, files)
	maps.DeleteFunc(roots, func(name string, _ Root) bool { return !paths.Within(name, dir) })
	files = slices.DeleteFunc(files, func(name string) bool { return !paths.Within(name, dir) })
	x.addClusterDirs(fsys, files, roots)
	if len(roots) == 0 {
		x.addSelfApplying(fsys, files, dir, roots)
	}
	if len(roots) == 0 && absent.Declared && dir == "." {
		return []Root{absent}, nil // its build names the path, where a scan of everything would blame some other file
	} else if len(roots) == 0 {
		return []Root{{Dir: dir}}, nil
	}
	return slices.SortedFunc(maps.Values(roots), func(a, b Root) int { return strings.Compare(a.Dir, b.Dir) }), nil
}

// declaredRoots also returns one FluxInstance whose directory is absent: a mistake, or else another repository's.
func (x *Index) declaredRoots(fsys fs.FS, files []string) (roots map[string]Root, absent Root) {
	roots = map[string]Root{}
	for _, name := range files {
		if dir := path.Dir(path.Dir(name)); name == path.Join(dir, manifest.FluxSystem, "gotk-sync.yaml") {
			roots[dir] = Root{Dir: dir, Declared: true, Instance: roots[dir].Instance}
		}
		objects, _ := x.mentions(fsys, name, "sync")
		for _, object := range objects {
			instance := asInstance(object)
			if instance == nil {
				continue
			}
			root := Root{Dir: syncedDir(fsys, instance.Map("spec", "sync"), name), Declared: true, Instance: instance}
			if info, err := fs.Stat(fsys, root.Dir); err == nil && info.IsDir() && roots[root.Dir].Instance == nil {
				roots[root.Dir] = root
			} else if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(root.Dir, "${<") {
				absent = root
			}
		}
	}
	return roots, absent
}

// syncedDir is an instance's path in the repository. An artifact may be pushed from any directory above the instance's file.
func syncedDir(fsys fs.FS, sync manifest.Object, file string) string {
	dir := paths.Clean(sync.Text("path"))
	if !manifest.MayBePushed(sync.Text("kind")) {
		return dir
	}
	steps := strings.Split(file, "/")
	for depth := range steps {
		whole := path.Join(path.Join(steps[:depth]...), dir)
		if info, err := fs.Stat(fsys, whole); err == nil && info.IsDir() {
			return whole
		}
	}
	return dir
}

// asInstance returns the FluxInstance that an object is, or that it configures as a release or a values file.
func asInstance(object manifest.Object) manifest.Object {
	if object.ID().Is(manifest.OperatorGroup, manifest.FluxInstance) && object.Text("spec", "sync", "path") != "" {
		return object
	}
	for _, spec := range []manifest.Object{object.Map("spec", "values", "instance"), object.Map("instance")} {
		if spec.Text("sync", "path") != "" && spec.Text("sync", "url") != "" {
			return manifest.Object{
				"apiVersion": manifest.OperatorGroup + "/v1", "kind": manifest.FluxInstance,
				"metadata": map[string]any{"name": "flux", "namespace": object.ID().Namespace},
				"spec":     map[string]any(spec),
			}
		}
	}
	return nil
}

func (x *Index) fluxKustomizations(fsys fs.FS, name string) (found []manifest.Object, broken bool) {
	objects, broken := x.mentions(fsys, name, manifest.KustomizeGroup)
	for _, object := range objects {
		if object.ID().Is(manifest.KustomizeGroup, manifest.Kustomization) {
			found = append(found, object)
		}
	}
	return found, broken
}

// addClusterDirs adds the outermost directories under a clusters/ directory that hold
// a kustomization file or a Flux Kustomization, unless another candidate includes them.
func (x *Index) addClusterDirs(fsys fs.FS, files []string, roots map[string]Root) {
	held := map[string]bool{}
	for _, name := range files {
		dir := path.Dir(name)
		if held[dir] || !slices.Contains(strings.Split(path.Dir(dir), "/"), "clusters") {
			continue
		}
		found, broken := x.fluxKustomizations(fsys, name)
		held[dir] = broken || len(found) > 0 || slices.Contains(kustomizationsIn(fsys, dir), name)
	}
	guessed := false
	for _, dir := range manifest.SortedKeys(held) { // a directory sorts before those inside it
		if held[dir] && !slices.ContainsFunc(manifest.SortedKeys(roots), func(root string) bool { return paths.Within(dir, root) }) {
			roots[dir], guessed = Root{Dir: dir}, true
		}
	}
	if !guessed || len(roots) == 1 {
		return
	}
	for _, dir := range manifest.SortedKeys(roots) {
		if _, kept := roots[dir]; !kept {
			continue
		}
		inputs, _ := x.Inputs(fsys, Build{Dir: dir}) // what was found before a fault still counts
		for _, name := range inputs.Files {
			if other := path.Dir(name); other != dir && !roots[other].Declared && includesAll(fsys, inputs, other) {
				delete(roots, other)
			}
		}
	}
}

// includesAll tells using a directory from borrowing one of its files, as a patch for instance.
func includesAll(fsys fs.FS, inputs Inputs, dir string) bool {
	return slices.Contains(inputs.Dirs, dir) || len(kustomizationsIn(fsys, dir)) == 0
}

// addSelfApplying adds each directory whose build holds a Kustomization that points back at it.
func (x *Index) addSelfApplying(fsys fs.FS, files []string, under string, roots map[string]Root) {
	for _, name := range files {
		found, _ := x.fluxKustomizations(fsys, name)
		for _, object := range found {
			written := object.Text("spec", "path")
			dir := paths.Clean(written)
			mayBeAnySource := dir == "." && object.Text("spec", "sourceRef", "name") != manifest.FluxSystem
			// Every source has a top directory, so that path alone says nothing about which source it is.
			if written == "" || !paths.Within(dir, under) || mayBeAnySource {
				continue
			}
			if inputs, _ := x.Inputs(fsys, Build{Dir: dir}); slices.Contains(inputs.Files, name) {
				roots[dir] = Root{Dir: dir}
			}
		}
	}
}
