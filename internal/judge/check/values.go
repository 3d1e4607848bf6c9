package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// This file finds the line of a release's value: in its own manifest, or in a values file.

// PlaceOfValue finds the value of a release that has this text, since that is what its user can change.
func (c Cluster) PlaceOfValue(u *model.Unit, text string, otherwise Place) Place {
	return c.PlaceOfSetting(u, "", text, otherwise)
}

// PlaceOfSetting is PlaceOfValue for a text as common as true, which counts only under this key.
func (c Cluster) PlaceOfSetting(u *model.Unit, key, text string, otherwise Place) Place {
	var field []string
	manifest.MapLeaves(map[string]any(u.Chart.Values), func(path []string, leaf any) any {
		_, isText := leaf.(string)
		hasKey := key == "" || isText || path[len(path)-1] == key
		if isFirst := field == nil || slices.Compare(path, field) < 0; isFirst && hasKey && manifest.Scalar(leaf) == text {
			field = slices.Clone(path)
		}
		return leaf
	})
	if field == nil {
		return otherwise
	}
	return c.PlaceOfValues(u, field...)
}

// PlaceOfValues finds a path of a release's values where it is set last.
func (c Cluster) PlaceOfValues(u *model.Unit, path ...string) Place {
	inline := append([]string{"spec", "values"}, path...)
	if u.Manifest.At(inline...) != nil || u.Manifest.Get("spec", "valuesFrom") == nil {
		return c.PlaceOfUnit(u, inline...)
	}
	for _, from := range slices.Backward(u.Manifest.Maps("spec", "valuesFrom")) {
		id := manifest.ID{Kind: from.Kind(), Namespace: u.ID.Namespace, Name: from.Text("name")}
		if supplier := c.SupplierOf(id); supplier != nil && from["targetPath"] == nil {
			if at, found := c.placeInData(supplier, *supplier.Object(id), cmp.Or(from.Text("valuesKey"), "values.yaml"), path); found {
				return at
			}
		}
	}
	return c.PlaceOfUnit(u, "spec", "valuesFrom")
}

func (c Cluster) placeInData(supplier *model.Unit, object model.Object, key string, path []string) (Place, bool) {
	text := object.Data()[key]
	line, isThere := manifest.Locate([]byte(text)).Line(manifest.ID{}, path...)
	if !isThere {
		return Place{}, false
	}
	for _, field := range []string{"data", "stringData"} {
		if start, isWritten := c.Positions(object.Origin.File).Line(object.Origin.Written, field, key); isWritten {
			lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(c.Text(object.Origin.File)), "\n")
			if start <= len(lines) && strings.Contains(lines[start-1], "|") { // a block keeps its lines
				start += line
			}
			return Place{object.Origin.File, start}, true
		}
	}
	// A generator has read it from a file. Variables may have changed its text, but not its lines.
	var likely Place
	for _, file := range lists.Filter(supplier.Files, paths.IsYAMLFile) {
		if own, isSet := c.Positions(file).Line(manifest.ID{}, path...); isSet && c.Text(file) == text {
			return Place{file, own}, true
		} else if isSet && own == line {
			likely = Place{file, own}
		}
	}
	return cmp.Or(likely, c.PlaceOf(supplier, object)), true
}
