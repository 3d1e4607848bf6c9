package rehearsal

import (
	"net/http"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
)

// podOf returns a pod such as a workload would make, or nil. What it refers to outside Git is left out.
func podOf(workload manifest.Object) manifest.Object {
	spec := workload.Map("spec")
	switch id := workload.ID(); id.Group + "/" + id.Kind {
	case "batch/CronJob":
		spec = spec.Map("jobTemplate", "spec")
	case "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "batch/Job", "/ReplicationController":
	default:
		return nil
	}
	if manifest.Scalar(spec["replicas"]) == "0" {
		return nil
	}
	volumes := slices.Clone(spec.List("template", "spec", "volumes"))
	for _, claim := range spec.Maps("volumeClaimTemplates") {
		name := claim.Text("metadata", "name")
		volumes = slices.DeleteFunc(volumes, func(volume any) bool { return manifest.Object{"v": volume}.Text("v", "name") == name })
		volumes = append(volumes, map[string]any{"name": name, "persistentVolumeClaim": map[string]any{"claimName": name}})
	}
	pod := spec.Map("template").With("v1", "apiVersion").With("Pod", "kind").With(volumes, "spec", "volumes")
	pod = pod.With(nil, "spec", "priorityClassName").With(nil, "spec", "priority").With(nil, "spec", "runtimeClassName")
	return pod.With(workload.ID().Name, "metadata", "name").With(workload.ID().Namespace, "metadata", "namespace")
}

// tryPods stands in for a workload's controller, since admission looks at pods only when they are made.
func (st *stage) tryPods(s step, r *reply) error {
	pod := podOf(s.Object)
	exists := r.isAccepted() || r.Lenient
	if pod == nil || !exists {
		return nil
	}
	pods := apiserver.Resource{APIVersion: "v1", Plural: "pods", Namespaced: true}
	answer, err := st.patiently(apiserver.Request{Method: http.MethodPost, Path: pods.Collection(s.id().Namespace), Body: pod, DryRun: true})
	if answer.Code == http.StatusForbidden || strings.Contains(answer.Message(), policyMark) {
		*r = replyOf(answer)
		r.Pods = true
	}
	return err
}
