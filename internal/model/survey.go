package model

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Survey is what a Kustomization's files say that its build could emit, without running it.
// A wrong "yes" costs a build, and a wrong "no" would hide a change, so doubt means yes.
type Survey struct {
	Artifact Files
	Dir      string
	Overlay  manifest.Overlay
	// Inputs also has the documents of remote bases, with no File.
	discover.Inputs
	// Incomplete means that there are objects which could not be read.
	Incomplete bool

	declared map[string][]manifest.ID // by kind
	mayEmit  bool
	// hasVariableAPIs is true if a variable has a part in some object's kind, or in what a CRD serves.
	hasVariableAPIs bool
}

// NewSurvey takes stock of a build's inputs. failed says that not all of them could be found.
func NewSurvey(artifact Files, dir string, overlay manifest.Overlay, inputs discover.Inputs, failed bool) *Survey {
	s := &Survey{
		Artifact: artifact, Dir: dir, Overlay: overlay, Inputs: inputs,
		Incomplete: failed || len(inputs.Unparsed) > 0,
		declared:   map[string][]manifest.ID{},
	}
	for _, object := range s.Objects(discover.RoleResource) {
		id := object.ID()
		if strings.Contains(id.Kind, "$") {
			s.Rewrites = append(s.Rewrites, "/kind")
		}
		if strings.Contains(object.APIVersion(), "$") {
			id.Group = "unknown"
		}
		s.hasVariableAPIs = s.hasVariableAPIs || hasVariableAPI(object)
		s.declared[id.Kind] = append(s.declared[id.Kind], id)
		s.mayEmit = s.mayEmit || emitsUnits(id)
	}
	for _, document := range s.Documents {
		if document.Role == discover.RoleResource || document.Role == discover.RolePatch {
			s.Rewrites = append(s.Rewrites, variableKeys(document.Content, nil)...)
		}
	}
	s.Affixes = s.Affixes || overlay.NamePrefix+overlay.NameSuffix != ""
	s.mayEmit = s.mayEmit || s.MayRewrite("/kind") || s.unparsedMention(manifest.KustomizeGroup, manifest.OperatorGroup, manifest.GeneratorGroup)
	return s
}

func hasVariableAPI(object manifest.Object) bool {
	parts := []any{object["apiVersion"], object["kind"]}
	if spec := object.Map("spec"); object.Kind() == manifest.CRD {
		parts = append(parts, spec["group"], spec["scope"], spec["names"])
		for _, version := range spec.Maps("versions") {
			parts = append(parts, version["name"], version["served"])
		}
		parts = append(parts, object.Text("spec"), spec.Text("versions"))
	}
	found := false
	manifest.EachString(parts, func(text string) { found = found || strings.Contains(text, "$") })
	return found
}

// variableKeys lists the maps in which a variable names a field, as deep as any shortcut looks.
func variableKeys(value any, steps []string) []string {
	const deepest = 5
	var pointers []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			pointers = append(pointers, variableKeys(item, steps)...)
		}
	case map[string]any:
		for key, field := range value {
			if strings.Contains(key, "${") {
				return []string{strings.Join(slices.Insert(slices.Clone(steps), 0, ""), "/")}
			}
			if len(steps) < deepest && key != "values" && key != "versions" {
				pointers = append(pointers, variableKeys(field, append(steps, key))...)
			}
		}
	}
	slices.Sort(pointers)
	return pointers
}

func emitsUnits(id manifest.ID) bool {
	if id.Kind == manifest.Kustomization {
		return id.Group != "" && !strings.HasPrefix(id.Group, "kustomize.config")
	}
	return slices.Contains([]string{manifest.ResourceSet, manifest.FluxInstance, manifest.ArtifactGenerator}, id.Kind)
}

// Objects yields the documents of one role that are maps, each with its path in the artifact.
func (s *Survey) Objects(role discover.Role) iter.Seq2[string, manifest.Object] {
	return func(yield func(string, manifest.Object) bool) {
		for _, document := range s.Documents {
			fields, isMap := document.Content.(map[string]any)
			if isMap && document.Role == role && !yield(document.File, fields) {
				return
			}
		}
	}
}

// Resources lists the objects as they are written.
func (s *Survey) Resources() []manifest.Object {
	var objects []manifest.Object
	for _, object := range s.Objects(discover.RoleResource) {
		objects = append(objects, object)
	}
	return objects
}

// Patches lists the patches.
func (s *Survey) Patches() []discover.Document {
	return lists.Filter(s.Documents, func(document discover.Document) bool { return document.Role == discover.RolePatch })
}

// Origins lists the files of this repository that the build reads.
func (s *Survey) Origins() []string {
	var origins []string
	for _, name := range s.Files {
		if origin := s.Artifact.Origin(name); origin != "" {
			origins = append(origins, origin)
		}
	}
	return origins
}

func (s *Survey) unparsedMention(words ...string) bool {
	for name := range s.Unparsed {
		data, _ := s.Artifact.ReadFile(name) // it was read in order to be parsed
		if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(manifest.UTF8(data), []byte(word)) }) {
			return true
		}
	}
	return false
}

// MayRewrite reports whether the build may set one of these fields, one inside it, or one around it.
func (s *Survey) MayRewrite(pointers ...string) bool {
	for _, written := range s.Rewrites {
		for _, pointer := range pointers {
			if strings.HasPrefix(pointer+"/", written+"/") || strings.HasPrefix(written, pointer+"/") {
				return true
			}
		}
	}
	return false
}

// CopiesSecrets reports whether the build itself may copy from a Secret to another object. A nil survey does not.
func (s *Survey) CopiesSecrets() bool { return s != nil && s.ReadsSecrets }

// MayEmit reports whether the output could hold more Kustomizations, or objects that make them or their sources.
func (s *Survey) MayEmit() bool { return s.mayEmit }

// MayHold reports whether the output could hold an object of this kind.
func (s *Survey) MayHold(kind string) bool {
	return len(s.declared[kind]) > 0 || s.MayRewrite("/kind") || s.unparsedMention(kind)
}

// CouldSupply reports whether the output could hold this object. An empty name stands for any.
func (s *Survey) CouldSupply(id manifest.ID) bool {
	if !s.MayHold(id.Kind) {
		return false
	}
	// targetNamespace renames a Namespace.
	if id.Kind == manifest.Namespace || s.MayRewrite("/kind", "/metadata/name", "/metadata/namespace") || s.unparsedMention(id.Kind) {
		return true
	}
	target := s.Overlay.TargetNamespace
	if target != "" && id.Namespace != "" && !mayBecome(target, id.Namespace, false) {
		return false
	}
	return id.Name == "" || slices.ContainsFunc(s.declared[id.Kind], func(declared manifest.ID) bool {
		return mayBecome(declared.Name, id.Name, s.Affixes)
	})
}

// Sought is objects by their kinds, since most builds hold few kinds and each of a thousand units may seek its own object.
type Sought map[string][]manifest.ID

// Seek sorts objects by kind.
func Seek(ids []manifest.ID) Sought {
	sought := Sought{}
	for _, id := range ids {
		sought[id.Kind] = append(sought[id.Kind], id)
	}
	return sought
}

// CouldSupplyAny is CouldSupply for many objects.
func (s *Survey) CouldSupplyAny(sought Sought) bool {
	for kind, ids := range sought {
		if s.MayHold(kind) && slices.ContainsFunc(ids, s.CouldSupply) {
			return true
		}
	}
	return false
}

// MayBecome reports whether a name in one of the build's files could turn into this one.
func (s *Survey) MayBecome(written, final string) bool { return mayBecome(written, final, s.Affixes) }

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

// RequiredVariables lists the variables that the build may use with no default.
func (s *Survey) RequiredVariables() []string {
	return slices.DeleteFunc(substitute.Required(s.substituted()), func(name string) bool { return !substitute.IsName(name) })
}

// UsedVariables lists the variables that the build may use, with a default or without.
func (s *Survey) UsedVariables() []string { return substitute.Used(s.substituted()) }

// substituted is all the text that may reach substitution.
func (s *Survey) substituted() []any {
	texts := []any{s.Overlay.TargetNamespace, s.Overlay.NamePrefix, s.Overlay.NameSuffix}
	for _, image := range s.Overlay.Images {
		texts = append(texts, image.NewName, image.NewTag, image.Digest)
	}
	for _, document := range s.Documents {
		if fields, _ := document.Content.(map[string]any); substitute.AppliesTo(fields) {
			texts = append(texts, document.Content)
		}
	}
	return texts
}

// MatchesHalfway covers a patch's target that has the affixes of the bases below it, but not yet those of its own layer.
func (s *Survey) MatchesHalfway(target manifest.Object, object Object) bool {
	name := target.Text("name")
	between := strings.Contains(name, object.Origin.Written.Name) && strings.Contains(object.ID().Name, name)
	return s.Affixes && between && manifest.TargetMatcher(target.With(nil, "name"))(object.Object)
}

// MayStateKubeVersion reports whether the output could hold a plan to upgrade Kubernetes.
func (s *Survey) MayStateKubeVersion() bool {
	return len(s.declared[manifest.UpgradePlan])+len(s.declared[manifest.KubernetesUpgrade]) > 0
}

// MayAlterAPIs reports whether the output may use or define other APIs than its files spell out.
func (s *Survey) MayAlterAPIs() bool {
	if s.hasVariableAPIs {
		return true
	}
	if len(s.declared[manifest.CRD]) == 0 {
		return false
	}
	return s.MayRewrite("/spec/versions", "/spec/group", "/spec/names") || slices.ContainsFunc(s.Patches(), func(patch discover.Document) bool {
		fields, isMerge := patch.Content.(map[string]any)
		if patch.Target != nil {
			return isMerge && manifest.MayTarget(patch.Target, manifest.CRD)
		}
		return manifest.Object(fields).Kind() == manifest.CRD
	})
}

// HasSetting reports whether any kustomization file has one of these fields, which kustomize reads in any case of letters.
func (s *Survey) HasSetting(fields ...string) bool {
	for _, settings := range s.Objects(discover.RoleSettings) {
		for key := range settings {
			if slices.Contains(fields, strings.ToLower(key)) {
				return true
			}
		}
	}
	return false
}
