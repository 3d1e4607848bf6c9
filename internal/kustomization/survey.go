// Package kustomization builds Flux Kustomizations with the real flux binary,
// each in a private directory that holds the files it reads and nothing else.
package kustomization

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/remotebase"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// The layout of a private directory.
const (
	sourceDir = "src"
	remoteDir = "remote"
)

const maxRemoteDepth = 10

// Survey is all that can be known of a build before it runs.
type Survey struct {
	Tree    *source.Tree
	Dir     string
	Overlay manifest.Overlay
	// Inputs also has the documents of remote bases, with no File.
	discover.Inputs
	// Err says why the build cannot run. The rest is then filled in as far as possible.
	Err error

	files    map[string]*source.File // by their paths in the private directory
	dirs     []string
	sum      cache.Key
	declared map[string][]manifest.ID // by kind
	mayEmit  bool
	// incomplete means that there are objects which could not be read.
	incomplete bool
}

// Survey finds what a build reads, and fetches its remote bases.
func (b *Builder) Survey(ctx context.Context, tree *source.Tree, dir string, overlay manifest.Overlay) *Survey {
	s := &Survey{Tree: tree, Dir: dir, Overlay: overlay, files: map[string]*source.File{}}
	build := discover.Build{Dir: dir, Components: overlay.Components, IgnoreMissingComponents: overlay.IgnoreMissingComponents}
	for _, patch := range overlay.Patches {
		build.Patches = append(build.Patches, discover.Patch{Text: patch.Patch, Target: patch.Target})
	}
	var err error
	s.Inputs, err = b.Index.Inputs(tree, build)
	s.Err = cmp.Or(s.shown(err), b.gather(ctx, s, sourceDir, tree, s.Inputs, 0))
	s.incomplete = len(s.Unparsed) > 0 || s.Err != nil

	sums := make(map[string]cache.Key, len(s.files))
	for name, file := range s.files {
		sums[name] = file.Sum()
	}
	s.sum = cache.KeyOf("files", dir, overlay, sums, s.dirs, s.Err != nil)
	s.takeStock()
	return s
}

// shown names a file as the user knows it, which in a generated artifact is not its path.
func (s *Survey) shown(err error) error {
	if placed, ok := errors.AsType[*manifest.FileError](err); ok && placed.File != "" {
		return &manifest.FileError{File: s.Tree.Display(placed.File), Line: placed.Line, Err: placed.Err}
	}
	return err
}

// gather lays one source's inputs out below under. Each URL is fetched beside
// them and replaced by its relative path, so that flux needs no network.
func (b *Builder) gather(ctx context.Context, s *Survey, under string, tree *source.Tree, inputs discover.Inputs, depth int) error {
	for _, name := range inputs.Files {
		s.files[path.Join(under, name)] = tree.File(name)
	}
	for _, name := range inputs.Dirs {
		s.dirs = append(s.dirs, path.Join(under, name))
	}
	for _, remote := range inputs.Remotes {
		if depth >= maxRemoteDepth {
			return fmt.Errorf("%w: remote bases are nested more than %d deep", manifest.ErrLimit, maxRemoteDepth)
		}
		target, err := b.gatherRemote(ctx, s, remote, depth)
		if err != nil {
			return err
		}
		holder := path.Join(under, remote.File)
		relative, _ := filepath.Rel(path.Dir(holder), target) // both start at the private directory
		if s.files[holder], err = replaceReference(s.files[holder], remote.URL, relative); err != nil {
			return manifest.InFile(tree.Display(remote.File), err)
		}
	}
	return nil
}

func (b *Builder) gatherRemote(ctx context.Context, s *Survey, remote discover.Remote, depth int) (target string, err error) {
	tree, name, err := remotebase.Fetch(ctx, b.Fetcher, remote.URL, remote.FileOnly)
	if err != nil {
		return "", err
	}
	under := path.Join(remoteDir, manifest.Fingerprint(remote.URL)[:12])
	target = path.Join(under, name)
	if slices.Contains(s.dirs, target) {
		return target, nil
	}
	if file := tree.File(name); file != nil {
		if s.files[target] = file; remote.FileOnly {
			return target, nil
		}
		// Scanning a directory of this one file reads it as a resource.
		tree, name, under = source.NewTree(map[string]*source.File{"resource.yaml": file}), ".", ""
	}
	inputs, err := b.Index.Inputs(tree, discover.Build{Dir: name})
	if err != nil {
		return "", fmt.Errorf("in %s: %s", manifest.WithoutLogin(remote.URL), err.Error())
	}
	for _, document := range inputs.Documents {
		document.File = ""
		s.Documents = append(s.Documents, document)
	}
	s.Rewrites = append(s.Rewrites, inputs.Rewrites...)
	s.Affixes, s.CustomSchema = s.Affixes || inputs.Affixes, s.CustomSchema || inputs.CustomSchema
	if under == "" {
		return target, nil
	}
	return target, b.gather(ctx, s, under, tree, inputs, depth+1)
}

func replaceReference(file *source.File, address, relative string) (*source.File, error) {
	fields, err := file.DecodeMap()
	if err != nil {
		return nil, err
	}
	return source.NewFile(manifest.Encode(fields.MapLeaves(func(field []string, leaf any) any {
		text, _ := leaf.(string)
		if key, isKeyed := strings.CutSuffix(text, "="+address); isKeyed && strings.EqualFold(field[max(0, len(field)-2)], "files") {
			return key + "=" + relative
		} else if text == address {
			return relative
		}
		return leaf
	}))), nil
}

// Origins lists the files of this repository that the build reads.
func (s *Survey) Origins() []string {
	var origins []string
	for _, name := range s.Files {
		if origin := s.Tree.File(name).Origin; origin != "" {
			origins = append(origins, origin)
		}
	}
	return origins
}

// Objects yields the documents of one role that are maps, each with its file.
func (s *Survey) Objects(role discover.Role) func(yield func(string, manifest.Object) bool) {
	return func(yield func(string, manifest.Object) bool) {
		for _, document := range s.Documents {
			if fields, ok := document.Content.(map[string]any); ok && document.Role == role && !yield(document.File, fields) {
				return
			}
		}
	}
}
