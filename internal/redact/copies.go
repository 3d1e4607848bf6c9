package redact

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file masks the values of Secrets where they were copied to other objects.

// Masks gives each hidden text a number, so that a reader sees where it recurs and when it changes. The zero value is ready.
type Masks struct {
	numbers map[string]int
	// names has the names and namespaces of objects that hold such a text, as they are shown.
	names map[string]string
}

// Copy is an object that may hold values of Secrets.
type Copy struct {
	Object manifest.Object
	// Decoy is the same object made from other values. What differs in it came from a Secret.
	// Without one, the text of Values is looked for instead.
	Decoy  manifest.Object
	Values []string
}

// hiding is the work on one object.
type hiding struct {
	*Masks
	// values are the longest first, so that none is masked in part.
	values []string
	hidden []string
}

// Both masks two versions of an object. What one of them takes from a Secret is masked in the other too.
func (m *Masks) Both(before, after Copy) (shownBefore, shownAfter manifest.Object) {
	shownBefore, inBefore := m.hide(before)
	shownAfter, inAfter := m.hide(after)
	only := func(texts, others []string) []string {
		return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(others, text) })
	}
	shownBefore, _ = m.hide(Copy{Object: shownBefore, Values: only(inAfter, inBefore)})
	shownAfter, _ = m.hide(Copy{Object: shownAfter, Values: only(inBefore, inAfter)})
	return shownBefore, shownAfter
}

// Inputs masks those inputs of a Flux object that are among these values.
func (m *Masks) Inputs(object manifest.Object, values []string) manifest.Object {
	if object == nil || len(values) == 0 {
		return object
	}
	h := &hiding{Masks: m}
	return object.MapLeaves(func(path []string, leaf any) any {
		isInput := len(path) > 2 && slices.Contains([]string{"inputs", "defaultValues", "values", "postBuild"}, path[1])
		if text := manifest.Scalar(leaf); isInput && manifest.IsTelling(text) && slices.Contains(values, text) {
			return h.mask(text)
		}
		return leaf
	})
}

func (m *Masks) hide(c Copy) (shown manifest.Object, hidden []string) {
	hasNoSecret := c.Decoy == nil && len(c.Values) == 0
	if c.Object == nil || hasNoSecret {
		return c.Object, nil
	}
	h := &hiding{Masks: m, values: slices.Clone(c.Values)}
	slices.SortFunc(h.values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	shown, _ = h.value(map[string]any(c.Object), map[string]any(c.Decoy)).(map[string]any)
	m.Rename(c.Object.ID(), shown.ID())
	return shown, h.hidden
}

// Rename records how an identity is shown.
func (m *Masks) Rename(id, shown manifest.ID) {
	if m.names == nil {
		m.names = map[string]string{}
	}
	if id.Name != shown.Name {
		m.names[id.Name] = shown.Name
	}
	if id.Namespace != shown.Namespace {
		m.names[id.Namespace] = shown.Namespace
	}
}

// ID is an identity as it is shown.
func (m *Masks) ID(id manifest.ID) manifest.ID {
	id.Name = cmp.Or(m.names[id.Name], id.Name)
	id.Namespace = cmp.Or(m.names[id.Namespace], id.Namespace)
	return id
}

// Sentence is a sentence with the names in it as they are shown.
func (m *Masks) Sentence(text string) string {
	if len(m.names) == 0 {
		return text
	}
	return namePattern().ReplaceAllStringFunc(text, func(word string) string { return cmp.Or(m.names[word], word) })
}

func (h *hiding) mask(text string) string {
	if h.numbers == nil {
		h.numbers = map[string]int{}
	}
	if h.numbers[text] == 0 {
		h.numbers[text] = len(h.numbers) + 1
	}
	h.hidden = append(h.hidden, text)
	return fmt.Sprintf("(hidden-%d)", h.numbers[text])
}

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
			if len(decoys) == len(value) {
				kept[i] = h.value(item, decoys[i])
			} else {
				kept[i] = h.value(item, nil)
			}
		}
		return kept
	case string:
		if other, isText := decoy.(string); isText && !strings.Contains(value, "(random") {
			return h.text(value, other)
		}
		return h.byText(value)
	}
	text := manifest.Scalar(value)
	isKnownValue := manifest.IsTelling(text) && slices.Contains(h.values, text)
	isCopy := decoy != nil || isKnownValue
	if value == nil || !isCopy {
		return value
	}
	return h.mask(text)
}

func (h *hiding) fields(fields, decoys map[string]any) map[string]any {
	// The keys that only the decoy has stand for those that it lacks.
	strangers := slices.DeleteFunc(manifest.SortedKeys(decoys), func(key string) bool { return fields[key] != nil })
	kept := make(map[string]any, len(fields))
	for _, key := range manifest.SortedKeys(fields) {
		decoy, isShared := decoys[key]
		shown := key
		if !isShared {
			shown = h.byText(key)
		}
		if !isShared && len(strangers) > 0 {
			decoy = decoys[strangers[0]]
			if shown == key {
				shown = h.text(key, strangers[0])
			}
			strangers = strangers[1:]
		}
		kept[shown] = h.value(fields[key], decoy)
	}
	return kept
}

// text masks what differs between a text and its decoy, and as little else as it can.
func (h *hiding) text(text, decoy string) string {
	for _, value := range h.values {
		if strings.Contains(value, "\n") && strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, h.mask(value))
			decoy = strings.ReplaceAll(decoy, manifest.Decoy(value), h.mask(value))
		}
	}
	lines, others := strings.Split(text, "\n"), strings.Split(decoy, "\n")
	for i, line := range lines {
		switch {
		case len(lines) == len(others):
			lines[i] = h.line(line, others[i])
		case !slices.Contains(others, line):
			lines[i] = h.line(line, "")
		}
	}
	return strings.Join(lines, "\n")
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
			return value != "" && strings.HasPrefix(line, value) && strings.HasPrefix(decoy, manifest.Decoy(value))
		})
		switch {
		case copied >= 0:
			value := h.values[copied]
			shown.WriteString(h.mask(value))
			line, decoy = line[len(value):], decoy[len(manifest.Decoy(value)):]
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
			if manifest.IsTelling(value) && strings.Contains(text, form) {
				text = strings.ReplaceAll(text, form, h.mask(form))
			}
		}
	}
	return text
}

// The patterns are compiled on first use, to keep start-up short.
var (
	copyWord    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)[^\s"',:]+|.`) })
	namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s/,;()]+`) })
)
