// Package unmatchedpatch finds the patches whose targets match nothing.
package unmatchedpatch

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "unmatched-patch", Severity: check.Warning, Doc: doc, Run: run}
}

// suspect is a target that matches nothing in one build. A match under any of its keys, in any build, clears it:
// a shared component's patch, or a parent's for all its children, need not fit each.
type suspect struct {
	check.Finding
	keys []string
}

type search struct {
	suspects           []suspect
	suspected, matched map[string]bool
}

func run(pass *check.Pass) []check.Finding {
	var findings []check.Finding
	s := &search{suspected: map[string]bool{}, matched: map[string]bool{}}
	for _, c := range pass.Clusters() {
		for _, u := range c.Units {
			if u.IsRelease() && c.Selection.Has(u) {
				findings = append(findings, inPostRenderers(c, u)...)
			}
			if u.Survey != nil {
				s.tryPatches(c, u)
			}
		}
	}
	for _, suspect := range s.suspects {
		if !slices.ContainsFunc(suspect.keys, func(key string) bool { return s.matched[key] }) {
			findings = append(findings, suspect.Finding)
		}
	}
	return findings
}

func (s *search) tryPatches(c check.Cluster, u *model.Unit) {
	// A patch may delete or rename what it matches.
	candidates := append(model.Plain(u.Written), u.Survey.Resources()...)
	untraced := u.Written == nil && len(u.Objects) > 0
	unknown := u.State != model.Rendered || untraced
	for _, patch := range u.Survey.Patches() {
		target := manifest.Object(patch.Target)
		if target == nil {
			continue
		}
		keys := keysOf(u, patch)
		if unknown || slices.ContainsFunc(candidates, manifest.TargetMatcher(target)) || matchesHalfway(u, target) {
			for _, key := range keys {
				s.matched[key] = true
			}
			continue
		}
		if s.suspected[keys[0]] || !c.Selection.Has(u) {
			continue
		}
		if at, reportable := placeOfPatch(c, u, patch); reportable {
			s.suspects = append(s.suspects, suspect{unmatched(c, u, at, target, candidates), keys})
			s.suspected[keys[0]] = true
		}
	}
}

func keysOf(u *model.Unit, patch discover.Document) []string {
	keys := []string{fmt.Sprint(patch.File, patch.Target, patch.Content)}
	// One file may be the template of many Kustomizations, with other variables in the patch of each.
	if patch.File == "" && patch.Target["name"] == nil {
		keys = append(keys, fmt.Sprint(u.File, patch.Target))
	}
	return keys
}

func matchesHalfway(u *model.Unit, target manifest.Object) bool {
	return slices.ContainsFunc(u.Written, func(object model.Object) bool { return u.Survey.MatchesHalfway(target, object) })
}

// inPostRenderers sees only the final objects, so it keeps quiet about a release in which a patch deletes or renames any.
func inPostRenderers(c check.Cluster, u *model.Unit) []check.Finding {
	text := fmt.Sprint(u.Manifest.Get("spec", "postRenderers"))
	mayRemove := strings.Contains(text, "delete") || strings.Contains(text, "/metadata/name")
	if u.State != model.Rendered || u.Guessed || mayRemove {
		return nil
	}
	var findings []check.Finding
	objects := model.Plain(u.Objects)
	for i, renderer := range u.Manifest.Maps("spec", "postRenderers") {
		for j, patch := range renderer.Maps("kustomize", "patches") {
			// One that names nothing is a blanket patch, often a parent's for all releases.
			target := patch.Map("target")
			if target.Text("name") != "" && !slices.ContainsFunc(objects, manifest.TargetMatcher(target)) {
				at := c.PlaceOfUnit(u, "spec", "postRenderers", strconv.Itoa(i), "kustomize", "patches", strconv.Itoa(j), "target")
				findings = append(findings, unmatched(c, u, at, target, objects))
			}
		}
	}
	return findings
}

func unmatched(c check.Cluster, u *model.Unit, at check.Place, target manifest.Object, candidates []manifest.Object) check.Finding {
	name, kind := target.Text("name"), target.Text("kind")
	var described, names, kinds []string
	for _, key := range manifest.SortedKeys(target) {
		described = append(described, key+": "+manifest.Scalar(target[key]))
	}
	for _, object := range candidates {
		kinds = append(kinds, object.Kind())
		if kind == "" || object.Kind() == kind {
			names = append(names, object.ID().Name)
		}
	}
	fix := "correct the target, or remove the patch"
	if nearest := phrase.Nearest(name, names); nearest != "" && !slices.Contains(names, name) {
		fix = "change the name to " + nearest
	} else if nearest := phrase.Nearest(kind, kinds); nearest != "" && len(names) == 0 {
		fix = "change the kind to " + nearest
	}
	return c.Finding(u, at, fix, "the patch target {%s} matches nothing, so the patch is dropped in silence", strings.Join(described, ", "))
}
