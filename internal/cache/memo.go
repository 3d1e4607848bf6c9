package cache

import "sync"

// Memo computes each value once in a run, however many goroutines ask. The zero value is ready.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*Promise[V]
}

// Promise is a value that one goroutine computes and others wait for.
type Promise[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Keep delivers the value. The goroutine that claimed the promise calls it exactly once.
func (p *Promise[V]) Keep(value V, err error) {
	p.value, p.err = value, err
	close(p.done)
}

// Wait returns the value once it is delivered.
func (p *Promise[V]) Wait() (V, error) {
	<-p.done
	return p.value, p.err
}

// Claim returns the promise for a key, and whether the caller is the one to keep it.
func (m *Memo[K, V]) Claim(key K) (promise *Promise[V], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if promise, ok := m.entries[key]; ok {
		return promise, false
	}
	if m.entries == nil {
		m.entries = map[K]*Promise[V]{}
	}
	m.entries[key] = &Promise[V]{done: make(chan struct{})}
	return m.entries[key], true
}

// Do returns the value for a key, computing it if nobody has.
func (m *Memo[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	promise, mine := m.Claim(key)
	if mine {
		promise.Keep(compute())
	}
	return promise.Wait()
}

// Find returns the promise for a key, or nil if nobody has claimed it.
func (m *Memo[K, V]) Find(key K) *Promise[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries[key]
}

// Peek returns a value that has been computed without error. It never waits.
func (m *Memo[K, V]) Peek(key K) (value V, isKnown bool) {
	promise := m.Find(key)
	if promise == nil {
		return value, false
	}
	select {
	case <-promise.done:
		return promise.value, promise.err == nil
	default:
		return value, false
	}
}
