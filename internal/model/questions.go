package model

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
)

// This file reads the questions that a chart's templates ask about the cluster's APIs.

// The patterns are compiled on first use, to keep start-up short.
var (
	// Its groups are the name of ".Has", the format of a printf there, and the name of "has NAME .Capabilities.APIVersions".
	apiQuestion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.Capabilities\.APIVersions\.Has\s+(?:"([^"\\]*)"|\(printf\s+"([^"%\\]*))|\bhas\s+"([^"\\]*)"\s+[$\w.]*\.Capabilities\.APIVersions`)
	})
	otherUse = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.Capabilities(?:\.KubeVersion|\.HelmVersion|\.TillerVersion)?|"Capabilities"`)
	})
	flatGroup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\((?:"[^"\\]*"|[\w.$\s|])*\)`) })
)

// questionsIn takes any use of .Capabilities that it does not understand to ask for everything.
func questionsIn(text []byte) Traits {
	var found Traits
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("Capabilities")) {
			continue
		}
		for _, match := range apiQuestion().FindAllSubmatch(line, -1) {
			ask := APIPattern(slices.Concat(match[1], match[3]))
			if match[2] != nil {
				ask = APIPattern(match[2]) + "*"
			}
			found.Asks = lists.Union(found.Asks, []APIPattern{ask})
		}
		rest := apiQuestion().ReplaceAll(line, nil)
		for _, use := range otherUse().FindAll(rest, -1) {
			isWhole := !bytes.HasSuffix(use, []byte("Version"))
			found.KubeVersion = found.KubeVersion || isWhole || bytes.HasSuffix(use, []byte("KubeVersion"))
			if isWhole {
				found.Asks = lists.Union(found.Asks, []APIPattern{AnyAPI})
			}
		}
	}
	return found
}

// Argument is where a question has the name that it asks for: a string, or a call of printf in parentheses.
type Argument struct{ Start, End int }

// ArgumentsIn finds those of the questions that TraitsOf understands, except for a printf that is too intricate to tell its end.
func ArgumentsIn(text []byte) []Argument {
	var arguments []Argument
	for _, match := range apiQuestion().FindAllSubmatchIndex(text, -1) {
		argument := Argument{Start: max(match[2], match[6]) - len(`"`), End: max(match[3], match[7]) + len(`"`)}
		if format := match[4]; format >= 0 {
			start := bytes.LastIndexByte(text[:format], '(')
			argument = Argument{Start: start, End: start + len(flatGroup().Find(text[start:]))}
		}
		overlaps := len(arguments) > 0 && argument.Start < arguments[len(arguments)-1].End
		if argument.End > argument.Start && !overlaps {
			arguments = append(arguments, argument)
		}
	}
	return arguments
}
