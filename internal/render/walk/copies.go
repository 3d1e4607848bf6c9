package walk

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file follows the values that a build itself copies from its Secrets to other objects, by replacements or vars.

// followCopies marks a unit with what it copies. On the side of decoys it swaps those texts, as if its Secrets had had other values.
func (c *Cluster) followCopies(u *unit) {
	if !u.Survey.CopiesSecrets() {
		return
	}
	copied := copiedTexts(&u.Unit)
	asker{c, u}.reveal(copied...)
	if !c.side.decoys || len(copied) == 0 {
		return
	}
	var swaps []string
	for _, text := range copied {
		if secret.IsTelling(text) {
			swaps = append(swaps, text, secret.Decoy(text))
			u.record(strings.ToLower(secret.Decoy(text)))
		}
	}
	swap := strings.NewReplacer(swaps...)
	u.Objects = slices.Clone(u.Objects)
	for i, object := range u.Objects {
		if object.IsSecret() {
			continue
		}
		u.Objects[i] = model.Object{Origin: object.Origin, Object: object.MapLeaves(func(path []string, leaf any) any {
			text, isText := leaf.(string)
			switch {
			case len(path) == 1: // its kind and version
				return leaf
			case !isText && slices.Contains(copied, manifest.Scalar(leaf)):
				return json.Number(secret.Decoy(manifest.Scalar(leaf)))
			case !isText:
				return leaf
			case slices.Contains(copied, text):
				return secret.Decoy(text)
			}
			return swap.Replace(text)
		})}
	}
}

// copiedTexts lists, the longest first, the values of a unit's Secrets that its other objects hold.
// A replacement can also take a part of a value, so each part counts where the files do not have the text around it.
func copiedTexts(u *model.Unit) []string {
	var values, parts []string
	for _, value := range u.OwnSecrets() {
		values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
		parts = append(parts, partsOf(value)...)
	}
	literals := u.Literals()
	copied := map[string]bool{}
	look := func(_ []string, leaf any) any {
		text := manifest.Scalar(leaf)
		if _, isSwitch := leaf.(bool); isSwitch || text == "" {
			return leaf
		}
		holds := func(value string) bool { return secret.IsTelling(value) && strings.Contains(text, value) }
		hasWhole := false
		for _, value := range values {
			isPart := secret.IsTelling(text) && strings.Contains(value, text)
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
	for _, object := range u.Objects {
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
	return slices.Compact(slices.Sorted(slices.Values(parts)))
}
