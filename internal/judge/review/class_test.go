package review

import "testing"

func TestTextsMayDifferOnlyBySteps(t *testing.T) {
	c := &classifier{steps: map[string][]step{"1.0": {{"1.1", Versions}}, "aaa": {{"bbb", Digests}}}, lengths: []int{3}}
	for texts, want := range map[[2]string]Class{
		{"x", "x"}:                           None,
		{"1.0@aaa", "1.0@bbb"}:               Digests,
		{"a: 1.0\nb: 1.0", "a: 1.0\nb: 1.1"}: Versions,
		{"1.0", "1.1 "}:                      Config,
		{"1.1", "1.0"}:                       Config,
	} {
		if got := c.ofText(texts[0], texts[1]); got != want {
			t.Errorf("%q: got %s", texts, got)
		}
	}
}
