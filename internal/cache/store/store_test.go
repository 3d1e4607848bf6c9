package store

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

func TestDamageIsAMiss(t *testing.T) {
	store, key, other := Open(t.TempDir()), cache.KeyOf("test", 1), cache.KeyOf("test", 2)
	store.Put(Renders, key, []byte("a secret"))
	store.Put(Renders, other, []byte("another"))
	name := store.path(Renders, key)
	sealed, _ := os.ReadFile(name)
	info, _ := os.Stat(name)
	if data, ok := store.Get(Renders, key); !ok || string(data) != "a secret" || bytes.Contains(sealed, data) || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %q from %q, mode %s", data, sealed, info.Mode())
	}
	swapped, _ := os.ReadFile(store.path(Renders, other))
	damaged := [][]byte{swapped, append(bytes.Clone(sealed), 0)}
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, sealed[:i])
	}
	for _, content := range damaged {
		_ = os.WriteFile(name, content, 0o600)
		if data, ok := store.Get(Renders, key); ok {
			t.Fatalf("%x gives %q", content, data)
		}
	}
}

func TestKeysKeepInputsApart(t *testing.T) {
	keys := map[cache.Key]bool{cache.KeyOf("a", "b", "c"): true, cache.KeyOf("a", "bc"): true, cache.KeyOf("ab", "c"): true, cache.KeyOf("a", []string{"b", "c"}): true, cache.KeyOf("a", 1): true, cache.KeyOf("a", "1"): true}
	if len(keys) != 6 {
		t.Errorf("6 inputs give %d keys", len(keys))
	}
}

func TestTrimAndClean(t *testing.T) {
	store := Open(t.TempDir())
	for days := range 5 {
		used := time.Now().AddDate(0, 0, -days)
		store.Put(Renders, cache.KeyOf("test", days), make([]byte, 1000))
		_ = os.Chtimes(store.path(Renders, cache.KeyOf("test", days)), used, used)
	}
	foreign := filepath.Join(store.dir, string(Renders), "notes.txt")
	_ = os.WriteFile(foreign, nil, 0o600)
	wantEntries := func(want int) {
		t.Helper()
		if got := store.Usage()[0].Entries; got != want {
			t.Errorf("%d entries, want %d", got, want)
		}
		_ = os.Remove(filepath.Join(store.dir, "trimmed"))
	}
	store.Trim(84*time.Hour, MaxSize)
	wantEntries(4)
	store.Get(Renders, cache.KeyOf("test", 3)) // which makes it recent
	store.Trim(MaxAge, 2500)
	wantEntries(2)
	if _, ok := store.Get(Renders, cache.KeyOf("test", 3)); !ok {
		t.Error("the entry that was used last is gone")
	}
	err := store.Clean()
	wantEntries(0)
	if _, statErr := os.Stat(foreign); err != nil || statErr != nil {
		t.Errorf("clean: %v; a file that is not ours: %v", err, statErr)
	}
}

func TestMemoComputesOnce(t *testing.T) {
	var memo cache.Memo[string, int32]
	var calls atomic.Int32
	var readers sync.WaitGroup
	for range 20 {
		readers.Go(func() {
			if value, _ := memo.Do("key", func() (int32, error) { return calls.Add(1), nil }); value != 1 {
				t.Errorf("got %d", value)
			}
		})
	}
	readers.Wait()
}
