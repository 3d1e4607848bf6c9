package report

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// Filter chooses the objects that build prints.
type Filter struct {
	Selection render.Selection
	SkipKinds []string
	// RevealSecrets prints the Secrets inside other objects. WipeSecrets replaces the values of Secrets with stand-ins.
	RevealSecrets, WipeSecrets bool
	// ShowOnly, if set, keeps only a chart's objects from the templates for which it holds.
	ShowOnly func(template string) bool
}

// Objects prints what the clusters would apply, as a YAML stream or a JSON List. It also counts the kinds that it leaves out.
func Objects(clusters []*render.Cluster, filter Filter, asJSON bool) (out []byte, leftOut map[string]int, err error) {
	leftOut = map[string]int{}
	items := []manifest.Object{}
	for _, c := range clusters {
		heading := ""
		if len(clusters) > 1 {
			heading = "# Cluster: " + manifest.Printable(c.Dir) + "\n"
		}
		for _, u := range c.Units() {
			for i, object := range u.Objects {
				kind := object.Kind()
				switch {
				case !filter.Selection.Has(u) || filter.ShowOnly != nil && u.Templates != nil && !filter.ShowOnly(u.Templates[i]):
				case slices.ContainsFunc(filter.SkipKinds, func(skipped string) bool { return strings.EqualFold(skipped, kind) }):
					leftOut[kind]++
				case asJSON:
					items = append(items, filter.shown(object))
				default:
					out = append(append(out, "---\n"+heading...), manifest.Encode(filter.shown(object))...)
				}
			}
		}
	}
	if asJSON {
		out, err = JSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	}
	return out, leftOut, err
}

func (f Filter) shown(object manifest.Object) manifest.Object {
	switch object = object.WithStandIns(); {
	case f.RevealSecrets:
		return object
	case !f.WipeSecrets || !object.IsSecret():
		return diff.Conceal(object)
	}
	wiped := map[string]any{}
	for key := range object.Data() {
		wiped[key] = manifest.StandIn(key)
	}
	return diff.Conceal(object).With(nil, "data").With(wiped, "stringData")
}
