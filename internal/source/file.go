package source

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// MaxFileSize bounds any one file that is read.
const MaxFileSize = 32 << 20

// TooLarge is the error for a file past MaxFileSize.
func TooLarge() error {
	return fmt.Errorf("%w: larger than %d MiB", manifest.ErrLimit, MaxFileSize>>20)
}

// File is a regular file, read at most once. Trees share their files.
type File struct {
	// Origin is the file's path in this repository, or "" if it comes from elsewhere.
	Origin     string
	Executable bool

	load func() ([]byte, error)
	once sync.Once
	data []byte
	sum  cache.Key
	err  error

	// A chart's own file is read for each of its releases.
	decoding  sync.Once
	decoded   manifest.Object
	decodeErr error
}

// NewFile returns a file with this content.
func NewFile(data []byte) *File {
	return &File{load: func() ([]byte, error) { return data, nil }}
}

// LazyFile returns a file whose content is loaded when it is first read.
func LazyFile(origin string, executable bool, load func() ([]byte, error)) *File {
	return &File{Origin: origin, Executable: executable, load: load}
}

// Read returns the content, which the caller must not change.
func (f *File) Read() ([]byte, error) {
	f.once.Do(func() {
		if f.data, f.err = f.load(); f.err == nil {
			f.sum = cache.Sum(f.data)
		}
	})
	return f.data, f.err
}

// Sum is the hash of the content, or zero if the file cannot be read.
func (f *File) Sum() cache.Key {
	_, _ = f.Read() // the error is Read's to report
	return f.sum
}

// DecodeMap reads the file as one YAML map, which the caller may change.
func (f *File) DecodeMap() (manifest.Object, error) {
	f.decoding.Do(func() {
		var data []byte
		if data, f.decodeErr = f.Read(); f.decodeErr == nil {
			f.decoded, f.decodeErr = manifest.DecodeMap(data)
		}
	})
	if f.decodeErr != nil {
		return nil, f.decodeErr
	}
	return f.decoded.Clone(), nil
}

// ErrIncomplete marks what Git has but this checkout lacks, which says nothing about the repository.
var ErrIncomplete = errors.New("this checkout is incomplete")

// LFSPointerStart is the first line of what Git has in place of a file that Git LFS keeps.
const LFSPointerStart = "version https://git-lfs.github.com/spec/v1\n"

// IsLFSPointer reports whether a file's content is such a pointer.
func IsLFSPointer(data []byte) bool { return bytes.HasPrefix(data, []byte(LFSPointerStart)) }
