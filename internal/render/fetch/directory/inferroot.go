package directory

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// InferRoot finds the top of a copy that is not in Git. That is the directory, at or above dir, from
// which most paths of the Kustomizations in dir exist. With none, it is the working directory if that holds dir.
func InferRoot(dir string) string {
	best, most := dir, 0
	if here, err := os.Getwd(); err == nil {
		if here, _ = filepath.EvalSymlinks(here); paths.Within(dir, here) {
			best = here
		}
	}
	found := kustomizationPaths(dir)
	// A manifest must not be able to make the whole machine its source.
	home, _ := os.UserHomeDir()
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if above == home && above != dir {
			break
		}
		count := 0
		for _, name := range found {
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
	tree, err := Read(dir)
	if err != nil { // reading the working tree reports it
		return nil
	}
	var found []string
	for _, name := range tree.Names() {
		if !paths.IsYAMLFile(name) {
			continue
		}
		data, _ := tree.ReadFile(name)
		if !bytes.Contains(manifest.UTF8(data), []byte("path")) {
			continue
		}
		objects, _ := manifest.Decode(data)
		for _, object := range objects {
			written := paths.Clean(object.Text("spec", "path") + object.Text("spec", "sync", "path"))
			if written != "." && slices.Contains([]string{manifest.KustomizeGroup, manifest.OperatorGroup}, object.ID().Group) {
				found = append(found, written)
			}
		}
	}
	return found
}
