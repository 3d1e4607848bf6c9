package release

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the second render of a chart, which shows what came from chance or the clock.

// variant says how a chart's templates are changed for a render.
type variant int

const (
	asWritten variant = iota
	laterClock
	laterClockAndFixedDraws
)

func (b *Builder) renderRedrawn(ctx context.Context, job Job) (output Output, err error) {
	// A chart may need its draws to be real, for names that differ or as an index.
	for _, job.variant = range []variant{laterClockAndFixedDraws, laterClock} {
		if output, err = b.render(ctx, job); err == nil {
			break
		}
	}
	return output, err
}

func (v variant) rewrite(word string) string {
	if v == laterClockAndFixedDraws {
		word = fixDraw(word)
	}
	return shiftClock(word)
}

// shiftClock makes "now" differ from the real one in every field.
func shiftClock(word string) string {
	if rest, isNow := strings.CutPrefix(word, "now"); isNow && (rest == "" || rest[0] == '.') {
		return "(now | dateModify `-9876h31m29s`)" + rest
	}
	return word
}

// fixDraw replaces a random function with one that takes the same arguments, since two short draws agree too often.
func fixDraw(word string) string {
	switch word {
	case "randInt":
		return "max" // the upper bound is never drawn
	case "randAlpha", "randAlphaNum", "randNumeric", "randAscii":
		return "printf `%.[2]*[1]s` `" + strings.Repeat(manifest.Drawn, 256) + "`"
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
