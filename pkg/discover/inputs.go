package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Build is what a Flux Kustomization asks of a source.
type Build struct {
	Dir                     string   // a path in the source, in the form that io/fs wants
	Components              []string // relative to Dir
	IgnoreMissingComponents bool
	Patches                 []Patch
}

// Patch is the text of a strategic-merge or JSON patch, and its target if it has one.
type Patch struct {
	Text   string
	Target map[string]any
}

// Role says what a document is to a build.
type Role int

// The roles of documents.
const (
	RoleResource Role = iota // an object, as written or as a generator would make it
	RolePatch                // a partial object, or a list of JSON-patch operations
	RoleSettings             // a kustomization file, or the configuration of a transformer
)

// Document is parsed YAML, with numbers as json.Number. It is shared: do not change it.
type Document struct {
	Role    Role
	File    string // empty for a patch from Build.Patches
	Content any
	Target  map[string]any // of a patch
	// Generated marks a resource that a generator makes, whose name may gain a hash.
	Generated bool
}

// Remote is a URL that a kustomization file names. Inputs does not follow it.
type Remote struct {
	File     string
	URL      string
	FileOnly bool // it must be one file, and cannot be a Git repository
}

// Inputs is what one build reads.
type Inputs struct {
	Kustomization string   // the kustomization file in Build.Dir, or "" if Flux scans the directory
	Scanned       []string // the files and directories that such a scan finds
	Files         []string // sorted; the whole source if part of the build is not understood
	Dirs          []string // sorted; they must exist even if no file is in them
	Remotes       []Remote
	Documents     []Document
	Unparsed      map[string]error // files that will probably fail the build, and why

	// Rewrites are JSON pointers to the fields that the build may set to values
	// which appear in no document at that place. "" stands for any field.
	Rewrites     []string
	Affixes      bool // names may gain a prefix or a suffix
	ReadsSecrets bool // a replacement or a var may copy from a Secret
	CustomSchema bool // the build replaces kustomize's schema, which is global to its process
}

// Inputs follows a build through its source. An error means that the build must
// not be run: a file is missing or refused, or a reference leaves the source.
// The Inputs then hold all that could be found.
func (x *Index) Inputs(fsys fs.FS, build Build) (Inputs, error) {
	w := &walker{index: x, fsys: fsys, files: map[string]bool{}, dirs: map[string]bool{}}
	w.Unparsed = map[string]error{}
	w.top(build)
	if w.whole {
		w.Rewrites = append(w.Rewrites, "")
		w.everything()
	}
	w.Files, w.Dirs = slices.Sorted(maps.Keys(w.files)), slices.Sorted(maps.Keys(w.dirs))
	return w.Inputs, w.err
}

type walker struct {
	Inputs
	index       *Index
	fsys        fs.FS
	files, dirs map[string]bool
	whole       bool
	err         error
}

// place is the file that holds a reference, and the directory that the reference starts from.
type place struct{ file, dir string }

func (w *walker) fail(file string, err error) {
	if w.err == nil {
		w.err = manifest.InFile(file, err)
	}
}

// failAt adds the line on which the reference stands.
func (w *walker) failAt(from place, reference string, err error) {
	line := 0
	data, _ := fs.ReadFile(w.fsys, from.file) // without the text there is no line
	for i, text := range strings.Split(string(manifest.UTF8(data)), "\n") {
		if code, _, _ := strings.Cut(text, "#"); line == 0 && strings.Contains(code, reference) {
			line = i + 1
		}
	}
	w.fail(from.file, &manifest.FileError{Line: line, Err: err})
}

func (w *walker) top(build Build) {
	info, err := fs.Stat(w.fsys, build.Dir)
	switch {
	case err != nil:
		w.fail("", fmt.Errorf("path %w", explainMissing(build.Dir, err)))
		return
	case !info.IsDir():
		w.fail("", fmt.Errorf("path %s is not a directory", build.Dir))
		return
	}
	if names := kustomizationsIn(w.fsys, build.Dir); len(names) > 0 {
		w.Kustomization = names[0]
		w.directory(place{}, build.Dir)
	} else {
		w.dirs[build.Dir] = true
		w.scan(build.Dir)
	}
	spec := place{dir: build.Dir}
	for _, component := range build.Components {
		if isRemote(component) {
			w.fail("", fmt.Errorf("component %s must be a relative path in the source", secret.WithoutLogin(component)))
			continue
		}
		name := path.Join(build.Dir, component)
		if _, err := fs.Stat(w.fsys, name); err == nil || !build.IgnoreMissingComponents || !fs.ValidPath(name) {
			w.resource(spec, component)
		}
	}
	for _, patch := range build.Patches {
		w.patchText("", []byte(patch.Text), patch.Target)
	}
}

// scan reads a directory as Flux does when it has no kustomization file.
func (w *walker) scan(dir string) {
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		w.fail("", err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && len(kustomizationsIn(w.fsys, name)) > 0:
			w.Scanned = append(w.Scanned, name)
			w.directory(place{}, name)
		case entry.IsDir():
			w.scan(name)
		case entry.Type().IsRegular() && paths.IsYAMLFile(name):
			w.Scanned = append(w.Scanned, name)
			w.resourceFile(name)
		}
	}
}

func (w *walker) everything() {
	err := fs.WalkDir(w.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			w.files[name] = true
		}
		return err
	})
	if err != nil {
		w.fail("", err)
	}
}

// resolve turns a reference into a path that exists in the source.
func (w *walker) resolve(from place, reference string) (name string, isDir, ok bool) {
	name = path.Join(from.dir, reference)
	if path.IsAbs(reference) || !fs.ValidPath(name) {
		w.failAt(from, reference, fmt.Errorf("%s is outside the source, where Flux cannot read", reference))
		return "", false, false
	}
	info, err := fs.Stat(w.fsys, name)
	if err != nil {
		w.failAt(from, reference, explainMissing(name, err))
		return "", false, false
	}
	return name, info.IsDir(), true
}

// explainMissing keeps the source's own reason for a path's absence, if it gives one.
func explainMissing(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, cause.Err)
	}
	return err
}

func (w *walker) read(name string) ([]byte, bool) {
	w.files[name] = true
	data, err := fs.ReadFile(w.fsys, name)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		w.fail(name, err)
	}
	return data, err == nil
}

// file follows a reference that must be one file.
func (w *walker) file(from place, reference string) (name string, data []byte, ok bool) {
	if reference == "" {
		return "", nil, false
	}
	if isHTTP(reference) {
		w.remote(from, reference, true)
		return "", nil, false
	}
	name, isDir, ok := w.resolve(from, reference)
	if isDir {
		w.failAt(from, reference, fmt.Errorf("%s is a directory, where a file belongs", name))
	}
	if !ok || isDir {
		return "", nil, false
	}
	data, ok = w.read(name)
	return name, data, ok
}

// resource follows a reference to a file of objects, or to another kustomization.
func (w *walker) resource(from place, reference string) {
	if isRemote(reference) {
		w.remote(from, reference, false)
	} else if name, isDir, ok := w.resolve(from, reference); ok && isDir {
		w.directory(from, name)
	} else if ok {
		w.resourceFile(name)
	}
}

func (w *walker) resourceFile(name string) {
	data, ok := w.read(name)
	if !ok {
		return
	}
	objects, err := manifest.Objects(w.documents(name, data))
	for _, object := range objects {
		switch id := object.ID(); {
		case id.Kind == "", id.Name == "" && id.Kind != manifest.Kustomization:
			err = errors.New("a document has no kind or no metadata.name, so it is no Kubernetes object")
		case object.APIVersion() == "" && id.Name != "" && !object.Marked("config.kubernetes.io/local-config", "true"):
			// The controller refuses such an object, while flux build drops it without a word.
			w.fail(name, fmt.Errorf("%s has no apiVersion", id))
		}
		w.Documents = append(w.Documents, Document{Role: RoleResource, File: name, Content: map[string]any(object)})
	}
	if err != nil && w.Unparsed[name] == nil {
		w.Unparsed[name] = manifest.InFile(name, err)
	}
}

// documents leaves the verdict on bad YAML to the build, whose parser differs a little.
func (w *walker) documents(file string, data []byte) []any {
	documents, err := w.index.parse(data)
	if errors.Is(err, manifest.ErrLimit) {
		w.fail(file, err)
	} else if err != nil && file != "" {
		w.Unparsed[file] = manifest.InFile(file, err)
	}
	return documents
}
