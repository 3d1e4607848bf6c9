// Package listing says what snapshots hold, as plain data for get, tree and trace.
package listing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Table is a list in the manner of kubectl get. Its column names are a public interface.
type Table struct {
	// Columns are the fields of each row, by their JSON names. Those after the first Narrow show only with -o wide.
	Columns []string `mask:"-"`
	Narrow  int
	// NamesCluster keeps that column even if all rows have the same.
	NamesCluster bool
	Rows         []Row
}

// Row has a value for each column.
type Row []any

// declared lists the selected units of a kind, without a root that no manifest declares.
func declared(c *model.Snapshot, selection model.Selection, kinds ...string) []*model.Unit {
	return c.Select(func(u *model.Unit) bool { return selection.Has(u) && !u.Implicit && slices.Contains(kinds, u.ID.Kind) })
}

func sourceOf(u *model.Unit) string {
	if id, _ := u.Manifest.SourceRef(); id.Name != "" {
		return id.Kind + "/" + id.Path()
	}
	return ""
}

func parentOf(u *model.Unit) string {
	if u.Parent == nil {
		return ""
	}
	return u.Parent.ID.Path()
}

func dependenciesOf(u *model.Unit) []string {
	names := []string{}
	for _, id := range u.Manifest.DependsOn() {
		names = append(names, id.Path())
	}
	return names
}

// Kustomizations lists Kustomizations, and Flux v1 targets.
func Kustomizations(clusters []*model.Snapshot, selection model.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "name", "path", "state", "objects", "source", "parent", "suspended", "dependsOn"}, Narrow: 6}
	for _, c := range clusters {
		for _, u := range declared(c, selection, manifest.Kustomization, model.FluxV1) {
			path := u.Manifest.Text("spec", "path")
			if u == c.Root {
				path = c.Dir
			}
			t.Rows = append(t.Rows, Row{
				c.Dir, u.ID.Namespace, u.ID.Name, paths.Clean(path), u.State.String(), len(u.Objects),
				sourceOf(u), parentOf(u), u.Manifest.Suspended(), dependenciesOf(u),
			})
		}
	}
	return t
}

// Releases lists HelmReleases by what their manifests say, so it needs no chart.
func Releases(clusters []*model.Snapshot, selection model.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "name", "chart", "version", "source", "release", "parent", "suspended", "dependsOn"}, Narrow: 6}
	for _, c := range clusters {
		sources := map[manifest.ID]manifest.Object{}
		for _, source := range c.Sources {
			sources[source.ID()] = source
		}
		for _, u := range declared(c, selection, manifest.HelmRelease) {
			id, _ := u.Manifest.SourceRef()
			spec := u.Manifest.Map("spec", "chart", "spec")
			if spec == nil {
				spec = sources[id].Map("spec")
			}
			t.Rows = append(t.Rows, Row{
				c.Dir, u.ID.Namespace, u.ID.Name, cmp.Or(spec.Text("chart"), secret.WithoutLogin(spec.Text("url"))), versionOf(spec), sourceOf(u),
				u.Manifest.ReleaseName(), parentOf(u), u.Manifest.Suspended(), dependenciesOf(u),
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
func Sources(clusters []*model.Snapshot, selection model.Selection) Table {
	t := Table{Columns: []string{"cluster", "namespace", "kind", "name", "url", "ref", "self"}, Narrow: 6}
	for _, c := range clusters {
		for _, source := range c.Sources {
			if id := source.ID(); selection.Matches(id, source) {
				spec := source.Map("spec")
				t.Rows = append(t.Rows, Row{c.Dir, id.Namespace, id.Kind, id.Name, secret.WithoutLogin(cmp.Or(spec.Text("url"), spec.Text("endpoint"))), versionOf(spec), id == c.Self})
			}
		}
	}
	return t
}

// Images lists each image with the objects that run it.
func Images(clusters []*model.Snapshot, selection model.Selection) Table {
	t := Table{Columns: []string{"cluster", "name", "objects"}, Narrow: 2}
	for _, c := range clusters {
		users := map[string][]string{}
		for _, u := range c.Select(selection.Has) {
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

// Versions lists which version of an image runs in which cluster. The name is a part of its repository, or else a unit's.
func Versions(clusters []*model.Snapshot, selection model.Selection) Table {
	wanted := selection.Name
	if selection.CheckFound(clusters) != nil {
		selection.Name = ""
	}
	t := Table{Columns: []string{"cluster", "name", "version", "objects"}, Narrow: 3, NamesCluster: true}
	for _, row := range Images(clusters, selection).Rows {
		image := manifest.ParseImage(manifest.Scalar(row[1]))
		if selection.Name != "" || strings.Contains(image.Repository, wanted) {
			t.Rows = append(t.Rows, Row{row[0], row[1], cmp.Or(image.Version(), "latest"), row[2]})
		}
	}
	return t
}

// WithImages adds each cluster's images to its rows.
func WithImages(t Table, clusters []*model.Snapshot, selection model.Selection) Table {
	t.Columns = slices.Insert(t.Columns, t.Narrow, "images")
	for i, row := range t.Rows {
		own := lists.Filter(clusters, func(c *model.Snapshot) bool { return c.Dir == row[0] })
		t.Rows[i] = slices.Insert(row, t.Narrow, any(ImageNames(Images(own, selection))))
	}
	t.Narrow++
	return t
}

// ImageNames lists the references in a table from Images.
func ImageNames(t Table) []string {
	names := []string{}
	for _, row := range t.Rows {
		names = append(names, manifest.Scalar(row[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Clusters lists the clusters.
func Clusters(clusters []*model.Snapshot, _ model.Selection) Table {
	t := Table{Columns: []string{"name", "fluxVersion", "kustomizations", "helmReleases", "path", "root", "source"}, Narrow: 4}
	for _, c := range clusters {
		version := ""
		if c.Root.Is(model.FluxV1) {
			version = "v1"
		} else if c.Flux.Given {
			version = c.Flux.String()
		}
		t.Rows = append(t.Rows, Row{
			c.Dir, version, len(declared(c, model.Selection{}, manifest.Kustomization)), len(declared(c, model.Selection{}, manifest.HelmRelease)),
			c.Dir, c.Root.ID.Path(), sourceOf(c.Root),
		})
	}
	return t
}
