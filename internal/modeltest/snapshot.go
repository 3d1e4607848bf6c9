package modeltest

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Files parses "-- name --" sections, each laid over those before it. An empty section removes its file.
// They lie over a bootstrapped cluster in clusters/prod whose Kustomization "apps" applies apps/.
func Files(texts ...string) map[string]string {
	files := map[string]string{
		"clusters/prod/flux-system/gotk-sync.yaml": Expand("@root clusters/prod"),
		"clusters/prod/apps.yaml":                  Expand("@ks apps ./apps"),
		"apps/README.md":                           "Apps.\n",
	}
	for _, file := range txtar.Parse([]byte(strings.Join(texts, "\n"))).Files {
		files[file.Name] = Expand(string(file.Data))
		if strings.TrimSpace(files[file.Name]) == "" {
			delete(files, file.Name)
		}
	}
	return files
}

// Snapshot is SnapshotOf for Files.
func Snapshot(texts ...string) *model.Snapshot { return SnapshotOf(Files(texts...)) }

// SnapshotOf takes the objects of clusters/prod as they are written, with inline variables but no patches.
// A Kustomization on another source is skipped. A release gives the templates of its chart, which must be plain YAML.
func SnapshotOf(files map[string]string) *model.Snapshot {
	m := &maker{tree: source.NewTree(nil)}
	for name, text := range files {
		m.tree.Add(name, source.LazyFile(name, false, func() ([]byte, error) { return []byte(text), nil }))
	}
	root, _ := manifest.Decode([]byte(Expand("@ks flux-system clusters/prod")))
	m.add(&model.Unit{ID: root[0].ID(), Manifest: root[0]})
	slices.SortFunc(m.units, model.CompareUnits)
	slices.SortFunc(m.sources, func(a, b manifest.Object) int { return a.ID().Compare(b.ID()) })
	self, _ := root[0].SourceRef()
	cluster := model.Cluster{
		Dir: "clusters/prod", RootDir: "clusters/prod", Path: ".", Files: m.tree, Self: self,
		Flux: model.Flux{Minor: 8, Patch: 8}, Sources: m.sources,
	}
	return model.NewSnapshot(cluster, m.units)
}

// Sides pairs two snapshots of one cluster. Either may be nil.
func Sides(before, after *model.Snapshot) model.Sides {
	return model.Sides{
		Name: "clusters/prod", Before: before, After: after,
		Scopes: manifest.BuiltinScopes(), SameCapabilities: true, SameChartAPIs: true, Answers: model.Answers{},
	}
}

// Comparison has every unit reached and selected.
func Comparison(before, after *model.Snapshot) model.Comparison {
	comparison := model.Comparison{Sides: Sides(before, after)}
	for _, pair := range comparison.Pairs() {
		pair.Selected, pair.Judged = true, true
		comparison.Reached = append(comparison.Reached, pair)
	}
	return comparison
}

// Named returns the unit of this name, for a test to edit before it hands the snapshot over.
func Named(s *model.Snapshot, name string) *model.Unit {
	return s.Select(func(u *model.Unit) bool { return u.ID.Name == name })[0]
}

// Objects returns the objects of a YAML stream, which may use the short forms.
func Objects(text string) []model.Object {
	decoded, err := manifest.Decode([]byte(Expand(text)))
	if err != nil {
		panic(err)
	}
	var objects []model.Object
	for _, object := range decoded {
		objects = append(objects, model.Object{Object: object})
	}
	return objects
}

type maker struct {
	tree    *source.Tree
	index   discover.Index
	units   []*model.Unit
	sources []manifest.Object
}

func (m *maker) add(u *model.Unit) {
	m.units = append(m.units, u)
	u.State = model.Rendered
	from, _ := u.Manifest.SourceRef()
	switch {
	case from.Name != manifest.FluxSystem:
		u.Outcome = model.Outcome{State: model.Skipped, Skip: model.Skip{Cause: model.SourceUndeclared, Object: from}}
	case u.IsRelease() && from.Kind != manifest.GitRepository: // its chart is empty
	case u.IsRelease():
		m.render(u)
	default:
		m.build(u)
	}
	u.Key = cache.KeyOf("test", u.Manifest["spec"], u.Objects, u.State)
	for _, object := range u.Objects {
		id := object.ID()
		if id.Group == manifest.SourceGroup {
			m.sources = append(m.sources, object.Object)
		}
		known := slices.ContainsFunc(m.units, func(other *model.Unit) bool { return other.ID == id })
		if id.IsUnit() && !known && u.Supplies() {
			m.add(&model.Unit{ID: id, Manifest: object.Object, File: object.Origin.File, Parent: u})
		}
	}
}

func (m *maker) build(u *model.Unit) {
	spec, _ := manifest.Spec[manifest.KustomizationSpec](u.Manifest)
	build := discover.Build{Dir: u.Manifest.Path()}
	for _, patch := range spec.Patches {
		build.Patches = append(build.Patches, discover.Patch{Text: patch.Patch, Target: patch.Target})
	}
	inputs, err := m.index.Inputs(m.tree, build)
	u.Survey = model.NewSurvey(m.tree, build.Dir, spec.Overlay, inputs, err != nil)
	u.Files = inputs.Files
	u.Variables = spec.PostBuild.Substitute
	for _, reference := range spec.PostBuild.SubstituteFrom {
		u.References = append(u.References, model.Reference{ID: reference.In(u.ID.Namespace)})
	}
	if placed, failed := errors.AsType[*manifest.FileError](err); failed {
		fault := model.Fault{File: placed.File, Line: placed.Line, Cause: placed.Err.Error()}
		u.Outcome = model.Outcome{State: model.Failed, Failure: model.Failure{Message: err.Error(), Faults: []model.Fault{fault}}}
		return
	}
	for file, written := range u.Survey.Objects(discover.RoleResource) {
		origin := model.Origin{File: file, Written: written.ID()}
		final := written.MapLeaves(func(_ []string, leaf any) any {
			if text, isText := leaf.(string); isText {
				return substitute.Expand(text, u.Variables)
			}
			return leaf
		})
		u.Written = append(u.Written, model.Object{Object: written, Origin: origin})
		u.Objects = append(u.Objects, model.Object{Object: final, Origin: origin})
	}
}

func (m *maker) render(u *model.Unit) {
	dir := paths.Clean(u.Manifest.Text("spec", "chart", "spec", "chart"))
	files := m.tree.Files(dir)
	u.Chart = model.Chart{Name: path.Base(dir), Version: "1.0.0"}
	for _, template := range manifest.SortedKeys(files) {
		data, _ := files[template].Read()
		u.Files = append(u.Files, files[template].Origin)
		for _, object := range Objects(string(data)) {
			object.Origin = model.Origin{File: files[template].Origin, Template: template}
			if object.HasIdentity() {
				u.Objects = append(u.Objects, object)
			}
		}
	}
}
