package helm

import (
	"regexp"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// This file has the other renders of a chart, which show what came from chance or the clock.

// variantsFor lists the ways to change a chart for one kind of chance, the best first.
func variantsFor(chance job.Chance) []variant {
	switch chance {
	case job.OtherChance: // a chart may need its random values to be real, for names that differ or as an index
		return []variant{laterClockAndFixedRandom, laterClock}
	case job.FrozenChance:
		return []variant{frozen}
	}
	return []variant{asWritten}
}

// variant says how a chart's templates are changed for a render.
type variant int

const (
	asWritten variant = iota
	laterClock
	laterClockAndFixedRandom
	frozen
)

func (v variant) rewrite(word string) string {
	switch v {
	case laterClockAndFixedRandom:
		return shiftClock(fixRandom(word))
	case frozen:
		return freeze(fixRandom(word))
	}
	return shiftClock(word)
}

// fixRandom replaces a random function with one that takes the same arguments, since two short random values agree too often.
func fixRandom(word string) string {
	filler := func(count int) string { return strings.Repeat(model.RandomFiller, count) }
	switch word {
	case "randInt":
		return "max" // the upper bound never comes up
	case "randAlpha", "randAlphaNum", "randNumeric", "randAscii":
		return "printf `%.[2]*[1]s` `" + filler(256) + "`"
	case "uuidv4":
		return "(print `" + strings.Join([]string{filler(8), filler(4), filler(4), filler(4), filler(12)}, "-") + "`)"
	}
	return word
}

// freeze replaces the clock, and each other random function with one whose result follows from its arguments.
func freeze(word string) string {
	switch word {
	case "randBytes", "shuffle", "genPrivateKey", "htpasswd", "bcrypt", "encryptAES", "ago":
		return "cat"
	case "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		return "coalesce (dict `Cert` `cert` `Key` `key`)"
	}
	return replaceNow(word, "(toDate `2006-01-02` `2001-02-03`)")
}

// shiftClock makes "now" differ from the real one in every field.
func shiftClock(word string) string { return replaceNow(word, "(now | dateModify `-9876h31m29s`)") }

func replaceNow(word, replacement string) string {
	if word == "now" || strings.HasPrefix(word, "now.") {
		return replacement + strings.TrimPrefix(word, "now")
	}
	return word
}

// The patterns are compiled on first use, to keep start-up short.
var templatePatterns = sync.OnceValues(func() (action, token *regexp.Regexp) {
	return regexp.MustCompile(`(?s)\{\{.*?\}\}`), regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|/\*.*?\*/|[\w.$]+`)
})

// rewriteCalls passes each word of a template's actions through rewrite. A string or a comment is one word.
func rewriteCalls(template []byte, rewrite func(word string) string) []byte {
	action, token := templatePatterns()
	return []byte(action.ReplaceAllStringFunc(string(template), func(code string) string { return token.ReplaceAllStringFunc(code, rewrite) }))
}
