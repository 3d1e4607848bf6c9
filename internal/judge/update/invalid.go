package update

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the commonest mistakes that make an object invalid whatever came before it.

// Invalid finds a mistake that an update brings. A value that holds a stand-in is never one.
func (c Surroundings) Invalid(before, after manifest.Object, standIns []string) Refusal {
	validate := c.Schemas.Validator([]manifest.Object{c.definitionOf(after)}, nil)
	mistakes := func(object manifest.Object) []string {
		found := builtInMistakes(object)
		violations, _ := validate(object)
		for _, violation := range violations {
			value := manifest.Scalar(object.At(violation.Field...))
			isGuess := slices.ContainsFunc(standIns, func(standIn string) bool { return strings.Contains(value, standIn) })
			if violation.Invalid && !isGuess {
				found = append(found, strings.Join(violation.Field, ".")+" "+violation.Problem)
			}
		}
		return found
	}
	old := mistakes(before)
	for _, mistake := range mistakes(after) {
		if !slices.Contains(old, mistake) {
			return Refusal{Reason: mistake}
		}
	}
	return Refusal{}
}

func builtInMistakes(object manifest.Object) []string {
	found := metadataMistakes(object.Map("metadata"), "metadata")
	spec := object.Map("spec")
	switch id := object.ID(); id.Group + "/" + id.Kind {
	case "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet":
		found = slices.Concat(found, workloadMistakes(spec), podMistakes(spec.Map("template", "spec")), mountMistakes(spec))
	case "batch/CronJob":
		found = append(found, podMistakes(spec.Map("jobTemplate", "spec", "template", "spec"))...)
	case "/Service":
		found = append(found, serviceMistakes(spec)...)
	case "/ConfigMap", "/Secret":
		for _, key := range manifest.SortedKeys(object.Map("data")) {
			if len(validation.IsConfigMapKey(key)) > 0 {
				found = append(found, "a key of data is not valid")
			}
		}
	}
	return found
}

func metadataMistakes(metadata manifest.Object, at string) []string {
	var found []string
	for _, key := range manifest.SortedKeys(metadata.Map("labels")) {
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(metadata.Text("labels", key))) > 0 {
			found = append(found, at+".labels."+key+" is not a valid label")
		}
	}
	for _, key := range manifest.SortedKeys(metadata.Map("annotations")) {
		if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			found = append(found, at+".annotations."+key+" is not a valid name")
		}
	}
	return found
}

func workloadMistakes(spec manifest.Object) []string {
	found := metadataMistakes(spec.Map("template", "metadata"), "spec.template.metadata")
	if strings.HasPrefix(manifest.Scalar(spec["replicas"]), "-") {
		found = append(found, "spec.replicas is negative")
	}
	for key, value := range spec.Map("selector", "matchLabels") {
		if !reflect.DeepEqual(spec.Get("template", "metadata", "labels", key), value) {
			return append(found, "spec.selector does not match the labels of the template")
		}
	}
	if policy := spec.Text("template", "spec", "restartPolicy"); policy == "Never" || policy == "OnFailure" {
		found = append(found, "the template's restartPolicy must be Always")
	}
	return found
}

func podMistakes(spec manifest.Object) []string {
	var found []string
	for _, container := range slices.Concat(spec.Maps("initContainers"), spec.Maps("containers")) {
		name := container.Text("name")
		if len(validation.IsDNS1123Label(name)) > 0 {
			found = append(found, "the container name "+name+" is not valid")
		}
		if container.Text("image") == "" {
			found = append(found, "the container "+name+" has no image")
		}
		for _, port := range container.Maps("ports") {
			hasBadName := port.Text("name") != "" && len(validation.IsValidPortName(port.Text("name"))) > 0
			if hasBadName || isNoPort(port["containerPort"]) {
				found = append(found, "the container "+name+" has a port whose name or number is not valid")
			}
		}
		for _, kind := range manifest.SortedKeys(container.Map("resources", "limits")) {
			limit, limitErr := resource.ParseQuantity(manifest.Scalar(container.Get("resources", "limits", kind)))
			request, requestErr := resource.ParseQuantity(manifest.Scalar(container.Get("resources", "requests", kind)))
			if limitErr == nil && requestErr == nil && request.Cmp(limit) > 0 {
				found = append(found, "the container "+name+" requests more "+kind+" than its limit")
			}
		}
	}
	return found
}

func mountMistakes(spec manifest.Object) []string {
	var volumes, found []string
	pod := spec.Map("template", "spec")
	for _, volume := range slices.Concat(pod.Maps("volumes"), spec.Maps("volumeClaimTemplates")) {
		volumes = append(volumes, volume.Text("name"), volume.Text("metadata", "name"))
	}
	for _, container := range slices.Concat(pod.Maps("initContainers"), pod.Maps("containers")) {
		for _, mount := range container.Maps("volumeMounts") {
			if !slices.Contains(volumes, mount.Text("name")) {
				found = append(found, "the mount "+mount.Text("name")+" has no volume")
			}
		}
	}
	return found
}

func serviceMistakes(spec manifest.Object) []string {
	ports := spec.Maps("ports")
	for _, port := range ports {
		switch {
		case isNoPort(port["port"]):
			return []string{"spec.ports has a number that is no port"}
		case len(ports) > 1 && port.Text("name") == "":
			return []string{"each of several spec.ports needs a name"}
		}
	}
	return nil
}

func isNoPort(value any) bool {
	number, err := strconv.Atoi(manifest.Scalar(value))
	return err == nil && len(validation.IsValidPortNum(number)) > 0
}
