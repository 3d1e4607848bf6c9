// Package resourceset expands flux-operator's ResourceSets, as its controller would.
package resourceset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Expand returns the objects of a ResourceSet. Providers are the input providers that it names.
func Expand(set manifest.Object, providers []manifest.Object) ([]manifest.Object, error) {
	spec, err := manifest.Spec[struct {
		CommonMetadata manifest.CommonMetadata `json:"commonMetadata"`
	}](set)
	if err != nil {
		return nil, err
	}
	inputs, err := inputSets(set, providers)
	if err != nil {
		return nil, err
	}
	steps := set.Maps("spec", "steps")
	hasOwn := set.List("spec", "resources") != nil || set.Text("spec", "resourcesTemplate") != ""
	if len(steps) > 0 && hasOwn {
		return nil, errors.New("it has both steps and resources, which the operator refuses; move the resources into a step")
	}
	if len(steps) == 0 {
		steps = []manifest.Object{set.Map("spec")}
	}
	engine := newEngine()
	var objects []manifest.Object
	firstStep := map[manifest.ID]int{}
	for number, step := range steps {
		rendered, err := renderStep(engine, step, inputs)
		if err != nil {
			return nil, err
		}
		for _, object := range rendered {
			id := object.ID()
			first, seen := firstStep[id]
			switch {
			case !object.HasIdentity():
				return nil, fmt.Errorf("a template gives an object with no apiVersion, kind or name (%s)", id)
			case object.Text("metadata", "annotations", manifest.OperatorGroup+"/reconcile") == "disabled":
			case seen && first != number:
				return nil, fmt.Errorf("%s is in more than one step", id)
			case !seen:
				firstStep[id] = number
				objects = append(objects, spec.CommonMetadata.Apply(object).OwnedBy("resourceset."+manifest.OperatorGroup, set.ID()))
			}
		}
	}
	return objects, nil
}

func renderStep(engine *engine, step manifest.Object, inputs []map[string]any) ([]manifest.Object, error) {
	var objects []manifest.Object
	render := func(name, text string) error {
		outputs, err := engine.render(name, text, inputs)
		for _, output := range outputs {
			decoded, err := manifest.Decode(output)
			if err != nil {
				return fmt.Errorf("the output of %s: %s", name, err.Error())
			}
			isNameless := func(object manifest.Object) bool { return name == "resourcesTemplate" && object.ID().Name == "" }
			objects = append(objects, slices.DeleteFunc(decoded, isNameless)...)
		}
		return err
	}
	for i, resource := range step.Maps("resources") {
		if err := render(fmt.Sprintf("resources[%d]", i), string(manifest.Encode(resource))); err != nil {
			return nil, err
		}
	}
	err := render("resourcesTemplate", step.Text("resourcesTemplate"))
	return objects, err
}
