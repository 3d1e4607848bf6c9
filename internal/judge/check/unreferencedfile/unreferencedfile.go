// Package unreferencedfile finds the manifests that no build reads.
package unreferencedfile

import (
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "unreferenced-file", Severity: check.Warning, Doc: doc, Run: run}
}

func run(pass *check.Pass) []check.Finding {
	var findings []check.Finding
	read := model.FilesRead(pass.Snapshots...) // and the directories above them
	for _, name := range manifest.SortedKeys(read) {
		for dir := path.Dir(name); !read[dir]; dir = path.Dir(dir) {
			read[dir] = true
		}
	}
	for _, c := range pass.Clusters() {
		seen := map[string]bool{}
		for _, u := range c.Selected() {
			if u.State != model.Rendered || !u.Is(manifest.Kustomization) {
				continue
			}
			for _, list := range u.Files {
				if paths.IsKustomizationFile(list) && !seen[list] {
					seen[list] = true
					findings = slices.Concat(findings, beside(c, u, list, read), unlistedApps(c, u, list, read))
				}
			}
		}
		findings = append(findings, onlyInUnbuilt(c, read)...)
	}
	return findings
}

// onlyInUnbuilt finds the manifests that a change adds to a kustomization which nothing builds, next to files that are read.
func onlyInUnbuilt(c check.Cluster, read map[string]bool) []check.Finding {
	baseline := c.Sides().Before
	if baseline == nil || c.ListedElsewhere != nil {
		return nil
	}
	var findings []check.Finding
	for _, list := range c.Files.Names() {
		dir := path.Dir(list)
		if !paths.IsKustomizationFile(list) || read[list] || !baseline.Files.Has(list) {
			continue
		}
		reader := c.Select(func(u *model.Unit) bool {
			return slices.ContainsFunc(u.Files, func(file string) bool { return paths.Within(file, dir) || path.Dir(file) == path.Dir(dir) })
		})
		listing, _ := manifest.DecodeMap([]byte(c.Text(list))) // a broken one lists nothing
		for _, resource := range listing.Texts("resources") {
			name := path.Join(dir, resource)
			if len(reader) > 0 && !read[name] && !baseline.Files.Has(name) && c.Files.Has(name) && isManifest(c, name) {
				finding := c.Finding(reader[0], check.Place{File: name, Line: 1}, "list it in a kustomization that a cluster builds",
					"only %s lists this file, and nothing builds that, so Flux never applies it", list)
				findings = append(findings, finding)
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
			findings = append(findings, c.Finding(u, check.Place{File: name, Line: 1}, fix, "no build reads this file, so Flux never applies it").About(sibling.Name()))
		}
	}
	return findings
}

// unlistedApps finds the directories that have the same entry file as those that a kustomization lists, and of which nothing is read.
func unlistedApps(c check.Cluster, u *model.Unit, list string, read map[string]bool) []check.Finding {
	dir := path.Dir(list)
	siblings, _ := c.Files.ReadDir(dir) // it holds the kustomization file
	siblings = slices.DeleteFunc(siblings, func(sibling fs.DirEntry) bool { return !sibling.IsDir() || read[path.Join(dir, sibling.Name())] })
	if len(siblings) == 0 {
		return nil
	}
	listing, _ := manifest.DecodeMap([]byte(c.Text(list))) // it was built
	entries := map[string]bool{}
	for _, resource := range listing.Texts("resources") {
		first, rest, _ := strings.Cut(path.Clean(resource), "/")
		if first != ".." && c.Files.IsDir(path.Join(dir, first)) {
			if c.Files.IsDir(path.Join(dir, resource)) {
				rest = path.Join(rest, "kustomization.yaml")
			}
			entries[rest] = true
		}
	}
	var findings []check.Finding
	for _, sibling := range siblings {
		app := path.Join(dir, sibling.Name())
		at := slices.IndexFunc(manifest.SortedKeys(entries), func(entry string) bool { return c.Files.Has(path.Join(app, entry)) })
		if at < 0 || namesDirectory(c.Text(list), sibling.Name()) {
			continue
		}
		entry := path.Join(app, manifest.SortedKeys(entries)[at])
		if c.ListedElsewhere[entry] || isPathOfUnit(c, app) {
			continue
		}
		fix := "list it in " + list + ", name it in a comment there, or delete it"
		findings = append(findings, c.Finding(u, check.Place{File: entry, Line: 1}, fix, "no kustomization lists %s, so Flux never applies it", app).About(sibling.Name()))
	}
	return findings
}

// isPathOfUnit covers a unit that was skipped, and so read nothing.
func isPathOfUnit(c check.Cluster, dir string) bool {
	return slices.ContainsFunc(model.UnitsOf(c.Snapshots), func(u *model.Unit) bool {
		return u.Is(manifest.Kustomization) && strings.HasPrefix(u.Manifest.Path()+"/", dir+"/")
	})
}

func namesDirectory(text, name string) bool {
	return slices.ContainsFunc(commentWords(text), func(word string) bool { return slices.Contains(strings.Split(word, "/"), name) })
}

func isManifest(c check.Cluster, name string) bool {
	isBootstrap := strings.Contains("/"+name, "/flux-system/gotk-") // another check has those
	hasExtension := paths.IsYAMLFile(name) || path.Ext(name) == ".json"
	return hasExtension && !isBootstrap && c.IsManifest(name)
}

func inComment(text, name string) bool {
	return slices.ContainsFunc(commentWords(text), func(word string) bool { return path.Base(word) == name })
}

func commentWords(text string) []string {
	var words []string
	for line := range strings.Lines(text) {
		_, comment, _ := strings.Cut(line, "#")
		for _, word := range strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune(" \t\r\n#\"',[]=:", r) }) {
			words = append(words, strings.TrimRight(strings.TrimLeft(word, "-"), ".;)"))
		}
	}
	return words
}
