package diff

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

func TestNoiseIsMaskedNarrowly(t *testing.T) {
	for _, c := range [][3]string{ // one render, another, what is compared
		{"user=me password=Ab1 port=1", "user=me password=Zx9 port=1", "user=me password=(random) port=1"},
		{"kept\nat 2020-01-02T03:04:05", "kept\nat 2021-01-02T03:04:06", "kept\nat (random)"},
		{"prodAbcd.x", "prodqqqq.x", "prod(random).x"},
		{"12Abcd", "34qqqq", "(random)"},
		{"kept\n-----BEGIN KEY-----\nab\nsame\n-----END KEY-----\n", "kept\n-----BEGIN KEY-----\ncd\nsame\n-----END KEY-----\n", "kept\n(random)\n"},
	} {
		if got := withoutNoise(c[0], c[1]); got != c[2] {
			t.Errorf("%q gives %q", c, got)
		}
	}
}

func TestQuantity(t *testing.T) {
	for text, want := range map[string]float64{"1Ki": 1024, "1.5G": 1.5e9, "2k": 2000, "1e3": 1000, "5": 5, "": 0, "i": 0, "${SIZE}": 0} {
		if got := quantity(text); got != want {
			t.Errorf("%s is %g, want %g", text, got, want)
		}
	}
}

// Whatever else a Secret or a patch for one holds, its value is not shown, and a change to it is.
func FuzzConceal(f *testing.F) {
	f.Add("password", "a: b\nc")
	f.Fuzz(func(t *testing.T, key, value string) {
		const marker = "hunter2"
		if strings.Contains(key, marker) {
			return
		}
		holders := func(value string) manifest.Object {
			secret := map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{key: value}}
			return manifest.Object{"embedded": []any{secret}, "patch": string(manifest.Encode(secret))}
		}
		before, after := concealBoth(holders(value+marker), holders(marker+value+"2"))
		if shown := fmt.Sprint(before, after); strings.Contains(shown, marker) || before["patch"] == after["patch"] || reflect.DeepEqual(before["embedded"], after["embedded"]) {
			t.Errorf("got %s", shown)
		}
	})
}
