// Package paths reads the paths of a source as Flux does.
package paths

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Clean resolves a path as the controllers do, as if the source were the
// whole file system. The result is in the form that io/fs wants.
func Clean(name string) string {
	return cmp.Or(path.Clean("/" + name)[1:], ".")
}

// Within reports whether a clean path is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// Below returns the part of a clean path that lies below dir.
func Below(name, dir string) (string, bool) {
	switch {
	case dir == ".":
		return name, true
	case name == dir:
		return ".", true
	}
	return strings.CutPrefix(name, dir+"/")
}

// IsYAMLFile reports whether Flux's scan of a directory takes a file of this name.
func IsYAMLFile(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

// KustomizationFiles lists the names that kustomize takes for its own, the one that Flux prefers first.
func KustomizationFiles() []string {
	return []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

// IsKustomizationFile reports whether a path ends in one of KustomizationFiles.
func IsKustomizationFile(name string) bool {
	return slices.Contains(KustomizationFiles(), path.Base(name))
}
