package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

func kubernetesDefinitions() (map[string]*schema.Definition, error) {
	dir, err := download(kubernetes)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, "api", "openapi-spec", "swagger.json"))
	code, codeErr := os.ReadFile(filepath.Join(dir, "pkg", "generated", "openapi", "zz_generated.openapi.go"))
	var spec manifest.Object
	if err = errors.Join(err, codeErr, manifest.FromJSON(data, &spec)); err != nil {
		return nil, err
	}
	definitions := map[string]*schema.Definition{}
	for name := range spec.Map("definitions") {
		openAPI := spec.Map("definitions", name)
		definitions[name] = corrected(name[strings.LastIndex(name, ".")+1:], definitionOf(openAPI))
		if kinds := openAPI.Maps("x-kubernetes-group-version-kind"); len(kinds) == 1 {
			apiVersion := strings.TrimPrefix(kinds[0].Text("group")+"/"+kinds[0].Text("version"), "/")
			definitions[apiVersion+"/"+kinds[0].Text("kind")] = &schema.Definition{Ref: name}
		}
	}
	addEnums(definitions, string(code))
	definitions["io.k8s.api.rbac.v1.Subject"].Fields["kind"].Enum = []string{"Group", "ServiceAccount", "User"}
	// Flux removes a CRD's placeholder for a certificate.
	definitions["io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.WebhookClientConfig"].Fields["caBundle"].Type = "string"
	return definitions, nil
}

func definitionOf(openAPI manifest.Object) *schema.Definition {
	if name, isReference := strings.CutPrefix(openAPI.Text("$ref"), "#/definitions/"); isReference {
		return &schema.Definition{Ref: name}
	}
	d := &schema.Definition{Type: openAPI.Text("type"), Required: openAPI.Texts("required")}
	if format := openAPI.Text("format"); format == schema.IntOrString || format == schema.Bytes {
		d.Type = format
	}
	if openAPI.Text("x-kubernetes-list-type") == "map" {
		d.Keys = openAPI.Texts("x-kubernetes-list-map-keys")
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if inner := openAPI.Map(keyword); inner != nil {
			d.Each = definitionOf(inner)
		}
	}
	for name := range openAPI.Map("properties") {
		if d.Fields == nil {
			d.Fields = map[string]*schema.Definition{}
		}
		d.Fields[name] = definitionOf(openAPI.Map("properties", name))
	}
	return d
}

// corrected mends the places where the published schema differs from the API server.
func corrected(name string, d *schema.Definition) *schema.Definition {
	switch {
	case name == "Quantity":
		return &schema.Definition{Type: schema.Quantity}
	case strings.HasPrefix(name, "JSON"), name == "RawExtension": // a CRD's own schema, or any object
		return &schema.Definition{}
	case slices.Contains([]string{"HTTPHeader", "Sysctl", "HostAlias"}, name): // an empty value is allowed
		d.Required = nil
	case name == "RoleRef": // apiGroup has a default
		d.Required = []string{"kind", "name"}
		d.Fields["kind"].Enum = []string{"ClusterRole", "Role"}
	}
	return d
}

// addEnums reads the allowed values from the generated code, since the published schema leaves them out.
func addEnums(definitions map[string]*schema.Definition, code string) {
	function := regexp.MustCompile(`^func schema_k8sio_api_(\w+)\(`)
	property := regexp.MustCompile(`^\t{5}"(\w+)": \{`)
	quoted := regexp.MustCompile(`"([^"]*)"`)
	var current, field *schema.Definition
	for line := range strings.Lines(code) {
		if strings.HasPrefix(line, "func ") {
			current, field = nil, nil
		}
		if match := function.FindStringSubmatch(line); match != nil {
			current = definitions["io.k8s.api."+strings.ReplaceAll(match[1], "_", ".")]
		}
		if match := property.FindStringSubmatch(line); match != nil && current != nil {
			field = current.Fields[match[1]]
		}
		if field == nil || !strings.HasPrefix(strings.TrimSpace(line), "Enum:") {
			continue
		}
		holder := cmp.Or(field.Each, field)
		for _, match := range quoted.FindAllStringSubmatch(line, -1) {
			if match[1] != "" {
				holder.Enum = append(holder.Enum, match[1])
			}
		}
	}
}
