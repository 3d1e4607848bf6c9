// Package tempfs gives each build a private directory of real copies, and
// removes them all on the way out. What a killed process leaves is swept by a later one.
package tempfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// ErrClosed is returned for any write after the Workspace was closed.
var ErrClosed = errors.New("the workspace is closed")

// Workspace holds the private directories of one process. It touches the disk
// only when the first is asked for, and is safe for concurrent use.
type Workspace struct {
	root    func() (*os.File, error)
	writing sync.RWMutex // Close waits for writers, so that nothing reappears after it
	used    *os.File
	closed  bool
}

// New returns a Workspace under parent, or under the system's temporary directory if parent is empty.
func New(parent string) *Workspace {
	w := &Workspace{}
	w.root = sync.OnceValues(func() (*os.File, error) {
		var err error
		w.used, err = claim(parent)
		return w.used, err
	})
	return w
}

// Close removes every directory of the Workspace.
func (w *Workspace) Close() error {
	w.writing.Lock()
	defer w.writing.Unlock()
	wasClosed := w.closed
	if w.closed = true; wasClosed || w.used == nil {
		return nil
	}
	return errors.Join(removeAll(w.used.Name()), w.used.Close())
}

func (w *Workspace) whileOpen(write func() error) error {
	w.writing.RLock()
	defer w.writing.RUnlock()
	if w.closed {
		return ErrClosed
	}
	return write()
}

// Dir is one private directory, for use by one goroutine at a time.
type Dir struct {
	workspace *Workspace
	path      string
	made      map[string]bool
}

// NewDir creates an empty directory that only this user can read.
func (w *Workspace) NewDir() (*Dir, error) {
	dir := &Dir{workspace: w, made: map[string]bool{".": true}}
	err := w.whileOpen(func() error {
		root, err := w.root()
		if err == nil {
			dir.path, err = os.MkdirTemp(root.Name(), "")
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("create a private directory: %w", err)
	}
	return dir, nil
}

// Path is the directory's absolute path, with no symbolic link in it.
func (d *Dir) Path() string { return d.path }

// Mkdir creates a directory and its parents. The name is slash-separated and must stay inside d.
func (d *Dir) Mkdir(name string) error {
	return d.workspace.whileOpen(func() error { return d.mkdir(name) })
}

func (d *Dir) mkdir(name string) error {
	if d.made[name] {
		return nil
	}
	if err := checkInside(name); err != nil {
		return err
	}
	if err := d.mkdir(path.Dir(name)); err != nil {
		return err
	}
	err := os.Mkdir(filepath.Join(d.path, name), 0o700)
	d.made[name] = err == nil
	return err
}

// WriteFile creates a new file and its parents. It never follows a link or replaces a file.
func (d *Dir) WriteFile(name string, data []byte, perm fs.FileMode) error {
	return d.workspace.whileOpen(func() error {
		if err := checkInside(name); err != nil {
			return err
		}
		if err := d.mkdir(path.Dir(name)); err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(d.path, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm&0o700|0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		return errors.Join(err, file.Close())
	})
}

// Copy makes real copies of the named files of source, at the same paths below the directory under.
func (d *Dir) Copy(under string, source fs.FS, names ...string) error {
	for _, name := range names {
		info, err := fs.Stat(source, name)
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		if err := d.WriteFile(path.Join(under, name), data, info.Mode()); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the directory now. Workspace.Close does so for any that remain, and reports what it cannot.
func (d *Dir) Remove() {
	_ = d.workspace.whileOpen(func() error { return removeAll(d.path) })
}

func checkInside(name string) error {
	if !filepath.IsLocal(name) || path.Clean(name) != name {
		return fmt.Errorf("%q is not a path inside the private directory", name)
	}
	return nil
}

// removeAll also removes directories that a subprocess made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) //nolint:gosec // a directory; the second removal reports any failure
		}
		return nil
	})
	return os.RemoveAll(dir)
}
