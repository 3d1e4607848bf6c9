package source

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// InferRoot finds the top of a copy that is not in Git. That is the directory, at or above dir, from
// which most paths of the Kustomizations in dir exist. With none, it is the working directory if that holds dir.
func InferRoot(dir string) string {
	best, most := dir, 0
	if here, err := os.Getwd(); err == nil {
		if here, _ = filepath.EvalSymlinks(here); manifest.Within(dir, here) {
			best = here
		}
	}
	paths := kustomizationPaths(dir)
	// A manifest must not be able to make the whole machine its source.
	home, _ := os.UserHomeDir()
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if above == home && above != dir {
			break
		}
		count := 0
		for _, name := range paths {
			if info, err := os.Stat(filepath.Join(above, name)); err == nil && info.IsDir() {
				count++
			}
		}
		if count > most {
			best, most = above, count
		}
	}
	return best
}

func kustomizationPaths(dir string) []string {
	tree, err := ReadDirectory(dir)
	if err != nil { // reading the working tree reports it
		return nil
	}
	var paths []string
	for _, name := range tree.Names() {
		if !manifest.IsYAMLFile(name) {
			continue
		}
		data, _ := tree.ReadFile(name)
		if !bytes.Contains(manifest.UTF8(data), []byte("path")) {
			continue
		}
		objects, _ := manifest.Decode(data)
		for _, object := range objects {
			written := manifest.CleanPath(object.Text("spec", "path") + object.Text("spec", "sync", "path"))
			if written != "." && slices.Contains([]string{manifest.KustomizeGroup, manifest.OperatorGroup}, object.ID().Group) {
				paths = append(paths, written)
			}
		}
	}
	return paths
}
