package values

import (
	"slices"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func decode(t *testing.T, text string) manifest.Object {
	t.Helper()
	fields, err := manifest.DecodeMap([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestOverrides(t *testing.T) {
	for set, want := range map[string]bool{
		"{a: {b: 1}}": true, "{a: {b: null}}": true, "{a: null}": true, "{a: text}": true,
		"{a: {}}": false, "{a: {c: 1}}": false, "{a: {b: {c: 1}}}": false, "{}": false,
	} {
		if got := Overrides(decode(t, set), []string{"a", "b"}); got != want {
			t.Errorf("%s: %t", set, got)
		}
	}
}

func TestLeavesAreSpeltAsSetTakesThem(t *testing.T) {
	var keys []string
	for _, leaf := range Leaves(decode(t, "{a: {example.com/b: 1, list: [{c: 1}], empty: {}}}")) {
		keys = append(keys, leaf.Key())
	}
	if want := []string{"a.empty", `a.example\.com/b`, "a.list"}; !slices.Equal(keys, want) {
		t.Errorf("got %q", keys)
	}
}

func TestFactsIgnorePositions(t *testing.T) {
	facts := func(text string) Facts { return FactsOf(model.Object{Object: decode(t, text)}) }
	apart := facts(`{args: [a, b], file: "x\ny"}`).Apart(facts(`{args: [new, a, b], file: "y\nx"}`))
	if len(apart) != 1 || apart[Fact{Field: "args[]", Text: "new"}] != 1 {
		t.Errorf("got %v", apart)
	}
}
