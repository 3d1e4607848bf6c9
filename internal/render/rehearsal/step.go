package rehearsal

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// step is one object as it is sent. Its exported fields are all that decides the reply.
type step struct {
	Object manifest.Object
	// As is the service account that applies it, or "" for Flux itself.
	As string
	// DryRun is true for an object that must not, or need not, come to exist.
	DryRun bool
	// OnlyCreate leaves an object as it is if it exists.
	OnlyCreate bool
	// ByHelm is true if a client that is less strict than a server-side apply may send it.
	ByHelm bool

	// unit is nil for what Git does not hold.
	unit     *model.Unit
	original model.Object
	standIns secret.StandIns
}

func (s step) id() manifest.ID { return s.Object.ID() }

func (s step) equals(other step) bool {
	return s.As == other.As && reflect.DeepEqual(s.Object, other.Object)
}

// phase orders the steps so that what bears on an object comes before it.
type phase int

const (
	policies phase = iota
	definitions
	rights
	classes
	// contested objects are applied one at a time, since the order decides which is refused.
	contested
	rest
)

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
)

func (s step) phase() phase {
	id := s.id()
	switch {
	case s.DryRun:
		return rest
	case id.Group == admissionGroup:
		return policies
	case s.Object.IsCRD() || id.Is("", manifest.Namespace):
		return definitions
	case id.Group == rbacGroup:
		return rights
	case slices.Contains([]string{"StorageClass", "PriorityClass", "RuntimeClass", "IngressClass", "LimitRange"}, id.Kind):
		return classes
	case id.Is("", "Service") && claimsAddress(s.Object):
		return contested
	}
	return rest
}

func claimsAddress(service manifest.Object) bool {
	spec := service.Map("spec")
	hasAddress := spec.Text("clusterIP") != "" && spec.Text("clusterIP") != "None"
	return hasAddress || slices.ContainsFunc(spec.Maps("ports"), func(port manifest.Object) bool { return port["nodePort"] != nil })
}

// stepsOf lists what a cluster's units apply to one destination, each unit after those that it waits for.
func stepsOf(cluster *model.Snapshot, destination string, addresses addressBook) []step {
	var steps []step
	for _, u := range inOrder(cluster) {
		if u.Destination() != destination {
			continue
		}
		for _, made := range u.Objects {
			marked := func(key, value string) bool {
				return u.Is(manifest.Kustomization) && made.Marked(manifest.KustomizeGroup+"/"+key, value)
			}
			if made.ID().Name == "" || marked("reconcile", "disabled") || marked("ssa", "Ignore") {
				continue
			}
			object, encrypted := secret.Readable(made.Object)
			steps = append(steps, step{
				Object: addresses.localise(disarm(object.With(nil, "status"))), As: accountOf(cluster, u),
				DryRun: isOnlyTried(u, object), OnlyCreate: marked("ssa", "IfNotPresent"), ByHelm: u.IsRelease(),
				unit: u, original: made, standIns: u.StandIns.With(encrypted...),
			})
		}
	}
	return steps
}

// isOnlyTried covers a hook, which Helm makes afresh each time, and what would make the server call out.
func isOnlyTried(u *model.Unit, object manifest.Object) bool {
	isHook := u.IsRelease() && object.IsHook() && !object.IsCRD()
	return isHook || callsOut(object.ID())
}

func callsOut(id manifest.ID) bool {
	isWebhook := id.Group == admissionGroup && strings.HasSuffix(id.Kind, "WebhookConfiguration")
	return isWebhook || id.Is("apiregistration.k8s.io", "APIService")
}

func hasConversionWebhook(object manifest.Object) bool {
	return object.IsCRD() && object.Map("spec", "conversion") != nil && object.Text("spec", "conversion", "strategy") != "None"
}

func disarm(object manifest.Object) manifest.Object {
	if hasConversionWebhook(object) {
		return object.With(nil, "spec", "conversion")
	}
	return object
}

func accountOf(cluster *model.Snapshot, u *model.Unit) string {
	name := u.Manifest.Text("spec", "serviceAccountName")
	if name == "" && !u.Implicit && !u.Is(manifest.ResourceSet) {
		name = cluster.Flux.DefaultAccount()
	}
	isController := u.ID.Namespace == cluster.Root.ID.Namespace && slices.Contains([]string{"kustomize-controller", "helm-controller", "flux-operator"}, name)
	if name == "" || isController || u.StandIns.In(name) {
		return ""
	}
	return "system:serviceaccount:" + u.ID.Namespace + ":" + name
}

func inOrder(cluster *model.Snapshot) []*model.Unit {
	var ordered []*model.Unit
	seen := map[*model.Unit]bool{nil: true}
	var visit func(u *model.Unit)
	visit = func(u *model.Unit) {
		if seen[u] {
			return
		}
		seen[u] = true
		visit(u.Parent)
		for _, id := range u.Manifest.DependsOn() {
			visit(cluster.Unit(id))
		}
		ordered = append(ordered, u)
	}
	for _, u := range cluster.Units {
		visit(u)
	}
	return ordered
}

func destinations(cluster *model.Snapshot) []string {
	var all []string
	for _, u := range cluster.Units {
		all = append(all, u.Destination())
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// addressBook moves the addresses of Services into this server's ranges. Equal ones stay equal.
type addressBook map[netip.Addr]netip.Addr

func (book addressBook) localise(object manifest.Object) manifest.Object {
	if !object.ID().Is("", "Service") {
		return object
	}
	return object.MapLeaves(func(path []string, leaf any) any {
		address, err := netip.ParseAddr(manifest.Scalar(leaf))
		if err != nil || len(path) < 2 || !strings.HasPrefix(path[1], "clusterIP") {
			return leaf
		}
		if _, known := book[address]; !known {
			// The server hands out the start of a range last.
			local := netip.MustParsePrefix(map[bool]string{true: apiserver.ServiceRange4, false: apiserver.ServiceRange6}[address.Is4()]).Addr()
			for range 2 + len(book) {
				local = local.Next()
			}
			book[address] = local
		}
		return book[address].String()
	})
}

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
