package model

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Vocabulary is what a chart and its subcharts say of their values.
type Vocabulary struct {
	// Defaults has each subchart's under its name too.
	Defaults manifest.Object
	// Subcharts are the keys under which a chart's own .Values begin.
	Subcharts []string
	// Words are the fields and the quoted words in the templates' actions.
	Words map[string]bool
	// Paths has each path that follows .Values, and every start of one.
	Paths map[string]bool
	// Pairs has "a.b" for each field b that follows an a in any other chain, and ".b" for each quoted b, which may follow any.
	Pairs map[string]bool
	// Ends are the fields that are used whole: printed, ranged over or handed on.
	Ends map[string]bool
}

// Read adds the words of a template.
func (v *Vocabulary) Read(template string) {
	action, chain, quoted := vocabularyPatterns()
	for _, code := range action.FindAllString(template, -1) {
		for _, written := range chain.FindAllString(code, -1) {
			fields := strings.Split(written, ".")
			root := slices.Index(fields, "Values")
			for i, field := range fields[1:] {
				v.Words[field] = true
				if root >= 0 && i >= root {
					v.Paths[strings.Join(fields[root+1:i+2], ".")] = true
				} else if fields[i] != "" {
					v.Pairs[fields[i]+"."+field] = true
				}
			}
			v.Ends[fields[len(fields)-1]] = true
		}
		for _, match := range quoted.FindAllStringSubmatch(code, -1) {
			for word := range strings.SplitSeq(match[1], ".") {
				v.Words[word] = true
				v.Pairs["."+word] = true
			}
		}
	}
}

// WithinChart is a path of values as the templates of its own chart or subchart spell it.
func (v *Vocabulary) WithinChart(path []string) []string {
	for i, key := range slices.Backward(path) {
		if slices.Contains(v.Subcharts, key) {
			return path[i+1:]
		}
	}
	return path
}

// Spells reports whether a template has this path after .Values.
func (v *Vocabulary) Spells(path []string) bool {
	return v.Paths[strings.Join(v.WithinChart(path), ".")]
}

// Declares reports whether the defaults have this path, even as null.
func (v *Vocabulary) Declares(path []string) bool {
	_, found := v.Defaults.Map(path[:len(path)-1]...)[path[len(path)-1]]
	return found
}

// NewVocabulary returns one that knows no word yet.
func NewVocabulary(defaults manifest.Object) *Vocabulary {
	return &Vocabulary{Defaults: defaults, Words: map[string]bool{}, Paths: map[string]bool{}, Pairs: map[string]bool{}, Ends: map[string]bool{}}
}

// The patterns are compiled on first use, to keep start-up short.
var compiledVocabulary = sync.OnceValue(func() [3]*regexp.Regexp {
	return [3]*regexp.Regexp{regexp.MustCompile(`(?s)\{\{.*?\}\}`), regexp.MustCompile(`(?:\.\w+)+`), regexp.MustCompile("[\"`]([\\w./-]+)[\"`]")}
})

func vocabularyPatterns() (action, chain, quoted *regexp.Regexp) {
	patterns := compiledVocabulary()
	return patterns[0], patterns[1], patterns[2]
}
