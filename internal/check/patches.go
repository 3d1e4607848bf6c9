package check

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// unmatchedPatches reports a target only if it matches nothing in any build that
// has it, since a shared component's patch, or a parent's for all its children, need not fit each.
func unmatchedPatches(in *inspection) []Finding {
	type suspect struct {
		Finding
		keys []string // a match under any of these clears it
	}
	var findings []Finding
	var suspects []suspect
	suspected, matched := map[string]bool{}, map[string]bool{}
	for _, cluster := range in.Clusters {
		v := view{in, cluster}
		for _, u := range v.Units() {
			if u.Is(manifest.HelmRelease) && v.Selection.Has(u) {
				findings = append(findings, v.unmatchedPostRenderers(u)...)
			}
			if u.Job == nil {
				continue
			}
			candidates := slices.Clone(u.Written)
			for _, object := range u.Survey().Objects(discover.RoleResource) {
				candidates = append(candidates, object) // a patch may delete or rename what it matches
			}
			for _, patch := range u.Survey().Documents {
				target := manifest.Object(patch.Target)
				if patch.Role != discover.RolePatch || target == nil {
					continue
				}
				keys := []string{fmt.Sprint(patch.File, target, patch.Content)}
				// One file may be the template of many Kustomizations, with other variables in the patch of each.
				if patch.File == "" && target["name"] == nil {
					keys = append(keys, fmt.Sprint(u.File(), target))
				}
				if u.State != render.Rendered || u.Written == nil && len(u.Objects) > 0 || slices.ContainsFunc(candidates, matcher(target)) || matchesHalfway(u, target) {
					for _, key := range keys {
						matched[key] = true
					}
				} else if !suspected[keys[0]] && v.Selection.Has(u) {
					if finding, ok := v.unmatchedPatch(u, patch, candidates); ok {
						suspects, suspected[keys[0]] = append(suspects, suspect{finding, keys}), true
					}
				}
			}
		}
	}
	for _, s := range suspects {
		if !slices.ContainsFunc(s.keys, func(key string) bool { return matched[key] }) {
			findings = append(findings, s.Finding)
		}
	}
	return findings
}

// matchesHalfway covers a target that has the affixes of the bases below it, but not yet those of its own layer.
func matchesHalfway(u *render.Unit, target manifest.Object) bool {
	name := target.Text("name")
	for _, written := range u.Survey().Objects(discover.RoleResource) {
		if u.Survey().Affixes && strings.Contains(name, written.ID().Name) && slices.ContainsFunc(u.Written, func(final manifest.Object) bool {
			return final.Kind() == written.Kind() && strings.Contains(final.ID().Name, name) && matcher(target.With(nil, "name"))(final)
		}) {
			return true
		}
	}
	return false
}

// unmatchedPostRenderers sees only the final objects, so it keeps quiet about a release in which a patch deletes or renames any.
func (v view) unmatchedPostRenderers(u *render.Unit) []Finding {
	text := fmt.Sprint(u.Manifest.Get("spec", "postRenderers"))
	if u.State != render.Rendered || u.Guessed || strings.Contains(text, "delete") || strings.Contains(text, "/metadata/name") {
		return nil
	}
	var findings []Finding
	for i, renderer := range u.Manifest.Maps("spec", "postRenderers") {
		for j, patch := range renderer.Maps("kustomize", "patches") {
			// One that names nothing is a blanket patch, often a parent's for all releases.
			if target := patch.Map("target"); target.Text("name") != "" && !slices.ContainsFunc(u.Objects, matcher(target)) {
				at := v.placeOfUnit(u, "spec", "postRenderers", fmt.Sprint(i), "kustomize", "patches", fmt.Sprint(j), "target")
				findings = append(findings, v.unmatchedTarget(u, at, target, u.Objects))
			}
		}
	}
	return findings
}

func (v view) unmatchedPatch(u *render.Unit, patch discover.Document, candidates []manifest.Object) (Finding, bool) {
	target := manifest.Object(patch.Target)
	name, kind := target.Text("name"), target.Text("kind")
	at := v.placeOfUnit(u, "spec", "patches")
	if patch.File != "" {
		at = v.placeOfTarget(u, patch)
	} else if name == "" && v.handsDownPatches(cmp.Or(u.Parent, u), at.file) {
		return Finding{}, false
	} else if line := v.lineOf(at.file, cmp.Or(name, kind)); name != "" && line > at.line {
		at.line = line
	}
	isBlanket := name == "" && kind == manifest.Kustomization
	if isBlanket || at.file == "" || v.awaitsBootstrap(path.Dir(at.file)) || v.RestsOnStandIn(u, fmt.Sprint(target)) {
		return Finding{}, false
	}
	return v.unmatchedTarget(u, at, target, candidates), true
}

// handsDownPatches reports whether the spec.patches found in this file are a parent's, for all its children.
func (v view) handsDownPatches(parent *render.Unit, file string) bool {
	if v.lineOf(file, "patches:") == 0 && v.lineOf(file, "patches\"") == 0 {
		return true
	}
	return parent.Job != nil && slices.ContainsFunc(parent.Survey().Documents, func(patch discover.Document) bool {
		origin := parent.Survey().Tree.File(patch.File)
		return patch.Role == discover.RolePatch && patch.Target != nil && patch.Target["name"] == nil && origin != nil && origin.Origin == file
	})
}

func (v view) unmatchedTarget(u *render.Unit, at place, target manifest.Object, candidates []manifest.Object) Finding {
	name, kind := target.Text("name"), target.Text("kind")
	var described, names, kinds []string
	for _, key := range manifest.SortedKeys(target) {
		described = append(described, key+": "+manifest.Scalar(target[key]))
	}
	for _, object := range candidates {
		if kinds = append(kinds, object.Kind()); kind == "" || object.Kind() == kind {
			names = append(names, object.ID().Name)
		}
	}
	fix := "correct the target, or remove the patch"
	if nearest := manifest.Nearest(name, names); nearest != "" && !slices.Contains(names, name) {
		fix = "change the name to " + nearest
	} else if nearest := manifest.Nearest(kind, kinds); nearest != "" && len(names) == 0 {
		fix = "change the kind to " + nearest
	}
	return v.finding(u, at, fix, "the patch target {%s} matches nothing, so the patch is dropped in silence", strings.Join(described, ", "))
}

// awaitsBootstrap reports whether a directory has the empty files that flux bootstrap fills in later.
func (v view) awaitsBootstrap(dir string) bool {
	data, err := v.Side.Tree.ReadFile(path.Join(dir, "gotk-components.yaml"))
	return err == nil && !bytes.Contains(data, []byte("apiVersion"))
}

// placeOfTarget finds the kustomization file that holds a target, which is not the patch's own file if it has one.
func (v view) placeOfTarget(u *render.Unit, patch discover.Document) place {
	for file, settings := range u.Survey().Objects(discover.RoleSettings) {
		for _, list := range []string{"patches", "patchesJson6902"} {
			for i, entry := range settings.Maps(list) {
				origin := u.Survey().Tree.File(file)
				if origin != nil && fmt.Sprint(entry["target"]) == fmt.Sprint(patch.Target) && (file == patch.File || entry["path"] != nil) {
					line, _ := v.positionsIn(origin.Origin).Line(manifest.ID{}, list, fmt.Sprint(i), "target")
					return place{origin.Origin, line}
				}
			}
		}
	}
	return place{}
}

// matcher follows kustomize, and says yes wherever it cannot tell.
func matcher(target manifest.Object) func(manifest.Object) bool {
	pattern := func(key string) func(string) bool {
		text := target.Text(key)
		if text == regexp.QuoteMeta(text) {
			return func(value string) bool { return text == "" || value == text }
		}
		compiled, err := regexp.Compile("^(?:" + text + ")$")
		return func(value string) bool { return err != nil || compiled.MatchString(value) }
	}
	group, version, kind, name, namespace := pattern("group"), pattern("version"), pattern("kind"), pattern("name"), pattern("namespace")
	labels, _ := manifest.ParseSelector(target.Text("labelSelector"))
	annotations, _ := manifest.ParseSelector(target.Text("annotationSelector"))
	return func(object manifest.Object) bool {
		id, apiVersion := object.ID(), object.APIVersion()
		return kind(id.Kind) && group(id.Group) && version(apiVersion[strings.LastIndex(apiVersion, "/")+1:]) && name(id.Name) &&
			(id.Namespace == "" || namespace(id.Namespace)) &&
			labels.Matches(object.Map("metadata", "labels")) && annotations.Matches(object.Map("metadata", "annotations"))
	}
}
