package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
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
	Unit   *model.Unit
	// Decoy is the same object made from other values. What differs in it came from a Secret.
	// If a unit that uses Secrets has none, any value may have.
	Decoy manifest.Object
}

// IsBlind reports whether nothing shows which of the object's values came from a Secret.
func (c Copy) IsBlind() bool { return c.Object != nil && c.Unit.Tainted && c.Decoy == nil }

// hiding is the work on one object.
type hiding struct {
	*Masks
	// values are the longest first, so that none is masked in part.
	values []string
	// literals gives the values that are not masked for want of a decoy. It is nil if only the text of values is looked for.
	literals func() map[string]bool
	// isBlind is true if a Secret may have shaped the object, and there is no decoy.
	isBlind bool
	hidden  []string
}

// Both masks two versions of an object. What one of them takes from a Secret is masked in the other too.
func (m *Masks) Both(before, after Copy) (shownBefore, shownAfter manifest.Object) {
	if before.IsBlind() || after.IsBlind() { // both alike, so that what stays the same looks the same
		before.Decoy, after.Decoy = nil, nil
		shownBefore, _ = m.hideCopy(before)
		shownAfter, _ = m.hideCopy(after)
		return shownBefore, shownAfter
	}
	shownBefore, shownAfter = before.Object, after.Object
	var inBefore, inAfter []string
	if before.Decoy != nil {
		shownBefore, inBefore = m.hideCopy(before)
	}
	if after.Decoy != nil {
		shownAfter, inAfter = m.hideCopy(after)
	}
	only := func(texts, others []string) []string {
		return lists.Without(texts, func(text string) bool { return slices.Contains(others, text) })
	}
	return m.hideTexts(shownBefore, only(inAfter, inBefore)), m.hideTexts(shownAfter, only(inBefore, inAfter))
}

// HandedOn masks, in two versions of a Flux object, the inputs that its unit makes a Secret of on any of these sides.
// A field that is masked in one is masked in the other too, since the unit may not have rendered there.
func (m *Masks) HandedOn(before, after manifest.Object, id manifest.ID, sides ...*model.Snapshot) (shownBefore, shownAfter manifest.Object) {
	var values []string
	for _, side := range sides {
		for _, u := range receiversOf(side, id) {
			values = append(values, u.OwnSecrets()...)
		}
	}
	if len(values) == 0 {
		return before, after
	}
	fields := map[string]bool{}
	find := func(path []string, leaf any) any {
		isInput := len(path) > 2 && slices.Contains([]string{"inputs", "defaultValues", "values", "postBuild"}, path[1])
		if text := manifest.Scalar(leaf); isInput && secret.IsTelling(text) && slices.Contains(values, text) {
			fields[fmt.Sprint(path)] = true
		}
		return leaf
	}
	before.MapLeaves(find)
	after.MapLeaves(find)
	h := &hiding{Masks: m}
	hide := func(object manifest.Object) manifest.Object {
		if object == nil {
			return nil
		}
		return object.MapLeaves(func(path []string, leaf any) any {
			if text := manifest.Scalar(leaf); fields[fmt.Sprint(path)] && !strings.HasPrefix(text, "(hidden") {
				return h.mask(text)
			}
			return leaf
		})
	}
	return hide(before), hide(after)
}

// receiversOf lists the units that take values from an object.
func receiversOf(side *model.Snapshot, id manifest.ID) []*model.Unit {
	if id.Group == manifest.OperatorGroup && !id.IsUnit() {
		return side.Select(func(u *model.Unit) bool { return u.Is(manifest.ResourceSet) })
	}
	if u := side.Unit(id); u != nil {
		return []*model.Unit{u}
	}
	return nil
}

func (m *Masks) hideCopy(c Copy) (shown manifest.Object, hidden []string) {
	if c.Object == nil {
		return nil, nil
	}
	h := &hiding{Masks: m, values: longestFirst(c.Unit.Secrets), literals: sync.OnceValue(c.Unit.Literals), isBlind: c.IsBlind()}
	decoy := c.Decoy
	if decoy == nil {
		decoy = h.identityOf(c.Object)
	}
	shown = h.object(c.Object, decoy)
	return shown, h.hidden
}

// identityOf stands for a decoy that is missing. It vouches only for what names the object, and for that only if it quotes no value.
func (h *hiding) identityOf(object manifest.Object) manifest.Object {
	identity := manifest.Object{"apiVersion": object["apiVersion"], "kind": object["kind"]}
	for _, field := range []string{"name", "namespace"} {
		if text := object.Text("metadata", field); text != "" && secret.Redact(text, h.values) == text {
			identity = identity.With(text, "metadata", field)
		}
	}
	return identity
}

func (m *Masks) hideTexts(object manifest.Object, texts []string) manifest.Object {
	if object == nil || len(texts) == 0 {
		return object
	}
	return (&hiding{Masks: m, values: longestFirst(texts)}).object(object, nil)
}

func (h *hiding) object(object, decoy manifest.Object) manifest.Object {
	var shown manifest.Object
	shown, _ = h.value(map[string]any(object), map[string]any(decoy)).(map[string]any)
	h.rename(object.ID(), shown.ID())
	return shown
}

func longestFirst(values []string) []string {
	return slices.SortedFunc(slices.Values(values), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

// rename records how an identity is shown.
func (m *Masks) rename(id, shown manifest.ID) {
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

// It is compiled on first use, to keep start-up short.
var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s/,;()]+`) })
