package redact

import (
	"encoding/base64"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file holds an object against its decoy, value by value.

// value masks plain data. Its decoy is nil where there is none.
func (h *hiding) value(value, decoy any) any {
	if reflect.DeepEqual(value, decoy) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		decoys, _ := decoy.(map[string]any)
		return h.fields(value, decoys)
	case []any:
		decoys, _ := decoy.([]any)
		kept := make([]any, len(value))
		for i, item := range value {
			switch {
			case len(decoys) == len(value):
				kept[i] = h.value(item, decoys[i])
			case slices.ContainsFunc(decoys, func(other any) bool { return reflect.DeepEqual(item, other) }):
				kept[i] = item
			default:
				kept[i] = h.value(item, nil)
			}
		}
		return kept
	case nil:
		return nil
	case string:
		if other, isText := decoy.(string); isText {
			return h.text(value, other)
		}
	}
	return h.unmatched(value, decoy != nil)
}

// unmatched masks a scalar that the decoy has as something else, or not at all.
func (h *hiding) unmatched(value any, differs bool) any {
	text := manifest.Scalar(value)
	_, isText := value.(string)
	_, isSwitch := value.(bool)
	isInDoubt := h.literals != nil && text != "" && !isSwitch && !h.literals()[text]
	isKnownValue := secret.IsTelling(text) && slices.Contains(h.values, text)
	switch {
	case differs || isInDoubt || isKnownValue:
		return h.mask(text)
	case isText:
		return h.byText(text)
	}
	return value
}

func (h *hiding) fields(fields, decoys map[string]any) map[string]any {
	// The keys that only the decoy has stand for those that it lacks.
	onlyInDecoy := slices.DeleteFunc(manifest.SortedKeys(decoys), func(key string) bool { return fields[key] != nil })
	kept := make(map[string]any, len(fields))
	for _, key := range manifest.SortedKeys(fields) {
		decoy, isShared := decoys[key]
		shown := key
		if !isShared {
			shown = h.key(key)
		}
		if !isShared && len(onlyInDecoy) > 0 {
			decoy = decoys[onlyInDecoy[0]]
			if shown == key {
				shown = h.text(key, onlyInDecoy[0])
			}
			onlyInDecoy = onlyInDecoy[1:]
		}
		kept[shown] = h.value(fields[key], decoy)
	}
	return kept
}

// key masks one that the decoy lacks, as far as it quotes a value in any form.
// With no decoy at all, only a key that reads like a field's or a label's name, or stands in the files, is shown.
func (h *hiding) key(key string) string {
	if shown := h.byText(key); shown != key {
		return shown
	}
	quotesValue := secret.Redact(key, h.values) != key || slices.Contains(h.values, key)
	isInDoubt := h.isBlind && !plainKey().MatchString(key) && !h.literals()[key]
	if quotesValue || isInDoubt {
		return h.mask(key)
	}
	return key
}

// text masks what differs between a text and its decoy, and as little else as it can.
func (h *hiding) text(text, decoy string) string {
	for _, value := range h.values {
		if strings.Contains(value, "\n") && strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, h.mask(value))
			decoy = strings.ReplaceAll(decoy, secret.Decoy(value), h.mask(value))
		}
	}
	lines, others := strings.Split(text, "\n"), strings.Split(decoy, "\n")
	for i, line := range lines {
		candidates, sameLine := others, ""
		if len(lines) == len(others) {
			candidates, sameLine = others[i:i+1], others[i]
		}
		if !slices.ContainsFunc(candidates, func(other string) bool { return isSameButForChance(line, other) }) {
			lines[i] = h.line(line, sameLine)
		}
	}
	return strings.Join(lines, "\n")
}

// isSameButForChance lets each mask of a random value stand for any text, since the decoy has its own random values.
func isSameButForChance(line, decoy string) bool {
	if !strings.Contains(line, "(random") {
		return line == decoy
	}
	return fitsAround(strings.Split(strings.ReplaceAll(line, edited, unstable), unstable), decoy)
}

func (h *hiding) line(line, decoy string) string {
	if line == decoy || strings.TrimSpace(line) == "" {
		return line
	}
	if shown, arePlain := h.plainCopies(line, decoy); arePlain {
		return shown
	}
	words, others := copyWord().FindAllString(line, -1), copyWord().FindAllString(decoy, -1)
	head, tail := commonEnds(words, others)
	middle := strings.Join(words[head:len(words)-tail], "")
	if middle == "" {
		return line
	}
	return strings.Join(words[:head], "") + h.mask(middle) + strings.Join(words[len(words)-tail:], "")
}

// plainCopies masks each value that lies where the decoy has that value's decoy. It is false if anything else differs.
func (h *hiding) plainCopies(line, decoy string) (string, bool) {
	var shown strings.Builder
	for line != "" && decoy != "" {
		copied := slices.IndexFunc(h.values, func(value string) bool {
			return value != "" && strings.HasPrefix(line, value) && strings.HasPrefix(decoy, secret.Decoy(value))
		})
		switch {
		case copied >= 0:
			value := h.values[copied]
			shown.WriteString(h.mask(value))
			line, decoy = line[len(value):], decoy[len(secret.Decoy(value)):]
		case line[0] == decoy[0]:
			shown.WriteByte(line[0])
			line, decoy = line[1:], decoy[1:]
		default:
			return "", false
		}
	}
	return shown.String(), line == decoy
}

// byText masks the telling values that a text holds, as they are or in base64.
func (h *hiding) byText(text string) string {
	for _, value := range h.values {
		for _, form := range []string{value, strings.TrimSpace(value), base64.StdEncoding.EncodeToString([]byte(value))} {
			if secret.IsTelling(value) && strings.Contains(text, form) {
				text = strings.ReplaceAll(text, form, h.mask(form))
			}
		}
	}
	return text
}

// The patterns are compiled on first use, to keep start-up short.
var (
	copyWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)[^\s"',:]+|.`) })
	plainKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[a-z]+([A-Z][a-z]+|[./-][a-z]+|\.k8s)*([A-Z]{2,4}s?)?$`)
	})
)
