package test

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

var mutations = flag.Int("mutations", 120, "how many mutations of each valid object are held against the API server")

//go:embed testdata/valid.yaml
var validObjects []byte

// pathsIn lists the places of all values below one.
func pathsIn(value any, at []string) [][]string {
	var paths [][]string
	visit := func(step string, inner any) {
		path := append(slices.Clone(at), step)
		paths = append(append(paths, path), pathsIn(inner, path)...)
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range manifest.SortedKeys(value) {
			visit(key, value[key])
		}
	case []any:
		for i, item := range value {
			visit(strconv.Itoa(i), item)
		}
	}
	return paths
}

// otherValues are slips that people make with a value of this type, and then values of any type.
func otherValues(value any) []any {
	var slips []any
	switch value := value.(type) {
	case string:
		slips = []any{strings.ToUpper(value), strings.ToLower(value), value + "B", value + " x", "", strings.Repeat("a", 300)}
	case json.Number:
		slips = []any{json.Number("-1"), json.Number("0"), json.Number("70000"), json.Number("9999999999"), json.Number("1.5"), value.String()}
	case bool:
		slips = []any{!value, strconv.FormatBool(value)}
	case []any:
		slips = []any{[]any{}, slices.Concat(value, value[:min(1, len(value))]), slices.Concat(value, []any{nil}), slices.Repeat(value, 9)}
	case map[string]any:
		extended := maps.Clone(value)
		extended["extra"] = "a"
		slips = []any{map[string]any{}, extended, []any{value}}
	}
	return slices.Concat(slips, slips, []any{nil, nil, "text", json.Number("7"), true, []any{"a"}, map[string]any{"a": "b"}})
}

// mutated makes one change to a copy of an object, and says which.
func mutated(random *rand.Rand, object manifest.Object) (manifest.Object, string) {
	copied := object.Clone()
	paths := slices.DeleteFunc(pathsIn(map[string]any(copied), nil), func(path []string) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name"}, strings.Join(path, "."))
	})
	path := paths[random.IntN(len(paths))]
	last := path[len(path)-1]
	old := copied.At(path...)
	others := otherValues(old)
	other := others[random.IntN(len(others))]
	what := fmt.Sprintf("%s is %.60v", strings.Join(path, "."), other)
	switch parent := copied.At(path[:len(path)-1]...).(type) {
	case []any:
		index, _ := strconv.Atoi(last)
		parent[index] = other
	case map[string]any:
		switch parent[last] = other; random.IntN(8) {
		case 0:
			delete(parent, last)
			what = strings.Join(path, ".") + " is removed"
		case 1:
			delete(parent, last)
			parent[last+"s"] = old
			what = strings.Join(path, ".") + " is misspelt"
		}
	}
	return copied, what
}

type tally struct{ tried, refused, found int }

// Each object goes to the server as a Kustomization would send it. Run it with -v for the shares that the docs give.
func TestMutationsAreRefusedAsTheAPIServerRefusesThem(t *testing.T) {
	t.Parallel()
	_, apply := startAPIServer(t)
	objects, err := manifest.Decode(validObjects)
	if err != nil {
		t.Fatal(err)
	}
	catalog := &schema.Catalog{}
	own := objects[0]
	var custom, builtIn tally
	for i, valid := range objects[1:] {
		counts, sources := &builtIn, schema.Sources{CRD: catalog.ShippedCRD(valid.ID())}
		if valid.Kind() == own.DefinedKind().Kind {
			sources.CRD = own
		}
		if sources.CRD != nil {
			counts = &custom
			if answer := apply(sources.CRD, false); !answer.OK() {
				t.Fatalf("the CRD of %s: %s", valid.Kind(), answer.Message())
			}
		}
		if answer := apply(catalog.Normalise(valid), true); !answer.OK() {
			t.Fatalf("%s is not valid: %s", valid.ID(), answer.Message())
		}
		random := rand.New(rand.NewPCG(1, uint64(i)))
		for range *mutations {
			object, what := mutated(random, valid)
			violations, _ := catalog.Validate(object, sources)
			violations = slices.DeleteFunc(violations, func(v schema.Violation) bool { return v.Cause == schema.Unknown && catalog.IsNormalised(object) })
			answer := apply(catalog.Normalise(object), true)
			counts.tried++
			switch {
			case answer.OK() && len(violations) > 0:
				t.Errorf("%s, %s: the server accepts it, but we find %+v", valid.Kind(), what, violations[0])
			case answer.OK():
			case len(violations) > 0:
				counts.refused++
				counts.found++
			default:
				counts.refused++
				t.Logf("missed: %s, %s: %.200s", valid.Kind(), what, answer.Message())
			}
		}
	}
	t.Logf("custom resources: %+v; built-in kinds: %+v", custom, builtIn)
	if custom.found*100 < custom.refused*95 || custom.refused < custom.tried/3 {
		t.Errorf("we find %d of the %d refusals of custom resources", custom.found, custom.refused)
	}
	if builtIn.found*100 < builtIn.refused*70 {
		t.Errorf("we find %d of the %d refusals of built-in kinds", builtIn.found, builtIn.refused)
	}
}
