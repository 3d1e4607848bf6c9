package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Limits on what is downloaded and unpacked.
const (
	MaxArchiveSize    = 256 << 20 // packed, and again unpacked
	MaxArchiveEntries = 200_000
)

// Unpack reads a .tar.gz into memory. Nothing is written to disk, so no entry can land outside.
func Unpack(archive []byte) (*Tree, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("not a gzip archive: %w", err)
	}
	tree, entries := NewTree(nil), tar.NewReader(unzipped)
	room := int64(MaxArchiveSize)
	for count := 0; ; count++ {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// gzip's checksum comes last.
			if _, err = io.Copy(io.Discard, io.LimitReader(unzipped, MaxFileSize)); err == nil {
				return tree, nil
			}
		}
		if err != nil {
			return nil, fmt.Errorf("corrupt archive: %w", err)
		}
		if room -= header.Size; room < 0 || count >= MaxArchiveEntries {
			return nil, fmt.Errorf("%w: the archive holds more than %d MiB or %d entries", manifest.ErrLimit, MaxArchiveSize>>20, MaxArchiveEntries)
		}
		if err := tree.addEntry(header, entries); err != nil {
			return nil, err
		}
	}
}

func (t *Tree) addEntry(header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	switch {
	case !fs.ValidPath(name) || strings.Count(name, "/") > manifest.MaxDepth:
		return fmt.Errorf("the archive's entry %q lies outside its directory", header.Name)
	case header.Typeflag == tar.TypeDir:
		t.AddDir(name)
	case header.Typeflag == tar.TypeSymlink || header.Typeflag == tar.TypeLink:
		t.AddSymlink(name)
	case header.Typeflag != tar.TypeReg || name == ".":
	case header.Size > MaxFileSize:
		t.Add(name, &File{load: func() ([]byte, error) { return nil, TooLarge() }})
	default:
		data := make([]byte, header.Size)
		if _, err := io.ReadFull(content, data); err != nil {
			return fmt.Errorf("corrupt archive: %w", err)
		}
		t.Add(name, NewFile(data))
	}
	return nil
}

// Pack is the reverse of Unpack. Files that wanted rejects are stored empty,
// so that the rules which drop them again can still say why they are gone.
func (t *Tree) Pack(wanted func(name string) bool) ([]byte, error) {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed) // the level is valid
	entries := tar.NewWriter(zipped)
	var err error
	size := 0
	write := func(kind byte, name string, data []byte) {
		if size += len(data); size > MaxArchiveSize && err == nil {
			err = fmt.Errorf("%w: it holds more than %d MiB; narrow it with spec.ignore", manifest.ErrLimit, MaxArchiveSize>>20)
		}
		if err == nil {
			err = entries.WriteHeader(&tar.Header{Typeflag: kind, Name: name, Size: int64(len(data))})
		}
		if err == nil {
			_, err = entries.Write(data)
		}
	}
	for _, name := range t.Dirs() {
		write(tar.TypeDir, name, nil)
	}
	for _, name := range t.Symlinks(".") {
		write(tar.TypeSymlink, name, nil)
	}
	for _, name := range t.Names() {
		if !wanted(name) {
			write(tar.TypeReg, name, nil)
		} else if data, readErr := t.ReadFile(name); readErr == nil {
			write(tar.TypeReg, name, data)
		} else if !errors.Is(readErr, manifest.ErrLimit) {
			return nil, readErr
		}
	}
	if err != nil {
		return nil, err
	}
	err = errors.Join(entries.Close(), zipped.Close())
	return archive.Bytes(), err
}
