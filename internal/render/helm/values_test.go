package helm

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/strvals"
)

// A flag must name, in Helm's own parser, the key that it came from.
func FuzzIntegerFlags(f *testing.F) {
	f.Add(`a.b,c=d[e]\`, int64(10_000_000))
	f.Fuzz(func(t *testing.T, key string, number int64) {
		if key == "" || !utf8.ValidString(key) { // no targetPath gives such a key
			return
		}
		values := map[string]any{"top": map[string]any{key: []any{number}}}
		parsed, err := strvals.Parse(strings.TrimPrefix(integerFlags(values, "")[0], "--set="))
		if err != nil || !reflect.DeepEqual(parsed, values) {
			t.Errorf("%v gives %v, %v", integerFlags(values, ""), parsed, err)
		}
	})
}
