package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

type lines []byte

func (l *lines) add(format string, args ...any) {
	*l = fmt.Appendln(*l, manifest.Printable(fmt.Sprintf(format, args...)))
}

// TraceFile lists the units and objects that a file feeds, or says why nothing reads it.
func TraceFile(clusters []*render.Cluster, file string) []byte {
	var out lines
	for _, c := range clusters {
		fed := map[manifest.ID]bool{}
		for _, u := range c.Units() {
			if !slices.Contains(u.Files, file) {
				continue
			}
			if u.Is(render.FluxV1) && !slices.Contains(u.Origins, file) { // a command can read anything
				out.add("%s: may be read by %s%s", c.Dir, u.ID, stateOf(u))
				continue
			}
			out.add("%s: read by %s%s", c.Dir, u.ID, stateOf(u))
			for _, id := range objectsFedBy(u, file) {
				fed[id] = true
				out.add("  %s", id)
			}
		}
		for _, u := range c.Units() {
			if via := slices.IndexFunc(referencesOf(u), func(id manifest.ID) bool { return fed[id] && id != c.Self() }); via >= 0 && !slices.Contains(u.Files, file) {
				out.add("%s: feeds %s%s, through %s", c.Dir, u.ID, stateOf(u), referencesOf(u)[via])
				for _, object := range u.Objects {
					out.add("  %s", object.ID())
				}
			}
		}
	}
	if len(out) == 0 {
		out.add("nothing reads %s: %s", file, whyUnread(clusters, file))
	}
	return out
}

// referencesOf lists the unit's own manifest and the objects that it takes anything from.
func referencesOf(u *render.Unit) []manifest.ID {
	var ids []manifest.ID
	for id, found := range u.References() {
		if found {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, manifest.ID.Compare)
	return append([]manifest.ID{u.ID}, ids...)
}

func stateOf(u *render.Unit) string {
	if u.Unrendered() {
		return " (" + u.State.String() + ")"
	}
	return ""
}

// objectsFedBy is the objects that a file defines or patches. Any other input may shape them all.
func objectsFedBy(u *render.Unit, file string) []manifest.ID {
	var own, all []manifest.ID
	for i, object := range u.Objects {
		if all = append(all, object.ID()); u.Origin(i) == file && !manifest.IsKustomizationFile(file) || slices.Contains(filesShaping(u, object), file) {
			own = append(own, object.ID())
		}
	}
	if own == nil {
		return all
	}
	return own
}

// filesShaping lists the patch files that name an object, and the files that its generator reads.
func filesShaping(u *render.Unit, object manifest.Object) []string {
	if u.Job == nil {
		return nil
	}
	var files []string
	id, survey := object.ID(), u.Survey()
	generators := map[string]string{manifest.ConfigMap: "configMapGenerator", manifest.Secret: "secretGenerator"}
	for _, document := range survey.Documents {
		fields, _ := document.Content.(map[string]any)
		content := manifest.Object(fields)
		kind, name := content.Kind(), content.ID().Name
		if target := manifest.Object(document.Target); target != nil {
			kind, name = target.Text("kind"), target.Text("name")
		}
		if document.Role == discover.RolePatch && document.File != "" && !manifest.IsKustomizationFile(document.File) &&
			(kind == "" || kind == id.Kind) && strings.Contains(id.Name, name) {
			files = append(files, survey.Tree.Display(document.File))
		}
		for _, generator := range content.Maps(generators[id.Kind]) {
			for _, entry := range slices.Concat(generator.List("files"), generator.List("envs")) {
				if written := manifest.Scalar(entry); strings.Contains(id.Name, generator.Text("name")) {
					files = append(files, survey.Tree.Display(path.Join(path.Dir(document.File), written[strings.Index(written, "=")+1:])))
				}
			}
		}
	}
	return slices.Compact(files)
}

func whyUnread(clusters []*render.Cluster, file string) string {
	tree, unrendered := clusters[0].Side.Tree, 0
	for _, c := range clusters {
		if why := tree.WhyLeftOut(file); why != "" {
			return why
		} else if c.Root.Job != nil && c.Root.Survey().Tree.WhyLeftOut(file) != "" {
			return c.Root.Survey().Tree.WhyLeftOut(file)
		}
		for _, u := range c.Units() {
			if u.Unrendered() && !u.Is(manifest.HelmRelease) {
				unrendered++
			}
		}
	}
	why, nearest := "no Kustomization's path leads to it", ""
	for name := range render.FilesRead(clusters) {
		if dir := path.Dir(name); manifest.IsKustomizationFile(name) && manifest.Within(file, dir) && len(dir) > len(nearest) {
			why, nearest = name+" does not list it", dir
		}
	}
	if unrendered > 0 {
		why += fmt.Sprintf(", though %s did not render", manifest.Count(unrendered, "Kustomization"))
	}
	return why
}

// TraceObject gives the owner chain and the files of each object of this kind and name. It returns nil if there is none.
func TraceObject(clusters []*render.Cluster, wanted manifest.ID) []byte {
	var out lines
	for _, c := range clusters {
		for _, u := range c.Units() {
			for i, object := range u.Objects {
				id := object.ID()
				if !strings.EqualFold(id.Kind, wanted.Kind) || id.Name != wanted.Name || wanted.Namespace != "" && id.Namespace != wanted.Namespace {
					continue
				}
				out.add("%s in %s", id, c.Dir)
				if u.Templates != nil && u.Origins[i] == "" {
					out.add("  from        %s of chart %s %s", u.Templates[i], u.Chart.Name, u.Chart.Version)
				} else if origin := u.Origin(i); origin != "" {
					out.add("  from        %s", origin)
				}
				for _, file := range filesShaping(u, object) {
					out.add("  and         %s", file)
				}
				for owner := u; owner != nil; owner = owner.Parent {
					out.add("  applied by  %s", strings.TrimSuffix(fmt.Sprintf("%s (%s)", owner.ID, owner.File()), " ()"))
				}
			}
		}
	}
	return out
}
