package reconcile

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// compose gives each entry of valuesFrom a ConfigMap whose one key holds the entry's name.
func compose(specText string) (values, error) {
	object, err := manifest.DecodeMap([]byte("spec: {" + specText + "}"))
	spec, specErr := manifest.Spec[manifest.ReleaseSpec](object)
	if err = errors.Join(err, specErr); err != nil {
		return values{}, err
	}
	for i := range spec.ValuesFrom {
		spec.ValuesFrom[i].Kind = manifest.ConfigMap
	}
	return composeValues(spec, "default", nil, func(reference manifest.DataReference) data {
		return data{keys: map[string]string{"values.yaml": reference.Name}, unknown: reference.Name == "unknown"}
	})
}

func TestValuesFollowTheController(t *testing.T) {
	for spec, want := range map[string]string{
		// Merging.
		`valuesFrom: [{name: "{a: {x: 1, z: 1}, l: [1]}"}, {name: "{a: {z: 2}, l: [2]}"}], values: {a: {w: null}}`: `{"a":{"w":null,"x":1,"z":2},"l":[2]}`,
		`valuesFrom: [{name: "a: 1", valuesKey: absent, optional: true}]`:                                          `{}`,
		// Who wins where spec.values also sets the targeted key.
		`valuesFrom: [{name: from, targetPath: a}], values: {a: inline}`:                                       `{"a":"inline"}`,
		`valuesFrom: [{name: from, targetPath: a.b}], values: {a: {b: inline}}`:                                `{"a":{"b":"from"}}`,
		`valuesFrom: [{name: "a: {}"}, {name: from, targetPath: a.b}], values: {a: {b: inline}}`:               `{"a":{"b":"inline"}}`,
		`valuesFrom: [{name: from, targetPath: c}, {name: from, targetPath: a.b}], values: {a: {b: inline}}`:   `{"a":{"b":"inline"},"c":"from"}`,
		`valuesFrom: [{name: from, targetPath: "env[0].value"}], values: {env: [{value: inline}, {value: k}]}`: `{"env":[{"value":"from"},{"value":"k"}]}`,
		// The content is read like --set.
		`valuesFrom: [{name: "TRUE", targetPath: a}, {name: "-5", targetPath: b}, {name: "007", targetPath: c}, {name: "12\n", targetPath: d}]`: `{"a":true,"b":-5,"c":"007","d":"12\n"}`,
		`valuesFrom: [{name: "'12'", targetPath: a}, {name: "{x,1}", targetPath: b}, {name: 'x\,z', targetPath: 'c\.d'}]`:                       `{"a":"12","b":["x",1],"c.d":"x,z"}`,
		`valuesFrom: [{name: "'a,{b}'", targetPath: 'k\.l', literal: true}]`:                                                                    `{"k.l":"'a,{b}'"}`,
		`valuesFrom: [{name: unknown}, {name: unknown, targetPath: a, valuesKey: PASS}]`:                                                        `{"a":"placeholder-pass"}`,
	} {
		values, err := compose(spec)
		if got, _ := json.Marshal(values.Map); err != nil || string(got) != want {
			t.Errorf("%s\ngives %s, %v\nwant  %s", spec, got, err, want)
		}
	}
}

func TestValuesErrorsQuoteNoValue(t *testing.T) {
	reference := manifest.DataReference{Kind: manifest.Secret, Name: "s", TargetPath: "a"}
	_, err := composeValues(manifest.ReleaseSpec{ValuesFrom: []manifest.DataReference{reference}}, "default", nil,
		func(manifest.DataReference) data {
			return data{keys: map[string]string{"values.yaml": "x,hunter2"}}
		})
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "Secret default/s") {
		t.Errorf("got %v", err)
	}
}
