package rehearsal

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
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
	// ServerSide is No for an object that is created and patched, as Helm 3 does.
	ServerSide model.Certainty
	// Stage names the steps that are all tried before any of them is written, or is "".
	Stage string
	// IsRecord marks the Secret in which Helm keeps a release.
	IsRecord bool

	// unit is nil for what Git does not hold.
	unit     *model.Unit
	original model.Object
	standIns secret.StandIns
	// isAsWritten is false if it had to be altered for this server.
	isAsWritten bool
	// mayBeSkipped marks a CRD that the cluster may keep as it is.
	mayBeSkipped bool
	// isBorrowed marks a CRD that stands in for the cluster's, which may be of another version.
	isBorrowed bool
}

func (s step) id() manifest.ID { return s.Object.ID() }

func (s step) equals(other step) bool {
	return s.As == other.As && s.ServerSide == other.ServerSide && reflect.DeepEqual(s.Object, other.Object)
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
