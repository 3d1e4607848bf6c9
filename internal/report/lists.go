package report

import (
	"cmp"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file has the tables of get. Their column names are a public interface.

// declared lists the selected units of a kind, without a root that no manifest declares.
func declared(c *render.Cluster, selection render.Selection, kinds ...string) []*render.Unit {
	return slices.DeleteFunc(slices.Clone(c.Units()), func(u *render.Unit) bool {
		return !selection.Has(u) || u.Implicit || !slices.Contains(kinds, u.ID.Kind)
	})
}

func sourceOf(u *render.Unit) string {
	if id, _ := u.Manifest.SourceRef(); id.Name != "" {
		return id.Kind + "/" + id.Path()
	}
	return ""
}

func parentOf(u *render.Unit) string {
	if u.Parent == nil {
		return ""
	}
	return u.Parent.ID.Path()
}

func dependenciesOf(u *render.Unit) []string {
	names := []string{}
	for _, id := range u.Manifest.DependsOn() {
		names = append(names, id.Path())
	}
	return names
}

// Kustomizations lists Kustomizations, and Flux v1 targets.
func Kustomizations(clusters []*render.Cluster, selection render.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "name", "path", "state", "objects", "source", "parent", "suspended", "dependsOn"}, Narrow: 6}
	for _, c := range clusters {
		for _, u := range declared(c, selection, manifest.Kustomization, render.FluxV1) {
			path := u.Manifest.Text("spec", "path")
			if u == c.Root {
				path = c.Dir
			}
			t.Rows = append(t.Rows, Row{
				c.Dir, u.ID.Namespace, u.ID.Name, manifest.CleanPath(path), u.State.String(), len(u.Objects),
				sourceOf(u), parentOf(u), u.Manifest.Suspended(), dependenciesOf(u),
			})
		}
	}
	return t
}

// Releases lists HelmReleases by what their manifests say, so it needs no chart.
func Releases(clusters []*render.Cluster, selection render.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "name", "chart", "version", "source", "release", "parent", "suspended", "dependsOn"}, Narrow: 6}
	for _, c := range clusters {
		sources := map[manifest.ID]manifest.Object{}
		for _, source := range c.Sources() {
			sources[source.ID()] = source
		}
		for _, u := range declared(c, selection, manifest.HelmRelease) {
			id, _ := u.Manifest.SourceRef()
			spec := u.Manifest.Map("spec", "chart", "spec")
			if spec == nil {
				spec = sources[id].Map("spec")
			}
			t.Rows = append(t.Rows, Row{
				c.Dir, u.ID.Namespace, u.ID.Name, cmp.Or(spec.Text("chart"), manifest.WithoutLogin(spec.Text("url"))), versionOf(spec), sourceOf(u),
				release.Name(u.Manifest), parentOf(u), u.Manifest.Suspended(), dependenciesOf(u),
			})
		}
	}
	return t
}

func versionOf(spec manifest.Object) string {
	ref := spec.Map("ref")
	return cmp.Or(manifest.Scalar(spec["version"]), ref.Text("digest"), ref.Text("commit"), ref.Text("name"), ref.Text("semver"), ref.Text("tag"), ref.Text("branch"))
}

// Sources lists the sources.
func Sources(clusters []*render.Cluster, selection render.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "kind", "name", "url", "ref", "self"}, Narrow: 6}
	for _, c := range clusters {
		for _, source := range c.Sources() {
			if id := source.ID(); selection.Has(&render.Unit{ID: id, Manifest: source}) {
				spec := source.Map("spec")
				t.Rows = append(t.Rows, Row{c.Dir, id.Namespace, id.Kind, id.Name, manifest.WithoutLogin(cmp.Or(spec.Text("url"), spec.Text("endpoint"))), versionOf(spec), id == c.Self()})
			}
		}
	}
	return t
}

// Images lists each image with the objects that run it.
func Images(clusters []*render.Cluster, selection render.Selection) Table {
	t := Table{Columns: []string{"cluster", "name", "objects"}, Narrow: 2}
	for _, c := range clusters {
		users := map[string][]string{}
		for _, u := range slices.DeleteFunc(slices.Clone(c.Units()), func(u *render.Unit) bool { return !selection.Has(u) }) {
			for _, object := range u.Objects {
				for _, use := range object.Images() {
					users[use.Reference] = slices.Compact(append(users[use.Reference], object.Kind()+"/"+object.ID().Path()))
				}
			}
		}
		for _, image := range manifest.SortedKeys(users) {
			t.Rows = append(t.Rows, Row{c.Dir, image, users[image]})
		}
	}
	return t
}

// ImageNames is the bare, sorted list of the images of a table from Images.
func ImageNames(t Table) []string {
	names := []string{}
	for _, row := range t.Rows {
		names = append(names, manifest.Scalar(row[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Clusters lists the clusters.
func Clusters(clusters []*render.Cluster, _ render.Selection) Table {
	t := Table{Columns: []string{"name", "fluxVersion", "kustomizations", "helmReleases", "path", "root", "source"}, Narrow: 4}
	for _, c := range clusters {
		version := ""
		if c.Root.Is(render.FluxV1) {
			version = "v1"
		} else if c.Flux.Given {
			version = c.Flux.String()
		}
		t.Rows = append(t.Rows, Row{
			c.Dir, version, len(declared(c, render.Selection{}, manifest.Kustomization)), len(declared(c, render.Selection{}, manifest.HelmRelease)),
			c.Dir, c.Root.ID.Path(), sourceOf(c.Root),
		})
	}
	return t
}
