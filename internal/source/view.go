package source

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
)

// view is a tree less some paths. It judges a path only when that is asked for, so
// that a source for each app, each with its own rules, costs what each app reads.
type view struct {
	under *Tree
	// why gives the reason for which a path is left out, or "". Each path is judged alone.
	why  func(name string, isDir bool) string
	flat func() *Tree
	// questions counts down to where judging every path once is the cheaper way.
	questions atomic.Int64
}

func (t *Tree) without(why func(name string, isDir bool) string) *Tree {
	v := &view{under: t, why: why}
	v.questions.Store(int64(t.size()))
	v.flat = sync.OnceValue(v.flatten)
	return &Tree{Revision: t.Revision, Tag: t.Tag, explain: t.explain, ignoreFiles: t.ignoreFiles, view: v}
}

// flat is the tree with everything in its own maps.
func (t *Tree) flat() *Tree {
	if t.view != nil {
		return t.view.flat()
	}
	return t
}

func (v *view) flatten() *Tree {
	under := v.under.flat()
	flat := under.derived()
	maps.Copy(flat.leftOut, under.leftOut)
	for name, file := range under.files {
		if reason := v.why(name, false); reason == "" {
			flat.Add(name, file)
		} else {
			flat.leftOut[name] = reason
		}
	}
	for name := range under.dirs {
		if reason := v.why(name, true); reason == "" || name == "." {
			flat.AddDir(name)
		} else {
			flat.leftOut[name] = reason
		}
	}
	return flat
}

func (t *Tree) size() int {
	if t.view != nil {
		return t.view.under.size()
	}
	return len(t.files) + len(t.dirs)
}

func (v *view) isMuchAsked() bool { return v.questions.Add(-1) < 0 }

func (v *view) file(name string) *File {
	if v.isMuchAsked() {
		return v.flat().files[name]
	}
	file := v.under.File(name)
	if file == nil || v.why(name, false) != "" {
		return nil
	}
	return file
}

// isDir also holds for a directory that is left out, if something in it is not.
func (v *view) isDir(name string) bool {
	if v.isMuchAsked() {
		return v.flat().dirs[name]
	}
	if !v.under.IsDir(name) {
		return false
	}
	if name == "." || v.why(name, true) == "" {
		return true
	}
	return slices.ContainsFunc(v.under.entries(name), func(entry fs.DirEntry) bool { return v.has(path.Join(name, entry.Name())) })
}

func (v *view) has(name string) bool { return v.file(name) != nil || v.isDir(name) }

func (v *view) entries(dir string) []fs.DirEntry {
	return lists.Filter(v.under.entries(dir), func(entry fs.DirEntry) bool { return v.has(path.Join(dir, entry.Name())) })
}

// reasonFor says why this very path was left out, or "".
func (t *Tree) reasonFor(name string) string {
	if t.view == nil {
		return t.leftOut[name]
	}
	under := t.view.under
	if under.Has(name) || under.IsDir(name) {
		return t.view.why(name, under.IsDir(name))
	}
	return under.reasonFor(name)
}
