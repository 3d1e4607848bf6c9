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
	var order []string
	unmatched, matched := map[string]Finding{}, map[string]bool{}
	for _, cluster := range in.Clusters {
		v := view{in, cluster}
		for _, u := range v.Units() {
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
				key := fmt.Sprint(patch.File, target, patch.Content)
				if u.State != render.Rendered || u.Written == nil && len(u.Objects) > 0 || slices.ContainsFunc(candidates, matcher(target)) {
					matched[key] = true
				} else if _, seen := unmatched[key]; !seen && v.Selection.Has(u) {
					if finding, ok := v.unmatchedPatch(u, patch, candidates); ok {
						order, unmatched[key] = append(order, key), finding
					}
				}
			}
		}
	}
	var findings []Finding
	for _, key := range order {
		if !matched[key] {
			findings = append(findings, unmatched[key])
		}
	}
	return findings
}

func (v view) unmatchedPatch(u *render.Unit, patch discover.Document, candidates []manifest.Object) (Finding, bool) {
	target := manifest.Object(patch.Target)
	name, kind := target.Text("name"), target.Text("kind")
	var described, names, kinds []string
	for _, key := range manifest.SortedKeys(target) {
		described = append(described, key+": "+manifest.Scalar(target[key]))
	}
	at := v.placeOfUnit(u, "spec", "patches")
	if patch.File != "" {
		at = v.placeOfTarget(u, patch)
	} else if v.lineOf(at.file, "patches:") == 0 && v.lineOf(at.file, "patches\"") == 0 && name == "" {
		return Finding{}, false // it came from the parent
	} else if line := v.lineOf(at.file, cmp.Or(name, kind)); name != "" && line > at.line {
		at.line = line
	}
	isBlanket := name == "" && kind == manifest.Kustomization
	if isBlanket || at.file == "" || v.awaitsBootstrap(path.Dir(at.file)) || manifest.HasStandIn(strings.Join(described, " ")) {
		return Finding{}, false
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
	return v.finding(u, at, fix, "the patch target {%s} matches nothing, so the patch is dropped in silence", strings.Join(described, ", ")), true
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
					line, _ := v.positionsIn(origin.Origin).Line("", "", list, fmt.Sprint(i), "target")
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
