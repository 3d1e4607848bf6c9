// Package secret keeps track of values that are secret, encrypted or made up.
//
// A value that cannot be known offline is replaced by a stand-in. A unit's Marks say which stand-ins and which
// values of Secrets went into it. To learn what a unit made of a Secret, it is rendered again with a decoy in
// the place of each value. Package redact, below this one, masks what then differs.
package secret

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Marks say what went into a unit's output. They cover all of it, since flux and helm may put a value anywhere.
type Marks struct {
	// StandIns are the values that were made up for it, or for something that it takes values from.
	StandIns StandIns
	// Secrets are the values that it takes from Secrets, by any path that keeps their text.
	// Tainted is true if any path at all leads to it from a Secret's value.
	Secrets Values
	Tainted bool
	// Sealed has a hash of each encrypted value that it uses, by the stand-in or the name that takes its place.
	Sealed map[string]string
}

// Equal reports whether both say the same.
func (m Marks) Equal(other Marks) bool {
	hasSameValues := slices.Equal(m.StandIns, other.StandIns) && slices.Equal(m.Secrets, other.Secrets)
	return hasSameValues && m.Tainted == other.Tainted && maps.Equal(m.Sealed, other.Sealed)
}

// SealIn is a hash of the encrypted values behind the stand-ins that a text holds, or "".
func (m Marks) SealIn(text string) string {
	seal := ""
	for _, standIn := range m.StandIns.FoundIn(text) {
		seal += m.Sealed[standIn]
	}
	return seal
}

// IsReadable is false for a value that is empty, encrypted or made up.
func (m Marks) IsReadable(value string) bool {
	return value != "" && Seal(value) == "" && !slices.Contains(m.StandIns, value)
}

// IsStandInFor reports whether a value was made up for this key.
func (m Marks) IsStandInFor(key, value string) bool {
	return slices.Contains(m.StandIns, value) && value == StandIn(key)
}

// Inherit adds what an object carries of the marks of the unit that emitted it.
func (m *Marks) Inherit(from Marks, object manifest.Object) {
	m.Tainted = m.Tainted || from.Tainted
	if len(from.StandIns)+len(from.Secrets) == 0 {
		return
	}
	parts := []any{object}
	for _, value := range object.Data() {
		parts = append(parts, value)
	}
	m.AddStandIns(from.StandIns.FoundIn(parts)...)
	m.Secrets = m.Secrets.With(from.Secrets.FoundIn(parts)...)
}

// AddStandIns records values that were made up.
func (m *Marks) AddStandIns(standIns ...string) { m.StandIns = m.StandIns.With(standIns...) }

// MakeUp returns the stand-in for a key, and records it.
func (m *Marks) MakeUp(key string) string {
	m.AddStandIns(StandIn(key))
	return StandIn(key)
}

// AddSecrets records values that are taken from Secrets.
func (m *Marks) AddSecrets(values ...string) {
	m.Secrets = m.Secrets.With(values...)
	m.Tainted = m.Tainted || len(values) > 0
}

// AddSeal records the hash of an encrypted value. An empty one stands for none.
func (m *Marks) AddSeal(name, seal string) {
	if seal == "" {
		return
	}
	if m.Sealed == nil {
		m.Sealed = map[string]string{}
	}
	m.Sealed[name] = seal
}
