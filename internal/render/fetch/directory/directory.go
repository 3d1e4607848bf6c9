// Package directory reads a directory of this machine as a source.
package directory

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Read returns a plain directory that is no part of this repository.
func Read(root string) (*source.Tree, error) { return readDirectory(root, false) }

// ReadRepository returns a copy of this repository that is not in Git.
func ReadRepository(root string) (*source.Tree, error) { return readDirectory(root, true) }

func readDirectory(root string, isRepository bool) (*source.Tree, error) {
	tree := source.NewTree(nil)
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			tree.AddDir(name)
		case entry.Type()&fs.ModeSymlink != 0:
			tree.AddSymlink(name)
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if err != nil {
				return err
			}
			file := source.LazyFile("", IsExecutable(info), Loader(filepath.Join(root, name), info))
			if isRepository {
				file.Origin = name
			}
			tree.Add(name, file)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", root, err)
	}
	return tree, nil
}

// Loader returns a function that reads a file of this machine, unless it is too large.
func Loader(name string, info fs.FileInfo) func() ([]byte, error) {
	size := info.Size()
	return func() ([]byte, error) {
		if size > source.MaxFileSize {
			return nil, source.TooLarge()
		}
		return os.ReadFile(name)
	}
}

// IsExecutable goes by the bit that Git keeps.
func IsExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }
