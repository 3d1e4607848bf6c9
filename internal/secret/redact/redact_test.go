package redact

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

// Whatever else a Secret or a patch for one holds, its value is not shown, and a change to it is.
func FuzzConceal(f *testing.F) {
	f.Add("password", "a: b\nc")
	f.Fuzz(func(t *testing.T, key, value string) {
		const marker = "hunter2"
		if strings.Contains(key, marker) {
			return
		}
		objectsWith := func(value string) manifest.Object {
			secret := map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{key: value}}
			return manifest.Object{"embedded": []any{secret}, "patch": string(manifest.Encode(secret))}
		}
		before, after := SecretsOfBoth(objectsWith(value+marker), objectsWith(marker+value+"2"))
		if shown := fmt.Sprint(before, after); strings.Contains(shown, marker) || before["patch"] == after["patch"] || reflect.DeepEqual(before["embedded"], after["embedded"]) {
			t.Errorf("got %s", shown)
		}
	})
}

func TestChanceKeepsTheShape(t *testing.T) {
	first := manifest.Object{"list": []any{"same", "x1"}, "count": 1, "drawn-1": "a", "lines": "a\nb\nz"}
	again := manifest.Object{"list": []any{"same", "y2"}, "count": 2, "drawn-2": "a", "lines": "a\nc\nd\nz"}
	if got := fmt.Sprint(Chance(first, again)); got != "map[count:(random) lines:a\n(random)\nz list:[same (random)]]" {
		t.Error(got)
	}
}

func TestMisplacedValuesOfASecretAreMasked(t *testing.T) {
	secret, _ := manifest.DecodeMap([]byte("{apiVersion: v1, kind: Secret, stringdata: {a: hunter2}, metadata: {name: kept, data: hunter2, labels: {data: {a: hunter2}}}}"))
	if got := fmt.Sprint(Secrets(secret)); strings.Contains(got, "hunter2") || !strings.Contains(got, "kept") {
		t.Error(got)
	}
}
