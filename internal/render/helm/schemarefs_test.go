package helm

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferencesLeadToCopies(t *testing.T) {
	for name, c := range map[string]struct{ address, schema, want string }{
		"only within":         {"", `{"$ref": "#/a", "$schema": "http://json-schema.org/draft-07/schema#"}`, "[] false"},
		"a URL":               {"", `{"$ref": "https://a.example/s.json#/b"}`, "[https://a.example/s.json] false"},
		"relative to an id":   {"", `{"$id": "https://a.example/x/v.json", "items": [{"$ref": "../s.json"}]}`, "[https://a.example/s.json] false"},
		"relative to its URL": {"https://a.example/x/v.json", `{"$ref": "s.json"}`, "[https://a.example/x/s.json] false"},
		"a part of itself":    {"", `{"$defs": {"a": {"$id": "https://a.example/a"}}, "$ref": "https://a.example/a"}`, "[] false"},
		"a property's name":   {"", `{"properties": {"default": {"$ref": "https://a.example/s"}, "$ref": {}}}`, "[https://a.example/s] false"},
		"a path":              {"", `{"$ref": "../s.json"}`, "[] true"},
		"a file":              {"https://a.example/v", `{"$dynamicRef": "file:///etc/passwd"}`, "[] true"},
		"behind a file's id":  {"https://a.example/v", `{"$id": "file:///etc/", "$ref": "passwd"}`, "[] true"},
		"hidden in data":      {"", `{"$ref": "#/default", "default": {"$ref": "https://a.example/s"}}`, "[] true"},
		"no JSON":             {"", `{`, "[] false"},
	} {
		local := localise([]byte(c.schema), c.address)
		if got := fmt.Sprint(local.urls, local.readsFiles); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
		if !local.readsFiles && strings.Contains(string(local.text), "a.example") {
			t.Errorf("%s: helm would make a request: %s", name, local.text)
		}
	}
}
