package textdiff

import (
	"strings"
	"testing"
)

func TestAbridged(t *testing.T) {
	filler := strings.Repeat("same, ", 100)
	lines := []Line{
		{Op: ' ', Text: filler}, {Op: '-', Text: "key: " + filler + "old " + filler + "1"}, {Op: '+', Text: "key: " + filler + "new " + filler + "2"},
		{Op: '+', Text: filler},
	}
	got := Abridged([]Hunk{{Lines: lines}})[0].Lines
	const was = "key: same, same, same, same, same, same…same, same, same, same, same, same, old same, same, same, same, same, same…same, same, same, same, same, same, 1"
	if got[1].Text != was || got[2].Text != strings.NewReplacer("old", "new", "1", "2").Replace(was) {
		t.Errorf("%s\n%s", got[1].Text, got[2].Text)
	}
	if len(got[0].Text) > longLine+len(ellipsis) || got[3].Text != filler || lines[0].Text != filler {
		t.Error("only context and changed lines are cut, in a copy")
	}
}
