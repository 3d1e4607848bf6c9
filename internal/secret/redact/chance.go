package redact

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// unstable stands for whatever two renders of one release disagree on.
const unstable = "(random)"

// edited is such a mask where it hides an edit.
const edited = "(random, edited)"

// Chance returns an object with each part masked that differs in a second render of it.
func Chance(object, again manifest.Object) manifest.Object {
	calm, _ := withoutNoise(map[string]any(object), map[string]any(again)).(map[string]any)
	return calm
}

// withoutNoise returns value with each part masked that differs in a second render.
func withoutNoise(value, again any) any {
	if reflect.DeepEqual(value, again) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		if other, ok := again.(map[string]any); ok {
			kept := make(map[string]any, len(value))
			for key, field := range value {
				if _, inBoth := other[key]; inBoth {
					kept[key] = withoutNoise(field, other[key])
				}
			}
			return kept
		}
	case []any:
		if other, ok := again.([]any); ok && len(other) == len(value) {
			kept := make([]any, len(value))
			for i, item := range value {
				kept[i] = withoutNoise(item, other[i])
			}
			return kept
		}
	case string:
		if other, ok := again.(string); ok && utf8.ValidString(value) {
			return maskLines(value, other)
		}
	}
	return unstable
}

// maskLines masks as little as it can, so that a real change beside a random value still shows.
func maskLines(text, again string) string {
	// Keys and certificates agree in some lines by chance, so each is masked whole.
	withoutRandomKeys := func(text, other string) string {
		return pemPattern().ReplaceAllStringFunc(text, func(block string) string {
			if strings.Contains(other, block) {
				return block
			}
			return unstable
		})
	}
	text, again = withoutRandomKeys(text, again), withoutRandomKeys(again, text)
	lines := maskParts(strings.Split(text, "\n"), strings.Split(again, "\n"), maskWords)
	return strings.Join(slices.CompactFunc(lines, func(a, b string) bool { return a == b && strings.TrimSpace(a) == unstable }), "\n")
}

// maskParts masks the parts that differ. If there are not as many on each side, all between the common ends is one mask.
func maskParts(parts, others []string, mask func(part, other string) string) []string {
	if len(parts) == len(others) {
		for i := range parts {
			if parts[i] != others[i] {
				parts[i] = mask(parts[i], others[i])
			}
		}
		return parts
	}
	head, tail := commonEnds(parts, others)
	return slices.Concat(parts[:head], []string{unstable}, parts[len(parts)-tail:])
}

// commonEnds counts the parts that agree at the start, and at the end.
func commonEnds(parts, others []string) (head, tail int) {
	shorter := min(len(parts), len(others))
	for head < shorter && parts[head] == others[head] {
		head++
	}
	for head+tail < shorter && parts[len(parts)-1-tail] == others[len(others)-1-tail] {
		tail++
	}
	return head, tail
}

// The patterns are compiled on first use, to keep start-up short.
var (
	// A date or a time is one word, since any part of it could agree by chance.
	wordPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?|\d\d:\d\d(?::\d\d)?|[^ \t"',;@&:=-]+|.`)
	})
	pemPattern    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)-----BEGIN .*?-----END [A-Z0-9 ]+-----`) })
	fillerPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + model.RandomFiller + `{3,}`) })
	maskRun       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(random\)(?:[:=-]*\(random\))*=*`) })
)

func maskWords(line, other string) string {
	words := maskParts(wordPattern().FindAllString(line, -1), wordPattern().FindAllString(other, -1), maskWord)
	return maskRun().ReplaceAllString(strings.Join(words, ""), unstable)
}

// maskWord keeps the text around random strings, if the second render shows where those are.
func maskWord(word, other string) string {
	around := fillerPattern().Split(other, -1)
	if len(around) < 2 || !fitsAround(around, word) {
		return unstable
	}
	return strings.Join(around, unstable)
}

// fitsAround reports whether a text is these parts in order, with anything between them.
func fitsAround(parts []string, text string) bool {
	if len(parts) == 1 {
		return text == parts[0]
	}
	rest, fits := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if fits {
			_, rest, fits = strings.Cut(rest, part)
		}
	}
	return fits && strings.HasSuffix(rest, parts[len(parts)-1])
}

// MarkEdits returns the new version of an object, with a mark on each mask that hides an edit.
// The frozen versions are renders in which chance and the clock give the same values on both sides.
func MarkEdits(before, after, frozenBefore, frozenAfter manifest.Object) manifest.Object {
	return after.MapLeaves(func(path []string, leaf any) any {
		text, _ := leaf.(string)
		if !strings.Contains(text, unstable) || before.At(path...) != text {
			return leaf
		}
		if reflect.DeepEqual(frozenBefore.At(path...), frozenAfter.At(path...)) {
			return leaf
		}
		return strings.ReplaceAll(text, unstable, edited)
	})
}

// HasRandomValue reports whether Chance has masked anything in plain data.
func HasRandomValue(value any) (found bool) {
	manifest.EachString(value, func(text string) { found = found || strings.Contains(text, unstable) || strings.Contains(text, edited) })
	return found
}
