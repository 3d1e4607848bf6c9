package cli

import (
	"encoding/json"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/why"
)

const draft = "http://json-schema.org/draft-07/schema#"

// Only what version 1 has always had is required, so that a stored result stays valid.
func schemaOf(result any, required ...string) any {
	reflector := jsonschema.Reflector{
		Anonymous: true, AllowAdditionalProperties: true, RequiredFromJSONSchemaTags: true, DoNotReference: true,
		Namer: func(t reflect.Type) string { return path.Base(t.PkgPath()) + "." + t.Name() },
	}
	schema := reflector.Reflect(result)
	schema.Version = draft
	schema.Required = required
	return schema
}

func configSchema(root *cobra.Command) any {
	properties := map[string]any{}
	for _, key := range configKeys() {
		property := map[string]any{}
		var words []string
		for _, command := range root.Commands() {
			flag := command.Flag(key)
			if flag == nil || flag.Hidden {
				continue
			}
			property["description"] = flag.Usage
			switch value := flag.Value.(type) {
			case *choice:
				words = append(words, value.allowed...)
			default:
				property["type"] = typesOf(key, value.Type())
			}
		}
		if slices.Sort(words); words != nil {
			property["enum"] = slices.Compact(words)
		}
		properties[key] = property
	}
	return map[string]any{"$schema": draft, "title": configFile, "type": "object", "additionalProperties": false, "properties": properties}
}

func typesOf(key, flagType string) []string {
	switch {
	case key == "var" || key == "sources":
		return []string{"object", "array", "string"}
	case strings.HasSuffix(key, "-version"):
		return []string{"string", "number"}
	}
	if known := map[string]string{"bool": "boolean", "int": "integer", "string": "string", "duration": "string"}[flagType]; known != "" {
		return []string{known}
	}
	return []string{"array", "string"}
}

func TestPublishedSchemasAreUpToDate(t *testing.T) {
	for name, schema := range map[string]any{
		"review": schemaOf(gate.Review{}, "version", "diff", "test"), "diff": schemaOf(diff.Result{}, "version", "clusters"),
		"test": schemaOf(check.Result{}, "version", "findings"), "why": schemaOf([]why.Answer{}),
		"config": configSchema((&app{options: &options{}, console: &console{}}).rootCommand("flux-local")),
	} {
		file := "../../schemas/" + name + ".schema.json"
		want, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		if *update {
			_ = os.WriteFile(file, append(want, '\n'), 0o644)
		} else if got, _ := os.ReadFile(file); string(got) != string(want)+"\n" {
			t.Errorf("%s is out of date; run go test ./internal/cli -update", file)
		}
	}
}
