package fetch

import (
	"strings"
	"sync"
)

// Trust knows what the baseline fetches, for a change whose author may not use this machine's logins or network.
// It learns until it is sealed. A nil Trust allows everything.
type Trust struct {
	mu     sync.Mutex
	known  map[string]bool
	sealed bool
}

// Allows reports whether the baseline uses a URL, or anything else that makes requests. It goes by the exact text.
func (t *Trust) Allows(name string) bool {
	if t == nil {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[string]bool{}
	}
	name = strings.TrimRight(name, "/")
	if !t.sealed {
		t.known[name] = true
	}
	return t.known[name]
}

// Seal ends the learning. It comes before anything of the change is read.
func (t *Trust) Seal() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sealed = true
}
