// Package kustomize builds Flux Kustomizations with the real flux binary,
// each in a private directory that holds the files it reads and nothing else.
package kustomize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/remotebase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// The layout of a private directory.
const (
	sourceDir = "src"
	remoteDir = "remote"
)

const maxRemoteDepth = 10

// gatherer collects the inputs of a build and of its remote bases.
type gatherer struct {
	index   *discover.Index
	fetcher *fetch.Client
	// files and dirs are the content of the private directory.
	files map[string]*source.File
	dirs  []string
	all   discover.Inputs
}

// Survey finds what a build reads, and fetches its remote bases.
func Survey(ctx context.Context, index *discover.Index, fetcher *fetch.Client, tree *source.Tree, dir string, overlay manifest.Overlay) *job.Surveyed {
	build := discover.Build{Dir: dir, Components: overlay.Components, IgnoreMissingComponents: overlay.IgnoreMissingComponents}
	for _, patch := range overlay.Patches {
		build.Patches = append(build.Patches, discover.Patch{Text: patch.Patch, Target: patch.Target})
	}
	inputs, err := index.Inputs(tree, build)
	g := &gatherer{index: index, fetcher: fetcher, files: map[string]*source.File{}, all: inputs}
	err = cmp.Or(shown(tree, err), g.gather(ctx, sourceDir, tree, inputs, 0))

	sums := make(map[string]cache.Key, len(g.files))
	for name, file := range g.files {
		sums[name] = file.Sum()
	}
	var links []string
	if inputs.Kustomization == "" {
		links = slices.Sorted(slices.Values(tree.Symlinks(dir)))
	}
	return &job.Surveyed{
		Links:      links,
		Survey:     model.NewSurvey(tree, dir, overlay, g.all, err != nil),
		Err:        err,
		Staged:     g.files,
		StagedDirs: g.dirs,
		Sum:        cache.KeyOf("files", dir, sums, g.dirs, err != nil),
	}
}

// shown names a file as the user knows it, which in a generated artifact is not its path.
func shown(artifact model.Files, err error) error {
	if placed, ok := errors.AsType[*manifest.FileError](err); ok && placed.File != "" {
		return &manifest.FileError{File: artifact.Display(placed.File), Line: placed.Line, Err: placed.Err}
	}
	return err
}

// gather lays one source's inputs out below under. Each URL is fetched beside
// them and replaced by its relative path, so that flux needs no network.
func (g *gatherer) gather(ctx context.Context, under string, tree *source.Tree, inputs discover.Inputs, depth int) error {
	for _, name := range inputs.Files {
		g.files[path.Join(under, name)] = tree.File(name)
	}
	for _, name := range inputs.Dirs {
		g.dirs = append(g.dirs, path.Join(under, name))
	}
	for _, remote := range inputs.Remotes {
		if depth >= maxRemoteDepth {
			return fmt.Errorf("%w: remote bases are nested more than %d deep", manifest.ErrLimit, maxRemoteDepth)
		}
		target, err := g.gatherRemote(ctx, remote, depth)
		if err != nil {
			return err
		}
		referrer := path.Join(under, remote.File)
		relative, _ := filepath.Rel(path.Dir(referrer), target) // both start at the private directory
		if g.files[referrer], err = replaceReference(g.files[referrer], remote.URL, relative); err != nil {
			return manifest.InFile(tree.Display(remote.File), err)
		}
	}
	return nil
}

func (g *gatherer) gatherRemote(ctx context.Context, remote discover.Remote, depth int) (target string, err error) {
	tree, name, err := remotebase.Fetch(ctx, g.fetcher, remote.URL, remote.FileOnly)
	if err != nil {
		return "", err
	}
	under := path.Join(remoteDir, cache.Fingerprint(remote.URL)[:12])
	target = path.Join(under, name)
	if slices.Contains(g.dirs, target) {
		return target, nil
	}
	if file := tree.File(name); file != nil {
		g.files[target] = file
		if remote.FileOnly {
			return target, nil
		}
		// Scanning a directory of this one file reads it as a resource.
		tree = source.NewTree(map[string]*source.File{"resource.yaml": file})
		name = "."
		under = ""
	}
	inputs, err := g.index.Inputs(tree, discover.Build{Dir: name})
	if err != nil {
		return "", fmt.Errorf("in %s: %s", secret.WithoutLogin(remote.URL), err.Error())
	}
	for _, document := range inputs.Documents {
		document.File = ""
		g.all.Documents = append(g.all.Documents, document)
	}
	g.all.Rewrites = append(g.all.Rewrites, inputs.Rewrites...)
	g.all.Affixes = g.all.Affixes || inputs.Affixes
	g.all.ReadsSecrets = g.all.ReadsSecrets || inputs.ReadsSecrets
	g.all.CustomSchema = g.all.CustomSchema || inputs.CustomSchema
	if under == "" {
		return target, nil
	}
	return target, g.gather(ctx, under, tree, inputs, depth+1)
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

// StagedName is where a file of the build's own source lies in the private directory.
func StagedName(name string) string { return path.Join(sourceDir, name) }
