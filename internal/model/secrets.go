package model

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Hide removes from a tool's message about a unit what it quotes of the values that the unit takes from Secrets.
func (u *Unit) Hide(text string) string { return secret.Redact(text, u.Secrets) }

// OwnSecrets lists what the unit's own Secrets hold, but for stand-ins and the names of its objects, which are no secrets.
func (u *Unit) OwnSecrets() secret.Values {
	var values []string
	public := slices.Clone(u.StandIns)
	for _, object := range u.Objects {
		public = append(public, object.ID().Name, object.ID().Namespace)
		if object.IsSecret() && !object.IsEncrypted() {
			values = slices.AppendSeq(values, maps.Values(object.Data()))
		}
	}
	return secret.Values(nil).With(slices.DeleteFunc(values, func(value string) bool { return value == "" || slices.Contains(public, value) })...)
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
