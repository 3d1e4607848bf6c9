package report

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// ObjectOptions choose the objects that build prints, and how.
type ObjectOptions struct {
	Selection model.Selection
	Filter    model.Filter
	JSON      bool
	// RevealSecrets prints the Secrets inside other objects. WipeSecrets replaces the values of Secrets with stand-ins.
	RevealSecrets, WipeSecrets bool
}

// Objects prints what the clusters would apply, as a YAML stream or a JSON List. It also counts the kinds that it leaves out.
func Objects(clusters []*model.Snapshot, options ObjectOptions) (out []byte, leftOut map[string]int, err error) {
	leftOut = map[string]int{}
	items := []manifest.Object{}
	for _, c := range clusters {
		heading := ""
		if len(clusters) > 1 {
			heading = "# Cluster: " + manifest.Printable(c.Dir) + "\n"
		}
		for _, object := range options.printed(c, leftOut) {
			if options.JSON {
				items = append(items, options.shown(object))
			} else {
				out = append(append(out, "---\n"+heading...), manifest.Encode(options.shown(object))...)
			}
		}
	}
	if options.JSON {
		out, err = JSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	}
	return out, leftOut, err
}

// printed yields the objects that the options keep, and counts the others by kind.
func (o ObjectOptions) printed(c *model.Snapshot, leftOut map[string]int) iter.Seq2[*model.Unit, manifest.Object] {
	return func(yield func(*model.Unit, manifest.Object) bool) {
		for _, u := range c.Select(o.Selection.Has) {
			for _, object := range u.Objects {
				switch {
				case o.Filter.SkipsTemplate(u, object.Origin):
				case o.Filter.SkipsKind(object.Kind()):
					leftOut[object.Kind()]++
				case !yield(u, object.Object):
					return
				}
			}
		}
	}
}

func (o ObjectOptions) shown(object manifest.Object) manifest.Object {
	object = secret.WithStandIns(object)
	switch {
	case o.RevealSecrets:
		return object
	case !o.WipeSecrets || !object.IsSecret():
		return redact.Secrets(object)
	}
	wiped := map[string]any{}
	for key := range object.Data() {
		wiped[key] = secret.StandIn(key)
	}
	return redact.Secrets(object).With(nil, "data").With(wiped, "stringData")
}

// ObjectFiles gives each object that Objects prints a file, by cluster and unit. No name can lead out of their directory.
func ObjectFiles(clusters []*model.Snapshot, options ObjectOptions) map[string][]byte {
	unsafe := regexp.MustCompile(`[^\w.-]|^\.`)
	nameOf := func(parts ...string) string {
		const longest = 200
		whole := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "_")
		name := unsafe.ReplaceAllString(whole, "_")
		if name != whole || len(name) > longest || name == "" {
			name = name[:min(len(name), longest)] + "-" + cache.Fingerprint(whole)[:8]
		}
		return name
	}
	files := map[string][]byte{}
	for _, c := range clusters {
		dir := "root"
		if c.Dir != "." {
			dir = nameOf(strings.Split(c.Dir, "/")...)
		}
		for u, object := range options.printed(c, map[string]int{}) {
			id := object.ID()
			name := path.Join(dir, nameOf(u.ID.Kind, u.ID.Namespace, u.ID.Name), nameOf(id.Kind, id.Group, id.Namespace, id.Name)+".yaml")
			files[name] = append(append(files[name], "---\n"...), manifest.Encode(options.shown(object))...)
		}
	}
	return files
}
