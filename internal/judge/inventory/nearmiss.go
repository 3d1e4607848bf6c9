package inventory

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// Likeness is how one name can be a slip for another, the likeliest first.
type Likeness int

// The kinds of Likeness.
const (
	Misspelt    Likeness = iota // a letter or two, the separators, or the order of the words
	WordMore                    // one has a word more
	WordSwapped                 // one word is another
	Unlike
)

// NearMiss returns the known name that is most like this one, among those that counts accepts, or "".
func NearMiss(name string, known []string, counts func(string, Likeness) bool) string {
	nearest, best, least := "", Unlike, 0
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		likeness := likenessOf(name, candidate)
		if likeness == Unlike || likeness > best || !counts(candidate, likeness) {
			continue
		}
		if distance := levenshtein.Distance(name, candidate, nil); likeness < best || distance < least {
			nearest, best, least = candidate, likeness, distance
		}
	}
	return nearest
}

func likenessOf(name, other string) Likeness {
	withoutDigits := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "0") }
	if withoutDigits(name+".") == withoutDigits(other+".") { // members of a series
		return Unlike
	}
	words, others := wordsOf(name), wordsOf(other)
	if len(words) < len(others) {
		words, others = others, words
	}
	extra := slices.Clone(words)
	for _, word := range others {
		if at := slices.Index(extra, word); at >= 0 {
			extra = slices.Delete(extra, at, at+1)
		}
	}
	switch {
	case len(extra) == 0 || isMisspelt(strings.Join(words, ""), strings.Join(others, "")):
		return Misspelt
	case len(extra) > 1 || len(words) < 2:
		return Unlike
	case len(words) == len(others):
		return WordSwapped
	}
	return WordMore
}

func isMisspelt(text, other string) bool {
	shorter := min(len(text), len(other))
	if max(len(text), len(other))-shorter > 2 {
		return false
	}
	distance := levenshtein.Distance(text, other, nil)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(text))), slices.Sorted(slices.Values([]byte(other)))) {
		distance = 1 // two letters changed places
	}
	switch {
	case shorter >= 10:
		return distance <= 2
	case shorter >= 3:
		return distance <= 1
	}
	return distance == 0
}

// wordsOf parts a name at its punctuation, and where a capital follows a small letter.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
