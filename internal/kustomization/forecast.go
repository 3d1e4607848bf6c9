package kustomization

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file says what a build could emit, without running it. A wrong "yes"
// costs a build, and a wrong "no" would hide a change, so doubt means yes.

func emitsUnits(id manifest.ID) bool {
	return id.Kind == manifest.Kustomization && !strings.HasPrefix(id.Group, "kustomize.config") && id.Group != "" ||
		id.Kind == manifest.ResourceSet || id.Kind == manifest.FluxInstance || id.Kind == manifest.ArtifactGenerator
}

func (s *Survey) takeStock() {
	s.declared = map[string][]manifest.ID{}
	for _, object := range s.Objects(discover.RoleResource) {
		id := object.ID()
		if strings.Contains(id.Kind, "$") {
			s.Rewrites = append(s.Rewrites, "/kind")
		}
		if strings.Contains(object.APIVersion(), "$") {
			id.Group = "unknown"
		}
		s.declared[id.Kind] = append(s.declared[id.Kind], id)
		s.mayEmit = s.mayEmit || emitsUnits(id)
	}
	s.Affixes = s.Affixes || s.Overlay.NamePrefix != "" || s.Overlay.NameSuffix != ""
	s.mayEmit = s.mayEmit || s.rewrites("/kind") || s.unparsedMention(manifest.KustomizeGroup, manifest.OperatorGroup, manifest.GeneratorGroup)
}

func (s *Survey) unparsedMention(words ...string) bool {
	for name := range s.Unparsed {
		data, _ := s.Tree.ReadFile(name) // it was read in order to be parsed
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(manifest.UTF8(data), []byte(word)) }) {
			return true
		}
	}
	return false
}

// rewrites reports whether the build may set this field, one inside it, or one around it.
func (s *Survey) rewrites(pointer string) bool {
	return slices.ContainsFunc(s.Rewrites, func(written string) bool {
		return strings.HasPrefix(pointer+"/", written+"/") || strings.HasPrefix(written, pointer+"/")
	})
}

// MayEmit reports whether the output could hold more Kustomizations, or objects that make them or their sources.
func (s *Survey) MayEmit() bool { return s.mayEmit }

// Incomplete reports whether some of the build's objects could not be read.
func (s *Survey) Incomplete() bool { return s.incomplete }

// MayHold reports whether the output could hold an object of this kind.
func (s *Survey) MayHold(kind string) bool {
	return len(s.declared[kind]) > 0 || s.rewrites("/kind") || s.unparsedMention(kind)
}

// CouldSupply reports whether the output could hold this object. An empty name stands for any.
func (s *Survey) CouldSupply(id manifest.ID) bool {
	if !s.MayHold(id.Kind) {
		return false
	}
	if len(s.declared[id.Kind]) == 0 || s.rewrites("/kind") || s.rewrites("/metadata/name") || s.rewrites("/metadata/namespace") ||
		id.Kind == "Namespace" || s.unparsedMention(id.Kind) {
		return true
	}
	if target := s.Overlay.TargetNamespace; target != "" && id.Namespace != "" && !mayBecome(target, id.Namespace, false) {
		return false
	}
	return id.Name == "" || slices.ContainsFunc(s.declared[id.Kind], func(declared manifest.ID) bool {
		return mayBecome(declared.Name, id.Name, s.Affixes)
	})
}

// mayBecome reports whether a name in a file could turn into this one, through variables and affixes.
func mayBecome(written, final string, affixes bool) bool {
	literal, _, hasVariable := strings.Cut(written, "$")
	switch {
	case affixes:
		return strings.Contains(final, literal)
	case hasVariable:
		return strings.HasPrefix(final, literal)
	}
	return written == final
}

// ReleaseReferences is what the releases of a build could refer to.
type ReleaseReferences struct {
	// Indirect is true if a chart may come from files, or a reference could be anything.
	Indirect bool

	names   []string
	affixes bool
}

// MayName reports whether a source, ConfigMap or Secret of this name could be one of the references.
func (r ReleaseReferences) MayName(name string) bool {
	return slices.ContainsFunc(r.names, func(written string) bool { return mayBecome(written, name, r.affixes) })
}

// ReleaseReferences reads the references in the build's releases, and in any patch that could land on one.
func (s *Survey) ReleaseReferences() ReleaseReferences {
	found := ReleaseReferences{affixes: s.Affixes, Indirect: s.incomplete || s.rewrites("/kind") ||
		s.rewrites("/spec/chart/spec/sourceRef") || s.rewrites("/spec/chartRef") || s.rewrites("/spec/valuesFrom")}
	for _, role := range []discover.Role{discover.RoleResource, discover.RolePatch} {
		for _, object := range s.Objects(role) {
			if role == discover.RolePatch || object.Kind() == manifest.HelmRelease {
				found.read(object)
			}
		}
	}
	return found
}

func (r *ReleaseReferences) read(release manifest.Object) {
	references := slices.Concat(release.List("spec", "valuesFrom"), []any{release.Get("spec", "chartRef"), release.Get("spec", "chart", "spec", "sourceRef")})
	for _, value := range slices.Concat(references, []any{release["spec"], release.Get("spec", "valuesFrom"), release.Get("spec", "chart"), release.Get("spec", "chart", "spec")}) {
		if _, isVariable := value.(string); isVariable {
			r.Indirect = true
		}
	}
	for _, value := range references {
		fields, _ := value.(map[string]any)
		reference := manifest.Object(fields)
		if name := manifest.Scalar(reference["name"]); name != "" {
			r.names = append(r.names, name)
		}
		direct := []string{"", manifest.ConfigMap, manifest.Secret, manifest.HelmRepository, manifest.OCIRepository}
		r.Indirect = r.Indirect || !slices.Contains(direct, reference.Text("kind"))
	}
}

// APIs lists the kinds that the build's files use, and those that its CRDs define.
func (s *Survey) APIs() (used, defined []manifest.API) {
	for _, object := range s.Objects(discover.RoleResource) {
		used = append(used, manifest.API{APIVersion: object.APIVersion(), Kind: object.Kind()})
		defined = append(defined, object.DefinedAPIs()...)
	}
	return used, defined
}

// schemaIsWasted reports whether kustomize would load its schema of the built-in kinds, which
// takes longer than most builds, for nothing. Any strategic-merge patch loads it, but one on a Flux kind finds no entry there.
func (s *Survey) schemaIsWasted() bool {
	fluxKinds := []string{manifest.Kustomization, manifest.HelmRelease, manifest.HelmRepository, manifest.GitRepository, manifest.OCIRepository}
	merges := false
	for _, document := range s.Documents {
		if fields, isMerge := document.Content.(map[string]any); isMerge && document.Role == discover.RolePatch {
			if document.Target != nil {
				fields = document.Target
			}
			if merges = true; !slices.Contains(fluxKinds, manifest.Object(fields).Kind()) {
				return false
			}
		}
	}
	return merges && !s.CustomSchema && !s.incomplete && !s.rewrites("/kind")
}

// Writes reports whether a file gives an object exactly this name, which is then not a generated one.
func (s *Survey) Writes(id manifest.ID) bool {
	return slices.ContainsFunc(s.declared[id.Kind], func(written manifest.ID) bool { return written.Name == id.Name })
}
