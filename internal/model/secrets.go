package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Secrets are values of Secrets, in order.
type Secrets []string

// With returns these and more.
func (s Secrets) With(more ...string) Secrets { return Secrets(StandIns(s).With(more...)) }

// FoundIn returns those that some key or string of plain data holds, in any case.
func (s Secrets) FoundIn(value any) Secrets {
	if len(s) == 0 {
		return nil
	}
	var found []string
	manifest.EachString(value, func(text string) {
		text = strings.ToLower(text)
		for _, secret := range s {
			if strings.Contains(text, strings.ToLower(secret)) {
				found = append(found, secret)
			}
		}
	})
	return Secrets(nil).With(found...)
}

// Hide removes from a tool's message about a unit what it quotes of the values that the unit takes from Secrets.
func (u *Unit) Hide(text string) string { return manifest.Redact(text, u.Secrets) }

// OwnSecrets lists what the unit's own Secrets hold, but for stand-ins and the names of its objects, which are no secrets.
func (u *Unit) OwnSecrets() Secrets {
	var values []string
	public := slices.Clone(u.StandIns)
	for _, object := range u.Objects {
		public = append(public, object.ID().Name, object.ID().Namespace)
		if object.IsSecret() && !object.IsEncrypted() {
			values = slices.AppendSeq(values, maps.Values(object.Data()))
		}
	}
	return Secrets(nil).With(slices.DeleteFunc(values, func(value string) bool { return value == "" || slices.Contains(public, value) })...)
}

// Literals has the unit's own name and the keys and values that stand in its files as they are, which no Secret can have shaped.
func (u *Unit) Literals() map[string]bool {
	literals := map[string]bool{u.ID.Name: true, u.ID.Namespace: true}
	if u.Survey == nil {
		return literals
	}
	literals[u.Survey.Overlay.TargetNamespace] = true
	for _, document := range u.Survey.Documents {
		if fields, _ := document.Content.(map[string]any); manifest.Object(fields).IsSecret() {
			continue
		}
		manifest.MapLeaves(document.Content, func(path []string, leaf any) any {
			literals[manifest.Scalar(leaf)] = true
			for _, key := range path {
				literals[key] = true
			}
			return leaf
		})
	}
	return literals
}
