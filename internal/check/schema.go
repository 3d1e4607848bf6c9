package check

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

func schemaViolations(v view) []Finding {
	var findings []Finding
	validate, builtin := v.Schemas.Validator(v.crds()), slices.Concat(manifest.KubernetesAPIs(), manifest.FluxAPIs())
	for _, u := range v.units() {
		for i, written := range u.Objects {
			object := written.WithStandIns()
			violations, known := validate(object)
			if !known {
				v.withoutSchema++
				if fix := unknownAPI(object, builtin); fix != "" {
					findings = append(findings, v.finding(u, v.placeOf(u, i, "apiVersion"), fix, "%s has no kind %s", object.APIVersion(), object.Kind()))
				}
			}
			for _, violation := range append(violations, notBase64(object)...) {
				field := fieldName(violation.Field)
				text := field + manifest.Scalar(valueAt(object, violation.Field))
				if v.RestsOnStandIn(u, text) || written.IsEncrypted() && manifest.HasStandIn(text) || violation.Missing && u.Guessed && u.Is(manifest.HelmRelease) {
					continue
				}
				findings = append(findings, v.finding(u, v.placeOf(u, i, violation.Field...), violation.Fix, "%s: %s %s", object.ID(), field, violation.Problem))
			}
		}
	}
	return findings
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
	apiVersion, id := object.APIVersion(), object.ID()
	var kinds []string
	fix, knownGroup := "", false
	for _, api := range builtin {
		if api.APIVersion == apiVersion && api.Kind == id.Kind {
			return ""
		}
		if api.Kind == id.Kind && api.Removed == 0 {
			fix = "use apiVersion: " + api.APIVersion
		}
		if manifest.GroupOf(api.APIVersion) == id.Group {
			kinds, knownGroup = append(kinds, api.Kind), true
		}
	}
	// The group of a CRD has a dot, so one without is a misspelt group of Kubernetes.
	knownGroup = knownGroup || fix != "" && !strings.Contains(id.Group, ".")
	// Alpha and beta versions come and go faster than any list of them.
	if !knownGroup || strings.Contains(apiVersion, "alpha") || strings.Contains(apiVersion, "beta") || manifest.HasStandIn(apiVersion+id.Kind) {
		return ""
	}
	if nearest := manifest.Nearest(id.Kind, kinds); fix == "" && nearest != "" {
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

func valueAt(object manifest.Object, steps []string) any {
	var found any
	object.MapLeaves(func(path []string, leaf any) any {
		if slices.Equal(path, steps) {
			found = leaf
		}
		return nil
	})
	return found
}
