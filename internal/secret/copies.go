package secret

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file follows the values that a build itself copies from its Secrets to other objects, by replacements or vars.

// Copied lists, the longest first, those of the values that objects other than Secrets hold. literals are the texts of their files.
// A replacement can also take a part of a value, so each part counts where the files do not have the text around it.
func Copied(secrets Values, objects []manifest.Object, literals map[string]bool) []string {
	var values, parts []string
	for _, value := range secrets {
		values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
		parts = append(parts, partsOf(value)...)
	}
	copied := map[string]bool{}
	look := func(_ []string, leaf any) any {
		text := manifest.Scalar(leaf)
		if _, isSwitch := leaf.(bool); isSwitch || text == "" {
			return leaf
		}
		holds := func(value string) bool { return IsTelling(value) && strings.Contains(text, value) }
		hasWhole := false
		for _, value := range values {
			isPart := IsTelling(text) && strings.Contains(value, text)
			isCopy := isPart || text == value
			if holds(value) {
				copied[value], hasWhole = true, true
			} else if isCopy && !literals[text] {
				copied[text], hasWhole = true, true
			}
		}
		if hasWhole || literals[text] {
			return leaf
		}
		own := partsOf(text)
		for _, part := range parts {
			if holds(part) {
				copied[part] = true
			} else if len(part) > 1 && slices.Contains(own, part) { // too short to be looked for anywhere else
				copied[text] = true
			}
		}
		return leaf
	}
	for _, object := range objects {
		if !object.IsSecret() {
			object.MapLeaves(look)
		}
	}
	return slices.SortedStableFunc(slices.Values(manifest.SortedKeys(copied)), func(a, b string) int { return len(b) - len(a) })
}

// partsOf lists a text, its words, and what any one of its other characters, as a delimiter, would cut it into.
func partsOf(text string) []string {
	isDelimiter := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	parts := append(strings.FieldsFunc(text, isDelimiter), text)
	tried := map[rune]bool{}
	for _, r := range text {
		if isDelimiter(r) && !tried[r] {
			tried[r] = true
			parts = append(parts, strings.Split(text, string(r))...)
		}
	}
	return lists.Set(parts)
}

// DecoyCopies returns a function that swaps the copied texts in an object, as if the Secrets had had other values.
func (m *Marks) DecoyCopies(copied []string) func(manifest.Object) manifest.Object {
	var swaps []string
	for _, text := range lists.Filter(copied, IsTelling) {
		swaps = append(swaps, text, m.DecoyFor(text))
	}
	swap := strings.NewReplacer(swaps...)
	swapLeaf := func(path []string, leaf any) any {
		text, isText := leaf.(string)
		switch {
		case len(path) == 1: // its kind and version
			return leaf
		case !isText && slices.Contains(copied, manifest.Scalar(leaf)):
			return json.Number(Decoy(manifest.Scalar(leaf)))
		case !isText:
			return leaf
		case slices.Contains(copied, text):
			return Decoy(text)
		}
		return swap.Replace(text)
	}
	return func(object manifest.Object) manifest.Object {
		if object.IsSecret() {
			return object
		}
		return object.MapLeaves(swapLeaf)
	}
}
