package secret

import (
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// StandInPrefix starts every stand-in. A real value may start with it too.
const StandInPrefix = "placeholder-"

// StandIn returns the value that replaces one which cannot be known offline.
// It is a valid DNS label, and differs for each key so that names made from it never collide.
func StandIn(key string) string {
	const longest = 40 // leaves room in a 63-character label for what surrounds it
	words := manifest.Words(key)
	name := StandInPrefix + strings.Join(words, "-")
	if len(words) > 0 && len(name) <= longest && strings.ToUpper(strings.Join(words, "_")) == key {
		return name
	}
	// The name alone no longer tells this key from its look-alikes.
	return strings.TrimRight(name[:min(len(name), longest-7)], "-") + "-" + cache.Fingerprint(key)[:6]
}

// StandIns are values that a maker made up, in order. A real value that merely looks like one is not among them.
type StandIns []string

// With returns these and more.
func (s StandIns) With(more ...string) StandIns { return lists.Union(s, more) }

// In reports whether a text, or any key or string of plain data, was made from one of them.
func (s StandIns) In(value any) bool { return len(s.FoundIn(value)) > 0 }

// FoundIn returns those from which a text, or any key or string of plain data, was made.
// Substitution and templates may have changed their case.
func (s StandIns) FoundIn(value any) StandIns {
	if len(s) == 0 {
		return nil
	}
	var found []string
	manifest.EachString(value, func(text string) {
		text = strings.ToLower(text)
		for _, standIn := range s {
			if strings.Contains(text, standIn) {
				found = append(found, standIn)
			}
		}
	})
	return StandIns(nil).With(found...)
}
