// Package parallel works on several items at once, and returns when all are done.
package parallel

import (
	"cmp"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every item, for at most limit of them at a time.
func Each[T any](limit int, items []T, do func(index int, item T)) {
	if len(items) == 1 {
		do(0, items[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait() // none returns an error
}

// Map is Each with results. The error is that of the first item that has one.
func Map[T, R any](limit int, items []T, do func(item T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	errs := make([]error, len(items))
	Each(limit, items, func(i int, item T) { results[i], errs[i] = do(item) })
	return results, cmp.Or(errs...)
}

// Both runs two functions at once.
func Both(first, second func()) {
	var running sync.WaitGroup
	running.Go(second)
	first()
	running.Wait()
}

// Background owns the work that outlasts the call which starts it. The zero value is ready.
type Background struct {
	mu      sync.Mutex
	running sync.WaitGroup
	closed  bool
}

// Go starts some work. After Close, it does the work before it returns.
func (b *Background) Go(work func()) {
	b.mu.Lock()
	isOpen := !b.closed
	if isOpen {
		b.running.Go(work)
	}
	b.mu.Unlock()
	if !isOpen {
		work()
	}
}

// Close returns when all work has ended.
func (b *Background) Close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	b.running.Wait()
}
