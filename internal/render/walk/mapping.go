package walk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/bucket"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file is about the sources that the user supplies from a directory.

// mapping returns the mapping for a source, or nil. One that gives the namespace wins.
func (s *Side) mapping(id manifest.ID) *Mapping {
	for _, name := range []string{id.Path(), id.Name} {
		for i, mapping := range s.Mappings {
			if mapping.Name == name {
				return &s.Mappings[i]
			}
		}
	}
	return nil
}

// allows reports whether Kustomizations may use a source.
func (s *Side) allows(id manifest.ID) bool {
	return s.mapping(id) != nil || !slices.ContainsFunc(s.Mappings, func(mapping Mapping) bool { return mapping.Exclusive })
}

// recordMapped notes what a mapped directory stands for, so that a change of that does not pass for none.
// A chart repository stands for one version of a chart.
func (a asker) recordMapped(mapping *Mapping, id manifest.ID, object manifest.Object, chart string) {
	spec, _ := manifest.Spec[manifest.SourceSpec](object) // the caller reports a broken one
	where, _ := manifest.Spec[bucket.Spec](object)
	address := cmp.Or(source.CanonicalURL(spec.URL), spec.URL)
	switch {
	case id == a.self: // the cluster itself answers for that
		return
	case chart != "":
		address = strings.TrimSpace(address + " " + chart)
	case object == nil || id.Kind == manifest.HelmRepository:
		return
	case id.Kind == manifest.Bucket:
		address = where.URL() + "/" + where.Prefix
	case id.Kind == manifest.HelmChart:
		from, _ := object.SourceRef()
		address = fmt.Sprintf("%s %s of %s", object.Text("spec", "chart"), manifest.Scalar(object.Get("spec", "version")), from)
	default:
		address += " at " + refName(id.Kind, spec.Ref)
	}
	a.unit.Mapped = append(a.unit.Mapped, model.Mapped{Source: mapping.Name, Dir: mapping.Dir, Address: address})
}
