package source

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
)

// view is a tree less some paths. It judges a path only when that is asked for, so
// that a source for each app, each with its own rules, costs what each app reads.
type view struct {
	under *Tree
	// why gives the reason for which a path is left out, or "". Each path is judged alone.
	why  func(name string, isDir bool) string
	flat func() *Tree
}

func (t *Tree) without(why func(name string, isDir bool) string) *Tree {
	v := &view{under: t, why: why}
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

func (v *view) file(name string) *File {
	file := v.under.File(name)
	if file == nil || v.why(name, false) != "" {
		return nil
	}
	return file
}

// isDir also holds for a directory that is left out, if something in it is not.
func (v *view) isDir(name string) bool {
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
	return slices.DeleteFunc(slices.Clone(v.under.entries(dir)), func(entry fs.DirEntry) bool { return !v.has(path.Join(dir, entry.Name())) })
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
