package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func decoded(t *testing.T, text string) manifest.Object {
	t.Helper()
	object, err := manifest.DecodeMap([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func problemsOf(catalog *Catalog, object manifest.Object, sources Sources) string {
	violations, known := catalog.Validate(object, sources)
	if !known {
		return "no schema"
	}
	var problems []string
	for _, violation := range violations {
		problems = append(problems, strings.Join(violation.Field, "/")+" "+violation.Problem)
	}
	return strings.Join(problems, "; ")
}

func TestCustomResources(t *testing.T) {
	const either = "{type: object, properties: {a: {type: string}, b: {type: string}}, "
	const keyed = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {type: string, default: a}}}}"
	catalog := &Catalog{}
	for _, c := range []struct{ schema, value, want string }{
		{"{type: integer}", "1.0", ""},
		{"{type: integer}", "1.5", "v has the type number, not integer"},
		{"{type: string}", "true", "v has the type boolean, not string"},
		{"{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}", "[]", "v has the type array, not integer or string"},
		{"{type: string, enum: [a]}", "hidden", "v has a value that is not allowed"},
		{"{type: string, maxLength: 2}", "äöü", "v must have at most 2 characters"},
		{"{type: string, pattern: '^a'}", "hidden", "v must match ^a"},
		{"{type: string, pattern: '(?<'}", "a", ""},
		{"{type: string, format: duration}", "12q", "v must be a valid duration"},
		{"{type: string, format: homemade}", "a", ""},
		{"{type: number, minimum: 0.5, exclusiveMinimum: true}", "0.5", "v must be above 0.5"},
		{"{type: array, items: {type: string}}", "[a, null]", "v/1 has the type null, not string"},
		{"{type: string, allOf: [{minLength: 9}]}", "hidden", "v must keep to the bounds that its CRD sets under allOf"},
		{either + "oneOf: [{required: [a]}, {required: [b]}]}", "{a: x, b: x}", "v must have exactly one of a, b"},
		{either + "anyOf: [{required: [a]}, {required: [b]}]}", "{}", "v must have at least one of a, b"},
		{"{type: string, not: {enum: [hidden]}}", "hidden", "v " + forbidden},
		{keyed, "[{k: a}, {}]", "v/1 has the same k as an earlier item"},
		{either + "required: [a]}", "{a: null, b: null, c: x}", "v/a is required; v/b is null; v/c is not a known field"},
		{"{type: object, minProperties: 1, required: [a], properties: {a: {type: integer, default: 1}}}", "{a: null}", ""},
		{"{type: string, nullable: true}", "null", ""},
		{"{x-kubernetes-preserve-unknown-fields: true, properties: {a: " + either + "}}}", "{a: {c: x}, b: null}", ""},
		{"{type: object, additionalProperties: {type: string}}", "{a.b: {}, a: x}", "v/a.b has the type object, not string"},
		{"{$ref: '#/definitions/absent'}", "1", "no schema"},
	} {
		crd := decoded(t, "spec: {group: x.io, names: {kind: W}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {v: "+c.schema+"}}}}]}")
		object := decoded(t, "{apiVersion: x.io/v1, kind: W, metadata: {name: a}, status: null, v: "+c.value+"}")
		if got := problemsOf(catalog, object, Sources{CRD: crd}); got != c.want {
			t.Errorf("%s on %s gives %q", c.schema, c.value, got)
		}
	}
}

func TestKindsOfKubernetes(t *testing.T) {
	pod := func(container string) string {
		return "apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a, " + container + "}]}"
	}
	catalog := &Catalog{}
	for _, c := range []struct{ object, want string }{
		{pod("env: null, resources: {limits: {cpu: 0.5, memory: ' 1Gi'}}, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]"), ""},
		{pod("resources: {limits: {memory: 1GB}}"), "spec/containers/0/resources/limits/memory is not a quantity"},
		{pod("resources: {limits: {cpu: 1}, requests: {cpu: 2}}"), "spec/containers/0/resources/requests/cpu is more than its limit"},
		{pod("env: [{name: A}, {name: A}]"), "spec/containers/0/env/1 has the same name as item 0"},
		{pod("ports: [{containerPort: 53}, {containerPort: 53, protocol: TCP}]"), "spec/containers/0/ports/1 has the same containerPort and protocol as item 0"},
		{pod("imagePullPolicy: never"), "spec/containers/0/imagePullPolicy has a value that is not allowed"},
		{pod("volumeMounts: [{name: a, mountPath: /a}]"), "spec/containers/0/volumeMounts/0/name names no volume"},
		{pod("imagee: b"), "spec/containers/0/imagee is not a known field"},
		{"apiVersion: v1, kind: Secret, data: {a: 'a b'}", "data/a is not base64"},
		{"apiVersion: v1, kind: Secret, data: {a: " + strings.Repeat("YWJj", 300_000) + "}", ""},
		{"apiVersion: v1, kind: ConfigMap, data: {a: " + strings.Repeat("YWJj", 300_000) + "}", "data must hold at most 1 MiB"},
		{"apiVersion: v1, kind: Namespace, metadata: {name: a.b, labels: {A_b: C, c: -d}}", "metadata/labels/c is not a valid label; metadata/name " + nameRule + ", at most 63"},
		{"apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'a:B'}", ""},
		{"apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, spec: {url: 'https://a', secretRef: null}", "spec/secretRef is null"},
	} {
		if got := problemsOf(catalog, decoded(t, "{"+c.object+"}"), Sources{}); got != c.want {
			t.Errorf("%.150s gives %q", c.object, got)
		}
	}
}

func TestNormalise(t *testing.T) {
	catalog := &Catalog{}
	for written, sent := range map[string]string{
		"apiVersion: v1, kind: Secret, odd: 1, data: {a: YQ==, b: YQ==}, stringData: {b: b}": "apiVersion: v1, kind: Secret, data: {a: YQ==, b: Yg==}",
		"apiVersion: v1, kind: Secret, odd: 1, stringData: {b: 1}":                           "",
		"apiVersion: rbac.authorization.k8s.io/v1, kind: Role, odd: 1":                       "",
		"apiVersion: x.io/v1, kind: W, odd: 1":                                               "",
	} {
		if got := catalog.Normalise(decoded(t, "{"+written+"}")); !reflect.DeepEqual(got, decoded(t, "{"+cmp.Or(sent, written)+"}")) {
			t.Errorf("%s is sent as %v", written, got)
		}
	}
}

func TestJSONSchemas(t *testing.T) {
	read := func(address string) (manifest.Object, error) {
		if address != "dir/shared.json" {
			return nil, nil
		}
		return decoded(t, "definitions: {port: {$ref: '#/definitions/number'}, number: {type: integer, maximum: 9}}"), nil
	}
	catalog := &Catalog{}
	for _, c := range []struct{ schema, value, want string }{
		{"{$ref: '#/$defs/word'}", "1", "v has the type number, not string"},
		{"{$ref: 'shared.json#/definitions/port'}", "10", "v must be at most 9"},
		{"{$ref: 'absent.json'}", "1", "it refers to absent.json, which is not there"},
		{"{$ref: '../shared.json#/definitions/port'}", "a", ""},
		{"{$id: 'https://elsewhere.invalid/a', $ref: 'https://elsewhere.invalid/b.json'}", "a", ""},
		{"{allOf: [{$ref: '#/properties/v'}]}", "a", "a $ref leads back to itself"},
		{"{type: object, properties: {next: {$ref: '#/properties/v'}}}", "{next: {next: 1}}", "v/next/next has the type number, not object"},
		{"{type: [integer, 'null']}", "null", ""},
		{"{type: integer}", "null", "v is null"},
		{"{const: udp}", "hidden", "v has a value that is not allowed"},
		{"{minimum: 1, exclusiveMinimum: true}", "1", "v must be above 1"},
		{"{exclusiveMinimum: 1}", "1", "v must be above 1"},
		{"{format: uri}", "/path", ""},
		{"{properties: {id: {type: string}}}", "{id: 1, other: 1}", "v/id has the type number, not string"},
		{"{required: [a, b], properties: {a: {default: 1}}, additionalProperties: false}", "{c: 1}", "v/b is required; v/c is not a known field"},
		{"{oneOf: [{required: [a]}, {required: [b]}]}", "{}", "v must have exactly one of " + allowedForms},
	} {
		root := decoded(t, "{additionalProperties: false, required: [status], $defs: {word: {type: string}}, properties: {v: "+c.schema+"}}")
		compiled, err := CompileJSONSchema("dir/w.json", root, read)
		got := fmt.Sprint(err)
		if err == nil {
			got = problemsOf(catalog, decoded(t, "{apiVersion: x.io/v1, kind: W, metadata: {name: a}, v: "+c.value+"}"), Sources{Fetched: compiled})
		}
		if got != c.want {
			t.Errorf("%s on %s gives %q", c.schema, c.value, got)
		}
	}
}
