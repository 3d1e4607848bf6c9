package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestSplitting(t *testing.T) {
	if got := fmt.Sprintf("%q", splitOutsideBraces("a, b={c,d}/e,f")); got != `["a" "b={c,d}/e" "f"]` {
		t.Error(got)
	}
	if got := fmt.Sprintf("%q", splitAssignments("A=1,2,B=x=y")); got != `["A=1,2" "B=x=y"]` {
		t.Error(got)
	}
}

// Splitting loses nothing but the spaces around items.
func FuzzSplitting(f *testing.F) {
	f.Add("a={b,c}},D=e, {")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Join(strings.Fields(strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")), "")
		if strings.Join(splitOutsideBraces(text), ",") != text || strings.Join(splitAssignments(text), ",") != text {
			t.Errorf("%q gives %q and %q", text, splitOutsideBraces(text), splitAssignments(text))
		}
	})
}
