package helm

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file tells whether a render depends on its being an install. Many charts ask only in a branch that few values reach.

// failingCall stops a render that reaches it. It has both kinds of quotes, so it is a syntax error inside any string.
const failingCall = "(fail (print `action` \"asked\"))"

func mentionsAction(text []byte) bool {
	namesIt := bytes.Contains(text, []byte("IsInstall")) || bytes.Contains(text, []byte("IsUpgrade"))
	return namesIt || takesWholeRelease(text)
}

// takesWholeRelease holds for {{ toJson .Release }} and {{ index . "Release" }}, but not for {{ .Release.Name }}.
func takesWholeRelease(text []byte) bool {
	endsThere := func(after []byte) bool { return bytes.IndexAny(after, " \t\r\n)|}") == 0 }
	byField := slices.ContainsFunc(bytes.Split(text, []byte(".Release"))[1:], endsThere)
	byName := bytes.Contains(text, []byte(`"Release"`)) || bytes.Contains(text, []byte("`Release`"))
	return (byField || byName) && bytes.Contains(text, []byte("{{"))
}

// withTripwires puts failingCall wherever a template asks. isComplete is false if the chart may also ask in another way.
func (h *Renderer) withTripwires(files map[string]*source.File) (wired map[string]*source.File, isComplete bool) {
	wired = maps.Clone(files)
	for name, file := range files {
		data, _ := file.Read() // staging the chart reports it
		mayMention := mentionsAction(data) || path.Ext(name) == ".tgz"
		if !mayMention || !h.traitsOfOne(name, file).Action {
			continue
		}
		switch {
		case isTemplate(name):
			data = rewriteCalls(data, trip)
			wired[name] = source.NewFile(data)
		case manifest.InOwnChart(name) == valuesFile: // a comment there is never run
			if documents, err := manifest.Documents(data); err == nil { // Helm 4 merges them all
				data = manifest.Encode(map[string]any{"documents": documents})
			}
		default:
			return nil, false
		}
		if mentionsAction(data) {
			return nil, false
		}
	}
	return wired, true
}

func trip(word string) string {
	isField := word[0] == '.' || word[0] == '$'
	if isField && (strings.HasSuffix(word, ".IsInstall") || strings.HasSuffix(word, ".IsUpgrade")) {
		return failingCall
	}
	return word
}
