package store

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

// The bounds that a run trims the store to.
const (
	MaxAge  = 30 * 24 * time.Hour
	MaxSize = 2 << 30
)

// Usage is what one section holds.
type Usage struct {
	Section Section
	Entries int
	Bytes   int64
}

type entry struct {
	path string
	info fs.FileInfo
}

// entries lists only files that the store wrote, since --cache-dir may name any directory.
func (s *Store) entries(sections ...Section) []entry {
	var found []entry
	for _, section := range sections {
		dir := filepath.Join(s.dir, string(section))
		files, _ := os.ReadDir(dir) // a section that cannot be read is empty
		for _, file := range files {
			name, err := hex.DecodeString(file.Name())
			isEntry := err == nil && len(name) == len(cache.Key{})
			ours := isEntry || strings.HasPrefix(file.Name(), stagingPrefix)
			if info, err := file.Info(); ours && err == nil {
				found = append(found, entry{filepath.Join(dir, file.Name()), info})
			}
		}
	}
	return found
}

func allSections() []Section { return []Section{Renders, Downloads, Tools} }

// Usage measures each section.
func (s *Store) Usage() []Usage {
	var usages []Usage
	for _, section := range allSections() {
		usage := Usage{Section: section}
		for _, e := range s.entries(section) {
			usage.Entries++
			usage.Bytes += e.info.Size()
		}
		usages = append(usages, usage)
	}
	return usages
}

// Clean removes every entry.
func (s *Store) Clean() error {
	for _, e := range s.entries(allSections()...) {
		if err := os.Remove(e.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Trim drops entries that were not used within maxAge, then the least recently
// used beyond maxSize. It works at most once an hour, and only after a write.
func (s *Store) Trim(maxAge time.Duration, maxSize int64) {
	if s == nil || !s.wrote.Load() {
		return
	}
	stamp := filepath.Join(s.dir, "trimmed")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < time.Hour {
		return
	}
	if WriteWhole(stamp, nil, 0o600) != nil {
		return
	}
	entries := s.entries(allSections()...)
	slices.SortFunc(entries, func(a, b entry) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	for _, e := range entries {
		age := time.Since(e.info.ModTime())
		abandoned := strings.HasPrefix(e.info.Name(), stagingPrefix) && age > time.Hour
		if maxSize -= e.info.Size(); maxSize < 0 || age > maxAge || abandoned {
			_ = os.Remove(e.path) // another run may have been faster
		}
	}
}
