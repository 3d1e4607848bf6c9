// Package store keeps results and downloads on disk between runs. It is disposable, so any fault is a miss.
package store

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

// Section is a directory of the store.
type Section string

// The sections of the store.
const (
	Renders   Section = "renders"
	Downloads Section = "downloads"
	Tools     Section = "tools"
)

// Store is a cache directory, safe for concurrent runs. A nil Store holds nothing.
//
// Each entry is sealed with a key derived from its inputs. That finds any
// damage, and a rendered Secret is readable only to someone who has its source.
type Store struct {
	dir   string
	wrote atomic.Bool
}

// Open returns the store in dir, which is created on the first write.
func Open(dir string) *Store { return &Store{dir: dir} }

// DefaultDir is the store's place in the user's cache directory.
func DefaultDir() (string, error) {
	base, err := os.UserCacheDir()
	return filepath.Join(base, "kubectl-flux-local"), err
}

// path gives, for example, DIR/renders/9f86d081….
func (s *Store) path(section Section, key cache.Key) string {
	name := cache.Sum(append([]byte("name"), key[:]...))
	return filepath.Join(s.dir, string(section), hex.EncodeToString(name[:]))
}

func sealer(key cache.Key) (cipher.AEAD, error) {
	secret := cache.Sum(append([]byte("seal"), key[:]...))
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Get returns an entry, or false if it is missing or damaged.
func (s *Store) Get(section Section, key cache.Key) ([]byte, bool) {
	if s == nil {
		return nil, false
	}
	name := s.path(section, key)
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	sealed, readErr := os.ReadFile(name)
	seal, sealErr := sealer(key)
	if readErr != nil || sealErr != nil {
		return nil, false
	}
	data, err := seal.Open(sealed[:0], nil, sealed, nil)
	if now := time.Now(); err == nil && now.Sub(info.ModTime()) > time.Hour {
		_ = os.Chtimes(name, now, now) // Trim goes by the time of last use
	}
	return data, err == nil
}

// IsEmpty reports whether nothing was ever stored in a section.
func (s *Store) IsEmpty(section Section) bool {
	if s == nil {
		return true
	}
	_, err := os.Stat(filepath.Join(s.dir, string(section)))
	return err != nil
}

// Put stores an entry, whole or not at all. A store that cannot be written costs only time.
func (s *Store) Put(section Section, key cache.Key, data []byte) {
	if s == nil {
		return
	}
	name := s.path(section, key)
	seal, err := sealer(key)
	if err != nil || os.MkdirAll(filepath.Dir(name), 0o700) != nil {
		return
	}
	if WriteWhole(name, seal.Seal(nil, nil, data, nil), 0o600) == nil {
		s.wrote.Store(true)
	}
}

// Remove drops an entry.
func (s *Store) Remove(section Section, key cache.Key) {
	if s != nil {
		_ = os.Remove(s.path(section, key)) // there may be none
	}
}

const stagingPrefix = ".staging-"

// WriteWhole replaces a file in one step, so that no reader sees part of it.
func WriteWhole(name string, data []byte, perm fs.FileMode) error {
	staged, err := os.CreateTemp(filepath.Dir(name), stagingPrefix)
	if err != nil {
		return err
	}
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Chmod(perm), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), name)
	}
	if err != nil {
		_ = os.Remove(staged.Name()) // the first error is the one to report
	}
	return err
}
