package secret

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// LogFilter has the values of Secrets that a run has read, so that its log can leave them out. The zero value is ready.
type LogFilter struct {
	mu     sync.Mutex
	values map[string]bool
}

// Add records values. A nil filter keeps none.
func (s *LogFilter) Add(values ...string) {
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
func (s *LogFilter) Hide(_ []string, attr slog.Attr) slog.Attr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 || slices.Contains([]string{slog.TimeKey, slog.LevelKey, slog.MessageKey}, attr.Key) {
		return attr
	}
	return slog.String(attr.Key, Redact(attr.Value.String(), manifest.SortedKeys(s.values)))
}
