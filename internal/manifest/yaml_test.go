package manifest

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestDocumentsFollowKubernetes(t *testing.T) {
	for text, want := range map[string]string{
		"a: yes\non: 0644\nv: 1.10":               `[{"a":true,"true":420,"v":1.1}]`,
		"big: 9007199254740993\nm: 1000000":       `[{"big":9007199254740993,"m":1000000}]`,
		"---\n# c\n--- # c\na: 1\n...\n---\nb: 2": `[{"a":1},{"b":2}]`,
		"a: |\n  ---\n  x\n":                      `[{"a":"---\nx\n"}]`,
		"\ufeffa: 1\r\n---\r\nb: 2\r\n":           `[{"a":1},{"b":2}]`,
		"\xff\xfea\x00:\x00 \x001\x00":            `[{"a":1}]`,
		"x: &x {a: 1, b: 1}\nz: {<<: *x, b: 2}":   `[{"x":{"a":1,"b":1},"z":{"a":1,"b":2}}]`,
		`{"a": "\/\ud83d\ude00"}`:                 `[{"a":"/😀"}]`,
		"day: 2020-01-02":                         `[{"day":"2020-01-02"}]`,
	} {
		if got, err := Documents([]byte(text)); err != nil || asJSON(got) != want {
			t.Errorf("%q gives %s, %v; want %s", text, asJSON(got), err, want)
		}
	}
}

func TestSyntaxErrorsQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb: hunter2\n\tc: 1": "line 4: invalid YAML",
		"a: 1\n---\nb: {{ hunter2 }}":   "quote a value that starts with {{ (document 2)",
		"a: *hunter2":                   "quote a value that starts with *",
		"a: !!int hunter2":              "does not fit its tag",
		"a: hunter2\xe9":                "save the file as UTF-8",
		"a: .inf":                       "no infinity",
	} {
		if _, err := Documents([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestListsAreFlattened(t *testing.T) {
	objects, err := Decode([]byte("{kind: List, items: [{kind: A}, {kind: BList, items: [{kind: B}]}]}\n---\n{kind: AllowList}"))
	if got := asJSON(objects); err != nil || got != `[{"kind":"A"},{"kind":"B"},{"kind":"AllowList"}]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func trickyStrings() []string {
	return []string{
		"", " ", "a", "yes", "N", "~", "null", "<<", "=", "1", "1.10", "0644", "0x1f", "1e3", "1_000", "-.5", ".inf", "1:30", "2020-01-02", "2020-01-02T03:04:05Z",
		"a: b", "a #b", "a:", "-", "- a", "---", "...", "*a", "&a", "!a", "{a}", "'", `"`, `\`, "a\tb", "a\r\nb", "a\nb", "a\n", "a\n\n", " a\nb", "\na", "a \nb ",
		"a\n  \n", "\x1b[31m", "\x7f", "\u0085", "\u2028", "\ufeff", "\ufffd", "é😀", strings.Repeat("long ", 300),
	}
}

// What Encode writes must read back the same, here and in the library that Kubernetes uses.
func FuzzEncode(f *testing.F) {
	for _, text := range trickyStrings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) { // a decoded manifest has no such string
			return
		}
		value := map[string]any{"list": []any{text, []any{text}, map[string]any{text: text}}, "map": map[string]any{text: []any{text}}}
		var theirs any
		ours, err := Documents(Encode(value))
		if err = errors.Join(err, yaml.Unmarshal(Encode(value), &theirs)); err != nil || !reflect.DeepEqual(ours, []any{value}) || !reflect.DeepEqual(theirs, value) {
			t.Errorf("%q is written as\n%s\nand read as %q, %v", text, Encode(value), ours, err)
		}
		for _, line := range Lines(value) {
			if strings.ContainsFunc(line.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
				t.Errorf("a line for people has a control character: %q", line.Text)
			}
		}
	})
}

// Whatever decodes is plain JSON, and survives being written again.
func FuzzDocuments(f *testing.F) {
	f.Add([]byte("a: &a {b: [1, 2.5, true, null, ''], c: {}}\nd: {<<: *a}\n---\n- - x\n  - []\n"))
	f.Add([]byte(`{"kind": "List", "items": [{"kind": "Secret", "apiVersion": "v1", "data": {"a": "\/"}, "spec": {"image": "a:b"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if line, _ := Locate(data).Line(ID{}, "a", "0"); line < 0 {
			t.Errorf("line %d", line)
		}
		documents, _ := Documents(data)
		for _, document := range documents {
			again, err := Documents(Encode(document))
			if _, jsonErr := json.Marshal(document); jsonErr != nil || err != nil || len(again) != 1 {
				t.Errorf("%s: %v, %v", Encode(document), jsonErr, err)
			}
		}
	})
}

func TestLinesKnowTheirFields(t *testing.T) {
	object, _ := DecodeMap([]byte(`{spec: {containers: [{name: app, args: [x]}], script: "a\t \nb\r\n"}}`))
	var got []string
	for _, line := range Lines(object) {
		got = append(got, strings.TrimSpace(line.Text)+" @"+line.Field.String())
	}
	want := []string{
		"spec: @spec", "containers: @spec.containers", "- args: @spec.containers[app].args", "- x @spec.containers[app].args[0]",
		"name: app @spec.containers[app].name", "script: | @spec.script", "a @spec.script", `b\r @spec.script`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
