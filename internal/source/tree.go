// Package source presents any source as an fs.FS without links, and applies Flux's ignore rules to it.
// It opens no file itself: the packages under render/fetch read each kind of source into a Tree.
package source

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// Tree is a set of regular files and directories. It holds no links, so nothing
// read through it can lie outside it. Once it has been read from, it must not change.
type Tree struct {
	// Revision is the commit or digest of a fetched source.
	Revision string
	// Tag is the tag through which an OCI artifact was found.
	Tag string

	files      map[string]*File
	dirs       map[string]bool
	leftOut    map[string]string // why a path is not here
	explain    func(name string) string
	submodules map[string]func() (*Tree, error)

	// ignoreFiles has the .sourceignore files, since each of a thousand sources may ask for them.
	ignoreFiles map[string]bool

	// view is set, in place of the maps, for a tree that is a part of another.
	view *view

	indexed  sync.Once
	children map[string][]fs.DirEntry
	names    atomic.Pointer[[]string]
}

// NewTree returns a tree of these files.
func NewTree(files map[string]*File) *Tree {
	t := &Tree{
		files: map[string]*File{}, dirs: map[string]bool{".": true},
		ignoreFiles: map[string]bool{}, leftOut: map[string]string{}, submodules: map[string]func() (*Tree, error){},
	}
	for name, file := range files {
		t.Add(name, file)
	}
	return t
}

// Add puts a file, and the directories above it, into a tree that is being made.
func (t *Tree) Add(name string, file *File) {
	t.files[name] = file
	t.names.Store(nil)
	if path.Base(name) == sourceignore.IgnoreFile {
		t.ignoreFiles[name] = true
	}
	t.AddDir(path.Dir(name))
}

// AddDir adds a directory and those above it.
func (t *Tree) AddDir(name string) {
	for ; !t.dirs[name]; name = path.Dir(name) {
		t.dirs[name] = true
	}
}

const symlinkReason = "it is a symbolic link, and Flux leaves those out of its artifacts"

// AddSymlink records a link, which the tree leaves out.
func (t *Tree) AddSymlink(name string) {
	t.leftOut[name] = symlinkReason
	t.AddDir(path.Dir(name))
}

// AddSubmodule adds an empty directory, which open fills for a source that asks for submodules.
func (t *Tree) AddSubmodule(name string, open func() (*Tree, error)) {
	t.AddDir(name)
	t.submodules[name] = open
}

// Submodules lists the submodules that are still empty.
func (t *Tree) Submodules() []string { return manifest.SortedKeys(t.submodules) }

// ForgetSubmodules makes plain directories of them.
func (t *Tree) ForgetSubmodules() { clear(t.submodules) }

// ExplainWith sets what WhyLeftOut asks about a path that was never added.
func (t *Tree) ExplainWith(explain func(name string) string) { t.explain = explain }

// Dirs lists every directory, in order.
func (t *Tree) Dirs() []string { return manifest.SortedKeys(t.flat().dirs) }

// File returns the file of this name, or nil.
func (t *Tree) File(name string) *File {
	if t.view != nil {
		return t.view.file(name)
	}
	return t.files[name]
}

// Has reports whether the tree has this file.
func (t *Tree) Has(name string) bool { return t.File(name) != nil }

// Sum is the hash of a file's content, or zero if there is no such file.
func (t *Tree) Sum(name string) cache.Key {
	if !t.Has(name) {
		return cache.Key{}
	}
	return t.File(name).Sum()
}

// Origin is a file's path in this repository, or "".
func (t *Tree) Origin(name string) string {
	if !t.Has(name) {
		return ""
	}
	return t.File(name).Origin
}

// IsDir reports whether the tree has this directory.
func (t *Tree) IsDir(name string) bool {
	if t.view != nil {
		return t.view.isDir(name)
	}
	return t.dirs[name]
}

// Names lists every file, in order.
func (t *Tree) Names() []string {
	names := t.names.Load()
	if names == nil {
		names = new(manifest.SortedKeys(t.flat().files))
		t.names.Store(names)
	}
	return slices.Clone(*names)
}

// Files returns the files below dir, by their paths from there.
func (t *Tree) Files(dir string) map[string]*File {
	files := map[string]*File{}
	_ = fs.WalkDir(t, dir, func(name string, _ fs.DirEntry, _ error) error { // a missing directory has no files
		if below, _ := paths.Below(name, dir); t.Has(name) {
			files[below] = t.File(name)
		}
		return nil
	})
	return files
}

// Symlinks lists the links at or below dir that the tree leaves out.
func (t *Tree) Symlinks(dir string) []string {
	if t.view != nil {
		return t.view.under.Symlinks(dir)
	}
	var names []string
	for name, reason := range t.leftOut {
		if reason == symlinkReason && paths.Within(name, dir) {
			names = append(names, name)
		}
	}
	return names
}

// Sub returns the tree below dir.
func (t *Tree) Sub(dir string) *Tree {
	sub := t.derived()
	sub.explain = nil
	sub.Mount(".", t, dir)
	return sub
}

// derived returns an empty tree of the same revision.
func (t *Tree) derived() *Tree {
	next := NewTree(nil)
	next.Revision, next.Tag, next.explain = t.Revision, t.Tag, t.explain
	return next
}

// With returns the tree with another content in some of its files.
func (t *Tree) With(contents map[string][]byte) *Tree {
	edited := t.clone()
	for name, data := range contents {
		edited.Add(name, LazyFile(t.Origin(name), false, func() ([]byte, error) { return data, nil }))
	}
	return edited
}

func (t *Tree) clone() *Tree {
	next := t.derived()
	next.Mount(".", t, ".")
	maps.Copy(next.submodules, t.submodules)
	return next
}

// Mount copies what lies at or below from in the other tree to the path at.
func (t *Tree) Mount(at string, other *Tree, from string) {
	other = other.flat()
	for name, file := range other.files {
		if below, ok := paths.Below(name, from); ok {
			t.Add(path.Join(at, below), file)
		}
	}
	for name := range other.dirs {
		if below, ok := paths.Below(name, from); ok {
			t.AddDir(path.Join(at, below))
		}
	}
	for name, reason := range other.leftOut {
		if below, ok := paths.Below(name, from); ok {
			t.leftOut[path.Join(at, below)] = reason
		}
	}
}

// WhyLeftOut says why a path that the user can see is not in the tree, or "".
func (t *Tree) WhyLeftOut(name string) string {
	for at := name; at != "." && at != "/" && !t.IsDir(at); at = path.Dir(at) {
		if reason := t.reasonFor(at); reason != "" {
			return reason
		}
	}
	isAbsent := !t.Has(name) && !t.IsDir(name)
	if t.explain != nil && fs.ValidPath(name) && isAbsent {
		return t.explain(name)
	}
	return ""
}

// absence is fs.ErrNotExist, with a reason that is worked out only if someone reads it.
type absence struct {
	tree *Tree
	name string
}

func (a absence) Error() string {
	if reason := a.tree.WhyLeftOut(a.name); reason != "" {
		return "not in the artifact: " + reason
	}
	var siblings []string
	entries, _ := a.tree.ReadDir(path.Dir(a.name)) // no directory, no suggestion
	for _, entry := range entries {
		siblings = append(siblings, entry.Name())
	}
	return "not found" + phrase.DidYouMean(path.Base(a.name), siblings)
}

func (absence) Is(target error) bool { return target == fs.ErrNotExist }

// Display is the name by which a user knows a file of this tree.
func (t *Tree) Display(name string) string { return cmp.Or(t.Origin(name), name) }
