// Package resourceset expands flux-operator's ResourceSets, as its controller would.
package resourceset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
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
	if skip, ok := errors.AsType[model.Skip](err); ok {
		return nil, cmp.Or[error](faultForEveryInput(set, providers), skip)
	} else if err != nil {
		return nil, err
	}
	steps, err := stepsOf(set.Map("spec"))
	if err != nil {
		return nil, err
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

// stepsOf gives a set without steps one.
func stepsOf(spec manifest.Object) ([]manifest.Object, error) {
	hasResources := func(step manifest.Object) bool {
		return step.List("resources") != nil || step.Text("resourcesTemplate") != ""
	}
	steps := spec.Maps("steps")
	if len(steps) == 0 {
		return []manifest.Object{spec}, nil
	}
	if hasResources(spec) {
		return nil, errors.New("it has both steps and resources, which the operator refuses; move the resources into a step")
	}
	named := map[string]bool{}
	for _, step := range steps {
		name := step.Text("name")
		if !hasResources(step) {
			return nil, fmt.Errorf("the step %q has neither resources nor a resourcesTemplate", name)
		}
		if named[name] {
			return nil, fmt.Errorf("two steps are named %q", name)
		}
		named[name] = true
	}
	return steps, nil
}

func renderStep(engine *engine, step manifest.Object, inputs []map[string]any) ([]manifest.Object, error) {
	var objects []manifest.Object
	for i, resource := range step.Maps("resources") {
		// A template sees the quotes and the folds of this very encoder.
		text, err := toYAML(resource)
		if err != nil {
			return nil, err
		}
		rendered, err := renderObjects(engine, fmt.Sprintf("resources[%d]", i), text, inputs)
		if err != nil {
			return nil, err
		}
		objects = append(objects, rendered...)
	}
	rendered, err := renderObjects(engine, "resourcesTemplate", step.Text("resourcesTemplate"), inputs)
	return append(objects, slices.DeleteFunc(rendered, isDropped)...), err
}

func isDropped(object manifest.Object) bool {
	id := object.ID()
	return id.Name == "" || id.Is("kustomize.config.k8s.io", manifest.Kustomization)
}

func renderObjects(engine *engine, name, text string, inputs []map[string]any) ([]manifest.Object, error) {
	outputs, err := engine.render(name, text, inputs)
	var objects []manifest.Object
	for _, output := range outputs {
		decoded, err := manifest.Decode(output)
		if err != nil {
			return nil, badOutput{fmt.Errorf("the output of %s: %s", name, err.Error())}
		}
		objects = append(objects, decoded...)
	}
	return objects, err
}
