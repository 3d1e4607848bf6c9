package schema

import (
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestValidator(t *testing.T) {
	for _, test := range []struct{ schema, value, want string }{
		{"{type: integer}", "1.0", ""},
		{"{type: integer}", "1.5", "v has the type number, not integer"},
		{"{type: string}", "true", "v has the type boolean, not string"},
		{"{x-kubernetes-int-or-string: true}", "[]", "v has the type array, not number or string"},
		{"{type: odd}", "1", ""},
		{"{enum: [a, 1]}", "1", ""},
		{"{enum: [a, 1], maxLength: 0}", "b", "v has a value that is not allowed"},
		{"{maxLength: 2, pattern: '^a'}", "äöü", "v must have at most 2 characters; v must match ^a"},
		{"{minLength: 3}", "äöü", ""},
		{"{pattern: '(?<'}", "a", ""},
		{"{format: date-time}", "soon", "v must be a valid date-time"},
		{"{maximum: 9223372036854775806}", "9223372036854775807", "v must be at most 9223372036854775806"},
		{"{minimum: 0.5, exclusiveMinimum: true}", "0.5", "v must be above 0.5"},
		{"{minimum: 1, maximum: 1}", "1", ""},
		{"{minItems: 4, items: {type: string}}", "[a, null, 1]", "v must have at least 4 items; v.2 has the type number, not string"},
		{"{required: [a], minProperties: 1, properties: {a: {}}}", "{a: null, b: null}", "v must have at least 1 field; v.a is required"},
		{"{required: [a], properties: {a: {default: 1}}}", "{b: 1}", "v.b is not a known field"},
		{"{properties: {a: {}}, x-kubernetes-preserve-unknown-fields: true}", "{b: 1}", ""},
		{"{additionalProperties: {type: string}}", "{b: {}}", "v.b has the type object, not string"},
		{"{$ref: '#/definitions/absent'}", "1", ""},
	} {
		schema, schemaErr := manifest.DecodeMap([]byte("properties: {v: " + test.schema + "}"))
		object, objectErr := manifest.DecodeMap([]byte("{apiVersion: x.io/v1, kind: W, status: 1, v: " + test.value + "}"))
		if schemaErr != nil || objectErr != nil {
			t.Fatal(schemaErr, objectErr)
		}
		violations, known := new(Catalog).Validator(nil, map[string]manifest.Object{"x.io/v1/W": schema})(object)
		var got []string
		for _, violation := range violations {
			got = append(got, strings.Join(violation.Field, ".")+" "+violation.Problem)
		}
		if strings.Join(got, "; ") != test.want || !known {
			t.Errorf("%s on %s gives %q", test.schema, test.value, got)
		}
	}
}
