package brokenreference

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file knows the ConfigMaps and Secrets that a Kyverno policy copies into namespaces.

func clusterPolicies(c check.Cluster) []manifest.Object {
	var policies []manifest.Object
	for _, u := range c.Units {
		for _, object := range u.Objects {
			if object.ID().Is(manifest.KyvernoGroup, manifest.ClusterPolicy) {
				policies = append(policies, object.Object)
			}
		}
	}
	return policies
}

// isCloned also holds for a Secret whose original is not in Git, as is usual.
func isCloned(c check.Cluster, policies []manifest.Object, target inventory.Name) bool {
	find := func(id manifest.ID) manifest.Object {
		if supplier := c.SupplierOf(id); supplier != nil {
			return supplier.Object(id).Object
		}
		return nil
	}
	for _, policy := range policies {
		namespace := manifest.StoredNamespace(target.Namespace, find(manifest.ID{Kind: manifest.Namespace, Name: target.Namespace}))
		for from, selector := range policy.CloneSources(manifest.ID{Kind: target.Kind, Namespace: target.Namespace, Name: target.Name}, namespace) {
			original := find(from)
			if original == nil && target.Kind == manifest.Secret || original != nil && selector.Matches(original.Map("metadata", "labels")) {
				return true
			}
		}
	}
	return false
}
