// Package schema finds the objects that break their schemas.
package schema

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "schema", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	crds := slices.Concat(c.CRDs(), lists.Filter(c.Assumed, func(object manifest.Object) bool { return object.IsCRD() }))
	validate := c.Schemas.Validator(crds, c.FetchedSchemas)
	builtin := slices.Concat(manifest.KubernetesAPIs(), manifest.FluxAPIs())
	for u, written := range c.SelectedObjects() {
		object, encrypted := secret.Readable(written.Object)
		standIns := u.StandIns.With(encrypted...)
		if served, isServed := servedVersions(crds, object); !isServed && !standIns.In(object.APIVersion()) {
			fix := "use one of the versions that it serves: " + strings.Join(served, ", ")
			finding := c.Finding(u, c.PlaceOf(u, written, "apiVersion"), fix, "%s: its CRD does not serve %s", object.ID(), object.APIVersion())
			findings = append(findings, finding.BySchemaOf(object.ID()))
			continue
		}
		violations, known := validate(object)
		if !known {
			c.CountWithoutSchema(object.ID())
		}
		if !known && !standIns.In(object.APIVersion()+object.Kind()) {
			if fix := unknownAPI(object, builtin); fix != "" {
				findings = append(findings, c.Finding(u, c.PlaceOf(u, written, "apiVersion"), fix, "%s has no kind %s", object.APIVersion(), object.Kind()))
			}
		}
		for _, violation := range append(violations, notBase64(object)...) {
			field := fieldName(violation.Field)
			mayLackValues := violation.Missing && u.Guessed && u.IsRelease()
			if mayLackValues || standIns.In(field+manifest.Scalar(object.At(violation.Field...))) {
				continue
			}
			if len(u.Variables) == 0 && strings.Contains(manifest.Scalar(object.At(violation.Field...)), "${") {
				violation.Fix = "give its Kustomization variables in postBuild, without which ${...} stays as it is written"
			}
			finding := c.Finding(u, c.PlaceOf(u, written, violation.Field...), violation.Fix, "%s: %s %s", object.ID(), field, violation.Problem)
			findings = append(findings, finding.Because(fmt.Sprint(written.Origin, field, violation.Problem)).BySchemaOf(object.ID()))
		}
	}
	return findings
}

// servedVersions is true unless the object has CRDs here, and none of them serves its version.
func servedVersions(crds []manifest.Object, object manifest.Object) (served []string, isServed bool) {
	id := object.ID()
	for _, crd := range crds {
		if !id.Is(crd.Text("spec", "group"), crd.Text("spec", "names", "kind")) {
			continue
		}
		for _, version := range crd.Maps("spec", "versions") {
			if version["served"] != false {
				served = append(served, version.Text("name"))
			}
		}
	}
	return served, served == nil || slices.Contains(served, path.Base(object.APIVersion()))
}

// notBase64 finds the values of a Secret that the API server cannot decode.
func notBase64(object manifest.Object) (violations []schema.Violation) {
	if !object.IsSecret() {
		return nil
	}
	for _, key := range manifest.SortedKeys(object.Map("data")) {
		text := object.Text("data", key)
		if _, err := base64.StdEncoding.DecodeString(text); err != nil && !manifest.IsCiphertext(text) {
			violations = append(violations, schema.Violation{Field: []string{"data", key}, Problem: "is not base64", Fix: "encode it, or move it to stringData"})
		}
	}
	return violations
}

// unknownAPI returns a fix if the object is in a group of Kubernetes or Flux that has no such kind, and else "".
func unknownAPI(object manifest.Object, builtin []manifest.API) string {
	apiVersion := object.APIVersion()
	id := object.ID()
	var kinds []string
	fix := ""
	for _, api := range builtin {
		if api.APIVersion == apiVersion && api.Kind == id.Kind {
			return ""
		}
		if api.Kind == id.Kind && api.Removed == 0 {
			fix = "use apiVersion: " + api.APIVersion
		}
		if manifest.GroupOf(api.APIVersion) == id.Group {
			kinds = append(kinds, api.Kind)
		}
	}
	// The group of a CRD has a dot, so one without is a misspelt group of Kubernetes.
	misspeltGroup := fix != "" && !strings.Contains(id.Group, ".")
	knownGroup := len(kinds) > 0 || misspeltGroup
	// Alpha and beta versions come and go faster than any list of them.
	if !knownGroup || strings.Contains(apiVersion, "alpha") || strings.Contains(apiVersion, "beta") {
		return ""
	}
	if nearest := phrase.Nearest(id.Kind, kinds); fix == "" && nearest != "" {
		return "rename the kind to " + nearest
	}
	return cmp.Or(fix, "correct the apiVersion or the kind")
}

func fieldName(steps []string) string {
	var field *manifest.Field
	for _, step := range steps {
		_, err := strconv.Atoi(step)
		field = &manifest.Field{Parent: field, Name: step, IsItem: err == nil}
	}
	return field.String()
}
