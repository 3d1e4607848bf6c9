// Package provenance says where objects come from, and what a file feeds.
package provenance

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Feed is a unit that a file reaches.
type Feed struct {
	Cluster string
	Unit    *model.Unit
	// Through is the object by which the file reaches the unit. It is zero if the unit reads the file itself.
	Through manifest.ID
	// Uncertain marks a command, which can read anything.
	Uncertain bool
	Objects   []manifest.ID
}

// OfFile lists the units and objects that a file feeds.
func OfFile(clusters []*model.Snapshot, file string) []Feed {
	var feeds []Feed
	for _, c := range clusters {
		reads := func(u *model.Unit) bool { return slices.Contains(u.Files, file) }
		fed := model.IDs{}
		for _, u := range c.Select(reads) {
			feed := readBy(u, file)
			feed.Cluster = c.Dir
			for _, id := range feed.Objects {
				fed[id] = id != c.Self
			}
			feeds = append(feeds, feed)
		}
		for _, u := range c.Units {
			references := referencesOf(u)
			if via := slices.IndexFunc(references, func(id manifest.ID) bool { return fed[id] }); via >= 0 && !reads(u) {
				feeds = append(feeds, Feed{Cluster: c.Dir, Unit: u, Through: references[via], Objects: idsOf(u.Objects)})
			}
		}
	}
	return feeds
}

// readBy gives the objects that a file defines or patches. Any other input may shape them all.
func readBy(u *model.Unit, file string) Feed {
	own := lists.Without(u.Objects, func(object model.Object) bool {
		defines := object.Origin.File == file && !paths.IsKustomizationFile(file)
		return !defines && !slices.Contains(filesShaping(u, object), file)
	})
	switch {
	case len(own) > 0:
		return Feed{Unit: u, Objects: idsOf(own)}
	case u.Is(model.FluxV1):
		return Feed{Unit: u, Uncertain: true}
	}
	return Feed{Unit: u, Objects: idsOf(u.Objects)}
}

func idsOf(objects []model.Object) []manifest.ID {
	var ids []manifest.ID
	for _, object := range objects {
		ids = append(ids, object.ID())
	}
	return ids
}

// referencesOf lists the unit's own manifest and the objects that it takes anything from.
func referencesOf(u *model.Unit) []manifest.ID {
	var ids []manifest.ID
	for _, reference := range u.References {
		if reference.Found {
			ids = append(ids, reference.ID)
		}
	}
	slices.SortFunc(ids, manifest.ID.Compare)
	return append([]manifest.ID{u.ID}, ids...)
}

// WhyUnread says why nothing reads a file.
func WhyUnread(clusters []*model.Snapshot, file string) string {
	unrendered := 0
	for _, c := range clusters {
		why := c.Files.WhyLeftOut(file)
		if c.Root.Survey != nil {
			why = cmp.Or(why, c.Root.Survey.Artifact.WhyLeftOut(file))
		}
		if why != "" {
			return why
		}
		unrendered += len(c.Select(func(u *model.Unit) bool { return u.Unrendered() && !u.IsRelease() }))
	}
	why := "no Kustomization's path leads to it"
	nearest := ""
	for name := range model.FilesRead(clusters...) {
		if dir := path.Dir(name); paths.IsKustomizationFile(name) && paths.Within(file, dir) && len(dir) > len(nearest) {
			why = name + " does not list it"
			nearest = dir
		}
	}
	if unrendered > 0 {
		why += fmt.Sprintf(", though %s did not render", phrase.Count(unrendered, "Kustomization"))
	}
	return why
}

// Lineage is where one object comes from.
type Lineage struct {
	Cluster string
	Unit    *model.Unit
	Object  model.Object
	// Shaping are the patch files that select it, and the files that its generator reads.
	Shaping []string
}

// OfObject finds each object of this kind and name. An empty namespace stands for any.
func OfObject(clusters []*model.Snapshot, wanted manifest.ID) []Lineage {
	var found []Lineage
	for _, c := range clusters {
		isOfKind := c.KindsNamed(wanted.Kind)
		for _, u := range c.Units {
			for _, object := range u.Objects {
				id := object.ID()
				inNamespace := wanted.Namespace == "" || id.Namespace == wanted.Namespace
				if inNamespace && id.Name == wanted.Name && isOfKind(id) {
					found = append(found, Lineage{c.Dir, u, object, filesShaping(u, object)})
				}
			}
		}
	}
	return found
}

func filesShaping(u *model.Unit, object model.Object) []string {
	if u.Survey == nil {
		return nil
	}
	var files []string
	for _, document := range u.Survey.Documents {
		hasOwnFile := document.File != "" && !paths.IsKustomizationFile(document.File)
		if document.Role == discover.RolePatch && hasOwnFile && selects(u.Survey, document, object) {
			files = append(files, u.Survey.Artifact.Display(document.File))
		}
		for _, name := range generatorFiles(document, object.Origin.Written) {
			files = append(files, u.Survey.Artifact.Display(name))
		}
	}
	return slices.Compact(files)
}

// selects reports whether a patch names an object: as it is written, as it ends up, or on the way.
func selects(survey *model.Survey, patch discover.Document, object model.Object) bool {
	target := manifest.Object(patch.Target)
	if target == nil {
		fields, _ := patch.Content.(map[string]any)
		id := manifest.Object(fields).ID()
		if id.Name == object.Origin.Written.Name {
			return id.Kind == object.Kind()
		}
		target = manifest.Object{"kind": id.Kind, "name": id.Name}
	}
	target = target.With(nil, "namespace") // a later layer may have moved the object
	matches := manifest.TargetMatcher(target)
	written := object.With(object.Origin.Written.Name, "metadata", "name")
	return matches(written) || matches(object.Object) || survey.MatchesHalfway(target, object)
}

func generatorFiles(settings discover.Document, written manifest.ID) []string {
	fields, _ := settings.Content.(map[string]any)
	list := map[string]string{manifest.ConfigMap: "configMapGenerator", manifest.Secret: "secretGenerator"}[written.Kind]
	var files []string
	for _, generator := range manifest.Object(fields).Maps(list) {
		if generator.Text("name") != written.Name {
			continue
		}
		for _, entry := range slices.Concat(generator.Texts("files"), generator.Texts("envs")) {
			files = append(files, path.Join(path.Dir(settings.File), entry[strings.Index(entry, "=")+1:]))
		}
	}
	return files
}
