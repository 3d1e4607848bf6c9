package run

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

const (
	schemaKey = "openAPIV3Schema"
	cutMark   = "cut-out-of-this-build"
	// leastCut is how many bytes make another build pay.
	leastCut = 100_000
)

// SchemasApart serves builds with large CRDs. The schemas of Flux's own are most of a root's text, and the same in every cluster.
// Where nothing in a build can touch them, they are cut out of its files, built once by themselves, and put back into its output.
func SchemasApart(r *Runner, next Stage) Stage {
	cuts := &cache.Memo[cache.Key, cutFile]{}
	split := func(ctx context.Context, build job.Build) *parts { return r.schemasApart(ctx, build, cuts) }
	return forBuilds(r.inParts(next, split), next)
}

// cutFile is a file without the schemas of its CRDs, and those CRDs as they are written.
type cutFile struct{ rest, crds []byte }

// cutSchemas works on the text, so that kustomize reads all that is left exactly as it is written.
func cutSchemas(data []byte) (cut cutFile) {
	const separator = "\n---\n"
	documents := bytes.Split(data, []byte(separator))
	for i, document := range documents {
		isCRD := bytes.Contains(document, []byte("\nkind: "+manifest.CRD+"\n")) && !bytes.Contains(document, []byte("\n---"))
		if isCRD {
			cut.crds = slices.Concat(cut.crds, document, []byte(separator))
			documents[i] = withoutSchemas(document)
		}
	}
	cut.rest = bytes.Join(documents, []byte(separator))
	return cut
}

func withoutSchemas(document []byte) (rest []byte) {
	cutBelow := 0 // the indentation of the schema's key, while inside a schema
	for line := range bytes.Lines(document) {
		text := bytes.TrimLeft(line, " ")
		indentation := len(line) - len(text)
		isContent := len(bytes.TrimSpace(text)) > 0 && text[0] != '#'
		goesOn := indentation > cutBelow || !isContent
		switch {
		case cutBelow > 0 && goesOn:
		case indentation > 0 && string(text) == schemaKey+":\n":
			cutBelow = indentation
			rest = fmt.Appendf(rest, "%s %s\n", bytes.TrimSuffix(line, []byte("\n")), cutMark)
		default:
			cutBelow = 0
			rest = append(rest, line...)
		}
	}
	return rest
}

func (r *Runner) schemasApart(ctx context.Context, build job.Build, cuts *cache.Memo[cache.Key, cutFile]) *parts {
	s := build.Survey
	if build.IsPart || !s.MayHold(manifest.CRD) || mayTouchSchemas(s) {
		return nil
	}
	rest := *s
	rest.Staged = maps.Clone(s.Staged)
	rest.Sum = cache.KeyOf("without schemas", s.Sum)
	var crds []byte
	for _, name := range filesWithCRDs(s) {
		file := s.Staged[name]
		cut, _ := cuts.Do(file.Sum(), func() (cutFile, error) {
			data, _ := file.Read() // the survey has read it
			return cutSchemas(data), nil
		})
		rest.Staged[name] = source.NewFile(cut.rest)
		crds = append(crds, cut.crds...)
	}
	if len(crds) < leastCut {
		return nil
	}
	definitions := job.Build{
		Name:      manifest.ID{Kind: manifest.Kustomization, Namespace: "private", Name: "definitions"},
		Survey:    r.surveyText(ctx, job.Text{Name: "definitions.yaml", Content: crds}, manifest.Overlay{}),
		Variables: variablesUsed(build.Variables, crds),
		Strict:    build.Strict,
		IsPart:    true,
	}
	build.Survey = &rest
	build.IsPart = true
	return &parts{"its schemas were built apart", []job.Build{build, definitions}, func(outputs [][]manifest.Object) ([]manifest.Object, bool) {
		return withSchemas(outputs[0], outputs[1])
	}}
}

func mayTouchSchemas(s *job.Surveyed) bool {
	if s.Incomplete || s.CustomSchema || s.MayAlterAPIs() {
		return true
	}
	// A generator may take in a file that is a resource too.
	holdsSchema := func(document discover.Document) bool {
		return document.Generated && strings.Contains(fmt.Sprint(document.Content), schemaKey)
	}
	return s.MayRewrite("/kind") || s.HasSetting("configurations", "crds", "replacements", "vars") || slices.ContainsFunc(s.Documents, holdsSchema)
}

// filesWithCRDs names them as the private directory does. Those of remote bases are left out.
func filesWithCRDs(s *job.Surveyed) []string {
	var names []string
	for name, object := range s.Objects(discover.RoleResource) {
		if name != "" && object.IsCRD() {
			names = append(names, kustomize.StagedName(name))
		}
	}
	return lists.Set(names)
}

// variablesUsed leaves out those that the text cannot use, so that clusters share its build.
func variablesUsed(variables map[string]string, text []byte) map[string]string {
	if len(variables) == 0 {
		return nil
	}
	used := map[string]string{model.AlwaysSubstitute: "always"}
	for name, value := range variables {
		if bytes.Contains(text, []byte("${"+name)) || bytes.Contains(text, []byte("${#"+name)) {
			used[name] = value
		}
	}
	return used
}

// withSchemas gives each CRD that lacks them those of the same CRD in the other build.
func withSchemas(built, whole []manifest.Object) (objects []manifest.Object, ok bool) {
	complete := map[string]manifest.Object{}
	for _, crd := range whole {
		complete[crd.ID().Name] = crd
	}
	for _, object := range built {
		if holdsCutMark(object) {
			same := complete[object.ID().Name]
			// The build may have turned substitution off for it.
			if !object.IsCRD() || same == nil || substitute.AppliesTo(same) != substitute.AppliesTo(object) {
				return nil, false
			}
			object = object.With(nil, "spec", "versions")
			if holdsCutMark(object) {
				return nil, false
			}
			object = object.With(same.Get("spec", "versions"), "spec", "versions")
		}
		objects = append(objects, object)
	}
	return objects, true
}

func holdsCutMark(object manifest.Object) (found bool) {
	manifest.EachString(object, func(text string) { found = found || strings.Contains(text, cutMark) })
	return found
}
