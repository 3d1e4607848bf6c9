package model

import (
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

// Hide removes from a sentence about a unit what it quotes of the values that the unit takes from Secrets.
func (u *Unit) Hide(text string) string { return manifest.Redact(text, u.Secrets) }

// Shown is the identity of one of the unit's objects, without what a Secret put into it.
func (u *Unit) Shown(object Object) manifest.ID {
	id := object.ID()
	if written := object.Origin.Written; id.Name != written.Name {
		id.Name = u.Hide(id.Name)
	}
	if strings.Contains(object.Origin.Written.Namespace, "$") {
		id.Namespace = u.Hide(id.Namespace)
	}
	return id
}

// ShownID is the unit's own identity, without what a Secret put into it.
func (u *Unit) ShownID() manifest.ID {
	if u.Parent == nil || len(u.Parent.Secrets) == 0 {
		return u.ID
	}
	if object := u.Parent.Object(u.ID); object != nil {
		return u.Parent.Shown(*object)
	}
	return u.ID
}
