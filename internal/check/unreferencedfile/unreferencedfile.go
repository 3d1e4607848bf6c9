// Package unreferencedfile finds the manifests that no build reads.
package unreferencedfile

import (
	_ "embed"
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "unreferenced-file", Severity: check.Warning, Doc: doc, Run: run}
}

func run(pass *check.Pass) []check.Finding {
	var findings []check.Finding
	read := model.FilesRead(pass.Snapshots...)
	seen := map[string]bool{}
	for _, c := range pass.Clusters() {
		for _, u := range c.Selected() {
			if u.State != model.Rendered || !u.Is(manifest.Kustomization) {
				continue
			}
			for _, list := range u.Files {
				if manifest.IsKustomizationFile(list) && !seen[list] {
					seen[list] = true
					findings = append(findings, beside(c, u, list, read)...)
				}
			}
		}
	}
	return findings
}

// beside looks at the directory of one kustomization file.
func beside(c check.Cluster, u *model.Unit, list string, read map[string]bool) []check.Finding {
	var findings []check.Finding
	siblings, _ := c.Files.ReadDir(path.Dir(list)) // it holds the kustomization file
	for _, sibling := range siblings {
		name := path.Join(path.Dir(list), sibling.Name())
		if read[name] || c.ListedElsewhere[name] || !isManifest(c, name) {
			continue
		}
		if !inComment(c.Text(list), sibling.Name()) {
			fix := "list it in " + list + ", name it in a comment there, or delete it"
			findings = append(findings, c.Finding(u, check.Place{File: name, Line: 1}, fix, "no build reads this file, so Flux never applies it"))
		}
	}
	return findings
}

func isManifest(c check.Cluster, name string) bool {
	isBootstrap := strings.Contains("/"+name, "/flux-system/gotk-") // another check has those
	hasExtension := manifest.IsYAMLFile(name) || path.Ext(name) == ".json"
	return hasExtension && !isBootstrap && model.IsManifest(c.Files, name)
}

func inComment(text, name string) bool {
	for line := range strings.Lines(text) {
		_, comment, _ := strings.Cut(line, "#")
		for _, word := range strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune(" \t\r\n#\"',[]=:", r) }) {
			if path.Base(strings.TrimRight(strings.TrimLeft(word, "-"), ".;)")) == name {
				return true
			}
		}
	}
	return false
}
