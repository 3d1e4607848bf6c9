// Package parallel works on several items at once, and returns when all are done.
package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// Each calls do for every item, for at most limit of them at a time.
func Each[T any](limit int, items []T, do func(index int, item T)) {
	if len(items) == 1 {
		do(0, items[0])
		return
	}
	// A goroutine takes one item after another, since a new one spends longer on growing its stack than many items take.
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(limit, len(items)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				do(i, items[i])
			}
		})
	}
	workers.Wait()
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
