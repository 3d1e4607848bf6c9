package walk

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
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
		if manifest.IsTelling(text) {
			swaps = append(swaps, text, manifest.Decoy(text))
			u.record(strings.ToLower(manifest.Decoy(text)))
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
				return json.Number(manifest.Decoy(manifest.Scalar(leaf)))
			case !isText:
				return leaf
			case slices.Contains(copied, text):
				return manifest.Decoy(text)
			}
			return swap.Replace(text)
		})}
	}
}

// copiedTexts lists, the longest first, the values of a unit's Secrets that its other objects hold.
// A replacement can also take a part of a value, so each word counts where the files do not have the text around it.
func copiedTexts(u *model.Unit) []string {
	var values, words []string
	for _, value := range u.OwnSecrets() {
		values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
		words = append(words, strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
	}
	literals := u.Literals()
	copied := map[string]bool{}
	look := func(_ []string, leaf any) any {
		text := manifest.Scalar(leaf)
		if _, isSwitch := leaf.(bool); isSwitch || text == "" {
			return leaf
		}
		holds := func(value string) bool { return manifest.IsTelling(value) && strings.Contains(text, value) }
		hasWhole := false
		for _, value := range values {
			isPart := manifest.IsTelling(text) && strings.Contains(value, text)
			isCopy := isPart || text == value
			if holds(value) {
				copied[value], hasWhole = true, true
			} else if isCopy && !literals[text] {
				copied[text], hasWhole = true, true
			}
		}
		for _, word := range words {
			if !hasWhole && !literals[text] && holds(word) {
				copied[word] = true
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
