// Package copiedcluster finds a cluster whose root still syncs the directory that it was copied from.
package copiedcluster

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "copied-cluster", Severity: check.Warning, Doc: doc, Run: run}
}

func run(pass *check.Pass) []check.Finding {
	findings := check.EachCluster(ofRoot)(pass)
	clusters := lists.Filter(pass.Clusters(), func(c check.Cluster) bool { return c.FromInstance })
	if len(clusters) == 0 {
		return findings
	}
	read := model.FilesRead(pass.Snapshots...)
	for _, name := range clusters[0].Files.Names() {
		if !read[name] && paths.IsYAMLFile(name) {
			findings = append(findings, ofSecondInstance(clusters, name)...)
		}
	}
	return findings
}

// ofSecondInstance covers a copy that is not found as a cluster, since its FluxInstance only names the original again.
func ofSecondInstance(clusters []check.Cluster, name string) []check.Finding {
	text := clusters[0].Text(name)
	if !strings.Contains(text, "sync:") {
		return nil
	}
	objects, _ := manifest.Decode([]byte(text)) // one that is broken declares nothing
	for _, object := range objects {
		synced := cmp.Or(object.Text("spec", "sync", "path"), object.Text("spec", "values", "instance", "sync", "path"))
		at := slices.IndexFunc(clusters, func(c check.Cluster) bool { return c.Dir == paths.Clean(synced) })
		if synced == "" || at < 0 {
			continue
		}
		c := clusters[at]
		steps, depth := strings.Split(name, "/"), strings.Count(c.Dir, "/")+1
		dir := path.Join(steps[:min(depth, len(steps)-1)]...)
		if isBeside := len(steps) > depth && dir != c.Dir && paths.Within(c.Dir, steps[0]); isBeside {
			return []check.Finding{findingOn(c, dir, "spec.sync.path of its FluxInstance", check.Place{File: name, Line: c.LineOf(name, synced)})}
		}
	}
	return nil
}

func findingOn(c check.Cluster, dir, field string, at check.Place) check.Finding {
	fix := "set " + field + " to " + dir + ", or delete that directory if the cluster has moved"
	return c.Finding(c.Root, at, fix, "the cluster in %s syncs %s, so it becomes that cluster, and its own files are never read", dir, c.RootDir)
}

func ofRoot(c check.Cluster) []check.Finding {
	isAnotherCluster := c.RootDir != c.Dir && !paths.Within(c.RootDir, c.Dir) && !paths.Within(c.Dir, c.RootDir)
	if !isAnotherCluster || !c.Files.IsDir(c.RootDir) {
		return nil
	}
	// A cluster that moves to a new directory points there from its old one.
	if before := c.Sides().Before; before != nil && before.RootDir == before.Dir {
		return nil
	}
	field := "spec.path of " + c.Root.ID.String()
	if c.FromInstance {
		field = "spec.sync.path of its FluxInstance"
	}
	return []check.Finding{findingOn(c, c.Dir, field, placeOf(c))}
}

// placeOf looks first in the directory that bootstrap writes.
func placeOf(c check.Cluster) check.Place {
	names := c.Files.Names()
	for _, dir := range []string{path.Join(c.Dir, manifest.FluxSystem), c.Dir} {
		for _, name := range names {
			if !paths.Within(name, dir) {
				continue
			}
			if line := c.LineWhere(name, func(line string) bool { return strings.Contains(line, "path") && strings.Contains(line, c.RootDir) }); line > 0 {
				return check.Place{File: name, Line: line}
			}
		}
	}
	return check.Place{}
}
