package schema

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	names "k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the commonest mistakes in Kubernetes' own kinds that their definitions do not show.

// rule looks at a value of one type, whose fields have the right types.
type rule func(v *validation, value manifest.Object)

func ruleFor(definition string) rule {
	switch strings.TrimPrefix(definition, "io.k8s.api.") {
	case "core.v1.ConfigMap", "core.v1.Secret":
		return (*validation).data
	case "core.v1.Container":
		return (*validation).container
	case "core.v1.ContainerPort":
		return (*validation).containerPort
	case "core.v1.EnvVar":
		return (*validation).variable
	case "core.v1.Probe":
		return (*validation).probe
	case "core.v1.ResourceRequirements":
		return (*validation).resources
	case "core.v1.Pod":
		return func(v *validation, pod manifest.Object) { v.mounts(pod, nil, "spec") }
	case "core.v1.PersistentVolumeClaimSpec":
		return (*validation).claim
	case "core.v1.PodSpec":
		return func(v *validation, spec manifest.Object) { v.hasItems(spec, "containers") }
	case "rbac.v1.PolicyRule":
		return func(v *validation, rule manifest.Object) { v.hasItems(rule, "verbs") }
	case "core.v1.PodTemplateSpec":
		return (*validation).labels
	case "core.v1.ServiceSpec":
		return (*validation).service
	case "apps.v1.DeploymentSpec", "apps.v1.StatefulSetSpec", "apps.v1.DaemonSetSpec", "apps.v1.ReplicaSetSpec":
		return (*validation).workload
	case "batch.v1.JobSpec":
		return (*validation).job
	}
	return nil
}

func hasSubdomainName(id manifest.ID) bool {
	return slices.Contains([]string{"", "apps", "batch", "autoscaling", "storage.k8s.io"}, id.Group) && id.Kind != "Event" && id.Kind != "CSIDriver"
}

const nameRule = "must be lower-case letters, digits and dashes"

// identity looks at the metadata of a whole object.
func (v *validation) identity(object manifest.Object, hasSubdomainName bool) {
	name := object.Text("metadata", "name")
	isLabel := object.ID().Is("", "Service") || object.ID().Is("", manifest.Namespace)
	switch {
	case name == "":
	case isLabel && len(names.IsDNS1123Label(name)) > 0:
		v.add(invalid(v.field("metadata", "name"), nameRule+", at most 63"))
	case hasSubdomainName && len(names.IsDNS1123Subdomain(name)) > 0:
		v.add(invalid(v.field("metadata", "name"), nameRule+" or dots, at most 253"))
	}
	v.labels(object)
}

func (v *validation) labels(object manifest.Object) {
	const annotationLimit = 256 << 10
	for key, value := range object.Map("metadata", "labels") {
		if text, _ := value.(string); !isQualifiedName(key) || !isLabelValue(text) {
			v.add(invalid(v.field("metadata", "labels", key), "is not a valid label"))
		}
	}
	size := 0
	for key, value := range object.Map("metadata", "annotations") {
		size += len(key) + len(manifest.Scalar(value))
		if !isQualifiedName(strings.ToLower(key)) {
			v.add(invalid(v.field("metadata", "annotations", key), "is not a valid name"))
		}
	}
	if size > annotationLimit {
		v.add(invalid(v.field("metadata", "annotations"), "must hold at most 256 KiB"))
	}
}

// Nearly all labels are plain words, which need no regular expression.
func isPlainWord(text string) bool {
	const inner = "-._"
	isOther := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune(inner, r)
	}
	return text != "" && len(text) <= 63 && !strings.ContainsFunc(text, isOther) && strings.Trim(text, inner) == text
}

func isLabelValue(text string) bool {
	return isPlainWord(text) || len(names.IsValidLabelValue(text)) == 0
}

func isQualifiedName(key string) bool {
	for _, prefix := range []string{"app.kubernetes.io/", "helm.sh/", manifest.HelmGroup + "/", manifest.KustomizeGroup + "/", ""} {
		if name, hasPrefix := strings.CutPrefix(key, prefix); hasPrefix && isPlainWord(name) {
			return true
		}
	}
	return len(names.IsQualifiedName(key)) == 0
}

func (v *validation) data(object manifest.Object) {
	sizes := map[string]int{}
	for _, field := range []string{"binaryData", "data", "stringData"} {
		for key := range object.Map(field) {
			text := object.Text(field, key)
			sizes[key] = len(text)
			if field == "binaryData" || field == "data" && object.IsSecret() {
				decoded, _ := base64.StdEncoding.DecodeString(text) // its type was checked
				sizes[key] = len(decoded)
			}
			if len(names.IsConfigMapKey(key)) > 0 {
				v.add(invalid(v.field(field, key), "is not a valid key"))
			}
		}
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	if total > manifest.MaxDataSize {
		v.add(Violation{Field: v.field("data"), Problem: "must hold at most 1 MiB", Fix: "split it into several", Cause: Invalid})
	}
}

func (v *validation) container(container manifest.Object) {
	if container["name"] != nil && len(names.IsDNS1123Label(container.Text("name"))) > 0 {
		v.add(invalid(v.field("name"), nameRule+", at most 63"))
	}
	if container.Text("image") == "" {
		v.add(missing(v.field("image")))
	}
}

func (v *validation) containerPort(port manifest.Object) {
	if name := port.Text("name"); name != "" && len(names.IsValidPortName(name)) > 0 {
		v.add(invalid(v.field("name"), nameRule+", at most 15"))
	}
	v.portNumber(port, "containerPort")
}

func (v *validation) portNumber(parent manifest.Object, field ...string) {
	if number, err := strconv.Atoi(manifest.Scalar(parent.At(field...))); err == nil && len(names.IsValidPortNum(number)) > 0 {
		v.add(invalid(v.field(field...), "must be between 1 and 65535"))
	}
}

func (v *validation) variable(variable manifest.Object) {
	if variable.Text("value") != "" && variable["valueFrom"] != nil {
		v.add(Violation{Field: v.field("value"), Problem: "may not be set beside valueFrom", Fix: "remove one of the two", Cause: Invalid})
	}
}

func (v *validation) probe(probe manifest.Object) {
	handlers := lists.Filter([]string{"exec", "httpGet", "tcpSocket", "grpc"}, func(name string) bool { return probe[name] != nil })
	if len(handlers) != 1 {
		violation := invalid(v.field(), "must have exactly one of exec, httpGet, tcpSocket or grpc")
		if len(handlers) == 0 {
			violation.Cause = Missing
		}
		v.add(violation)
	}
}

func (v *validation) resources(resources manifest.Object) {
	for kind, written := range resources.Map("limits") {
		limit, limitErr := resource.ParseQuantity(manifest.Scalar(written))
		request, requestErr := resource.ParseQuantity(manifest.Scalar(resources.Get("requests", kind)))
		if limitErr == nil && requestErr == nil && request.Cmp(limit) > 0 {
			v.add(invalid(v.field("requests", kind), "is more than its limit"))
		}
	}
}

func (v *validation) hasItems(parent manifest.Object, list string) {
	if len(parent.List(list)) == 0 {
		v.add(missing(v.field(list)))
	}
}

func (v *validation) claim(spec manifest.Object) {
	v.hasItems(spec, "accessModes")
	if spec.Get("resources", "requests", "storage") == nil {
		v.add(missing(v.field("resources", "requests", "storage")))
	}
}

func (v *validation) service(spec manifest.Object) {
	isHeadless := spec.Text("clusterIP") == "None" || spec.At("clusterIPs", "0") == "None"
	if !isHeadless && spec.Text("type") != "ExternalName" {
		v.hasItems(spec, "ports")
	}
	ports := spec.Maps("ports")
	for i, port := range ports {
		v.portNumber(spec, "ports", strconv.Itoa(i), "port")
		if len(ports) > 1 && port.Text("name") == "" {
			v.add(Violation{Field: v.field("ports", strconv.Itoa(i), "name"), Problem: "is required of each of several ports", Fix: "add it", Cause: Missing})
		}
	}
}

func (v *validation) workload(spec manifest.Object) {
	if strings.HasPrefix(manifest.Scalar(spec["replicas"]), "-") {
		v.add(invalid(v.field("replicas"), "must be at least 0"))
	}
	labels := spec.Map("template", "metadata", "labels")
	for key, value := range spec.Map("selector", "matchLabels") {
		if own, isSet := labels[key]; !isSet || manifest.Scalar(own) != manifest.Scalar(value) {
			mismatch := invalid(v.field("selector", "matchLabels", key), "does not match the labels of the template")
			mismatch.restsOn = own
			v.add(mismatch)
		}
	}
	if policy := spec.Text("template", "spec", "restartPolicy"); policy == "Never" || policy == "OnFailure" {
		v.add(notAllowed(v.field("template", "spec", "restartPolicy"), []string{"Always"}))
	}
	v.mounts(spec, spec.Maps("volumeClaimTemplates"), "template", "spec")
}

func (v *validation) job(spec manifest.Object) {
	field := []string{"template", "spec", "restartPolicy"}
	switch spec.Text(field...) {
	case "":
		v.add(Violation{Field: v.field(field...), Problem: "is required in a Job", Fix: "set it to Never or OnFailure", Cause: Missing})
	case "Always":
		v.add(notAllowed(v.field(field...), []string{"Never", "OnFailure"}))
	}
	v.mounts(spec, nil, "template", "spec")
}

// mounts looks at the pod spec that lies at a path below parent.
func (v *validation) mounts(parent manifest.Object, claims []manifest.Object, path ...string) {
	pod := parent.Map(path...)
	var volumes []any
	for _, volume := range slices.Concat(pod.Maps("volumes"), claims) {
		volumes = append(volumes, volume.Text("name")+volume.Text("metadata", "name"))
	}
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range pod.Maps(list) {
			for j, mount := range container.Maps("volumeMounts") {
				if mount["name"] != nil && !slices.Contains(volumes, mount["name"]) {
					field := v.field(append(slices.Clip(path), list, strconv.Itoa(i), "volumeMounts", strconv.Itoa(j), "name")...)
					v.add(Violation{Field: field, Problem: "names no volume", Fix: "add the volume, or correct the name", Cause: Missing, MayBeInjected: parent.Kind() == "Pod", restsOn: volumes})
				}
			}
		}
	}
}
