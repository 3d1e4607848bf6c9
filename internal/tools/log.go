package tools

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Secrets has the values of Secrets that a run has read, so that its log can leave them out. The zero value is ready.
type Secrets struct {
	mu     sync.Mutex
	values map[string]bool
}

// Add records values. A nil Secrets keeps none.
func (s *Secrets) Add(values ...string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, value := range values {
		s.values[value] = true
	}
}

// Hide is a slog.HandlerOptions.ReplaceAttr.
func (s *Secrets) Hide(_ []string, attr slog.Attr) slog.Attr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 || slices.Contains([]string{slog.TimeKey, slog.LevelKey, slog.MessageKey}, attr.Key) {
		return attr
	}
	return slog.String(attr.Key, secret.Redact(attr.Value.String(), manifest.SortedKeys(s.values)))
}
