// Package remotebase gets the files and Git directories that a kustomization file names by URL.
package remotebase

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Fetch returns what a URL in a kustomization file names: a tree, and the file or directory in it.
func Fetch(ctx context.Context, c *fetch.Client, reference string, onlyFile bool) (*source.Tree, string, error) {
	base, isGit := source.ParseRemoteBase(reference)
	if onlyFile || !isGit {
		tree, name, err := remoteFile(ctx, c, reference, onlyFile)
		isResource := err == nil && isManifest(tree.File(name))
		if onlyFile || isResource || path.Ext(name) != "" {
			return tree, name, err
		}
	}
	spec := manifest.SourceSpec{URL: base.URL, Ignore: git.KeepEverything, RecurseSubmodules: base.Submodules}
	if spec.Ref.Name = cmp.Or(base.Ref, "HEAD"); git.IsCommit(base.Ref) {
		spec.Ref.Commit = base.Ref
	}
	tree, err := git.Fetch(ctx, c, spec, source.Login{})
	return tree, base.Dir, err
}

func isManifest(file *source.File) bool {
	data, _ := file.Read() // it is in memory
	objects, err := manifest.Decode(data)
	return err == nil && len(objects) > 0 && !slices.ContainsFunc(objects, func(object manifest.Object) bool { return !object.HasIdentity() })
}

func remoteFile(ctx context.Context, c *fetch.Client, address string, anyText bool) (*source.Tree, string, error) {
	name := "resource"
	if parsed, err := url.Parse(address); err == nil && paths.Clean(parsed.Path) != "." {
		name = path.Base(paths.Clean(parsed.Path))
	}
	holdsFor := fetch.ThisRun
	if regexp.MustCompile(`/[0-9a-f]{40}/`).MatchString(address) {
		holdsFor = fetch.ForGood
	} else if regexp.MustCompile(`//[^/]+/.*\d+\.\d+\.\d+`).MatchString(address) {
		holdsFor = fetch.ADay
	}
	tree, err := c.Once(ctx, address, source.Login{}, []any{"file", anyText}, func(login source.Login) (*source.Tree, error) {
		question := cache.KeyOf("url", address)
		var fresh []byte
		contentKey := func(sum string) cache.Key { return cache.KeyOf("url content", address, sum) }
		get := func() ([]byte, error) { return c.Get(ctx, address, login, source.MaxFileSize) }
		sum, err := c.Resolve(question, login, holdsFor, func() (sum string, err error) {
			if fresh, err = get(); err == nil {
				sum = cache.Fingerprint(string(fresh))
				c.Keep(contentKey(sum), login, fresh)
			}
			return sum, err
		})
		if err == nil && fresh == nil {
			fresh, err = c.Content(contentKey(sum), login, get)
		}
		file := source.NewFile(fresh)
		// A proxy may answer with a page of its own and status 200. The build says what is wrong with that, and the next run asks again.
		isPage := len(fresh) == 0 || strings.HasPrefix(http.DetectContentType(fresh), "text/html")
		mayBeText := anyText && !isPage
		if !mayBeText && !isManifest(file) {
			c.Retract(question, login, errors.ErrUnsupported)
		}
		return source.NewTree(map[string]*source.File{name: file}), err
	})
	if failed, ok := errors.AsType[*fetch.Error](err); ok {
		withoutQuery, _, _ := strings.Cut(failed.URL, "?") // it may hold a token
		err = &fetch.Error{URL: withoutQuery, Err: failed.Err}
	}
	return tree, name, err
}
