package source

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// This file makes a Tree an fs.FS.

// Stat describes a file or directory. It reads no content until the size is asked for.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	file := t.File(name)
	if file == nil && !t.IsDir(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: absence{t, name}}
	}
	return info{path.Base(name), file}, nil
}

// ReadFile returns a file's content, which the caller must not change.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	file := t.File(name)
	if file == nil && t.IsDir(name) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	if file == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: absence{t, name}}
	}
	data, err := file.Read()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}

// ReadDir lists a directory in order.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if !t.IsDir(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return slices.Clone(t.entries(name)), nil
}

func (t *Tree) entries(dir string) []fs.DirEntry {
	if t.view != nil {
		return t.view.entries(dir)
	}
	t.indexed.Do(func() {
		t.children = map[string][]fs.DirEntry{}
		list := func(name string) {
			entry := fs.FileInfoToDirEntry(info{path.Base(name), t.files[name]})
			t.children[path.Dir(name)] = append(t.children[path.Dir(name)], entry)
		}
		for name := range t.files {
			list(name)
		}
		for name := range t.dirs {
			if name != "." && t.files[name] == nil {
				list(name)
			}
		}
		for _, entries := range t.children {
			slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		}
	})
	return t.children[dir]
}

// Open opens a file or directory.
func (t *Tree) Open(name string) (fs.File, error) {
	opened := &openFile{info: info{path.Base(name), t.File(name)}, Reader: bytes.NewReader(nil)}
	var err error
	if t.IsDir(name) {
		opened.entries, err = t.ReadDir(name)
		return opened, err
	}
	data, err := t.ReadFile(name)
	if err != nil {
		return nil, err
	}
	opened.Reset(data)
	return opened, nil
}

// info describes a file, or a directory if file is nil.
type info struct {
	name string
	file *File
}

func (i info) Name() string       { return i.name }
func (i info) IsDir() bool        { return i.file == nil }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }

func (i info) Size() int64 {
	if i.file == nil {
		return 0
	}
	data, _ := i.file.Read() // an unreadable file fails where it is read
	return int64(len(data))
}

func (i info) Mode() fs.FileMode {
	switch {
	case i.file == nil:
		return fs.ModeDir | 0o755
	case i.file.Executable:
		return 0o755
	}
	return 0o644
}

type openFile struct {
	*bytes.Reader
	info    info
	entries []fs.DirEntry
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

func (f *openFile) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	next := f.entries[:n]
	f.entries = f.entries[n:]
	return next, nil
}
