package cache

import (
	"encoding/json"
	"testing"
)

func TestOtherDataHasAnotherKey(t *testing.T) {
	type fields = map[string]any
	seen := map[Key]any{}
	for _, value := range []any{
		nil, "", "1", json.Number("1"), true, "true", []any{}, []any{nil}, []any{"a", "b"}, []any{[]any{"a"}, "b"},
		fields{}, fields{"a": nil}, fields{"a": "b"}, fields{"b": "a"}, fields{"a": fields{}, "b": "c"}, fields{"a": fields{"b": "c"}},
	} {
		key := KeyOf("test", value)
		if other, isTaken := seen[key]; isTaken || key != KeyOf("test", value) {
			t.Errorf("%#v has the key of %#v, or none that stays", value, other)
		}
		seen[key] = value
	}
}
