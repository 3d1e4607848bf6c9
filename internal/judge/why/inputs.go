package why

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// Variable is one of a Kustomization's. File is "" if it comes from no file of this repository.
type Variable struct {
	Name, Value, File string
	Line              int
}

// Variables lists them in order. The last source of a name wins, and an inline one is the last.
func Variables(cluster *model.Snapshot, u *model.Unit) []Variable {
	var variables []Variable
	for _, name := range manifest.SortedKeys(u.Variables) {
		v := Variable{Name: name, Value: u.Variables[name]}
		if name == model.AlwaysSubstitute {
			continue
		}
		for _, from := range u.Manifest.Maps("spec", "postBuild", "substituteFrom") {
			id := manifest.ID{Kind: from.Kind(), Namespace: u.ID.Namespace, Name: from.Text("name")}
			supplier := cluster.SupplierOf(id)
			if supplier == nil {
				continue
			}
			object := supplier.Object(id)
			if _, has := object.Data()[name]; has {
				field := map[bool]string{true: "stringData", false: "data"}[object.Get("stringData", name) != nil]
				v.Value = supplier.Hide(u.Variables[name])
				v.File, v.Line = cluster.Place(object.Origin, field, name)
			}
			if _, has := object.Data()[name]; has && object.IsSecret() && !u.StandIns.In(v.Value) {
				v.Value = secret.Hidden
			}
		}
		if u.Manifest.Get("spec", "postBuild", "substitute", name) != nil {
			v = Variable{Name: name, Value: u.Hide(u.Variables[name])}
			if owner := cluster.SupplierOf(u.ID); owner != nil {
				v.File, v.Line = cluster.Place(owner.Object(u.ID).Origin, "spec", "postBuild", "substitute", name)
			}
		}
		variables = append(variables, v)
	}
	return variables
}

// Values are those that a release hands to Helm, without what came from Secrets.
func Values(u *model.Unit) manifest.Object {
	inline := u.Manifest.Map("spec", "values")
	return redact.Secrets(u.Chart.Values.MapLeaves(func(path []string, leaf any) any {
		text := manifest.Scalar(leaf)
		isInTheOpen := !secret.IsTelling(text) && reflect.DeepEqual(inline.At(path...), leaf)
		switch {
		case slices.Contains(u.Secrets, text) && !isInTheOpen:
			return secret.Hidden
		case u.Hide(text) != text:
			return u.Hide(text)
		}
		return leaf
	}))
}
