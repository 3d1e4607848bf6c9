package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/directory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// repository is a checkout, and the place in it that the user named.
type repository struct {
	*git.Checkout
	kit *tools.Kit
	// path is "." until something names a place, which named then says.
	path  string
	named bool
	// workingTree is what is judged. That is checkedOut, unless the user names a revision or the index.
	workingTree, checkedOut func() (*source.Tree, error)
	upstream                func() (git.Upstream, error)
	// configTree is the one that the settings were read from.
	configTree *source.Tree
	// fleet is the one that --fleet names, and targets are the refs that the change will land on, if those are known.
	fleet   func() (source.Side, error)
	targets []string
}

// openRepository starts only git, and leaves the cache alone, since the config file has yet to be read.
func (a *app) openRepository(ctx context.Context, argument string) (*repository, error) {
	equipment, err := a.equip(false)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(argument, a.options.path)
	dir, err := realDir("--path", cmp.Or(name, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() && info.Name() != manifest.FluxV1File {
		a.console.notice("note", "--path "+name+" is a file, so its whole directory is read")
	}
	root := git.Root(dir)
	inGit := root != ""
	if !inGit {
		root = directory.InferRoot(dir)
	}
	repo := a.repositoryAt(ctx, tools.NewKit(equipment), root)
	repo.named = name != ""
	repo.fleet = sync.OnceValues(func() (source.Side, error) { return a.readFleet(ctx, repo.kit) })
	if repo.named || !inGit {
		repo.path, _ = repo.relative(dir)
	}
	return repo, nil
}

func (a *app) repositoryAt(ctx context.Context, kit *tools.Kit, root string) *repository {
	checkout := git.NewCheckout(kit, root, git.Root(root) == root)
	checkout.Offline = a.options.offline
	checkout.StatedDefault = forge.DefaultBranch(os.Getenv)
	checkedOut := sync.OnceValues(func() (*source.Tree, error) { return checkout.WorkingTree(ctx) })
	return &repository{
		Checkout: checkout, kit: kit, path: ".",
		workingTree: checkedOut, checkedOut: checkedOut,
		upstream: sync.OnceValues(func() (git.Upstream, error) { return checkout.Upstream(ctx) }),
	}
}

// useRevision puts a revision, if one is named, in the place of the working tree.
func (r *repository) useRevision(ctx context.Context, revision string) error {
	if revision == "" {
		return nil
	}
	head, err := r.Resolve(ctx, revision)
	r.Head = head.Commit
	r.judge(ctx, head.Commit)
	return err
}

// judge takes the files of a commit, or of a tree of Git's, in place of those that are checked out.
func (r *repository) judge(ctx context.Context, object string) {
	r.workingTree = sync.OnceValues(func() (*source.Tree, error) { return r.Revision(ctx, object, r.checkedOut) })
}

// realDir resolves a directory. A file, such as a .flux.yaml, stands for the directory that holds it.
func realDir(flag, name string) (string, error) {
	dir, err := filepath.Abs(name)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%s %s does not exist", flag, name)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if root := checkoutOfLink(name); root != "" && !paths.Within(dir, root) {
		return "", fmt.Errorf("%s %s is a symbolic link that leads out of its repository", flag, name)
	}
	return dir, nil
}

// checkoutOfLink returns the checkout that holds the first link on a path, or "".
// Such a link may be part of a change, which must not choose what is read.
func checkoutOfLink(name string) string {
	root := ""
	name, _ = filepath.Abs(name) // it has been resolved before
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if info, err := os.Lstat(name); err == nil && info.Mode()&os.ModeSymlink != 0 {
			parent, _ := filepath.EvalSymlinks(filepath.Dir(name))
			root = cmp.Or(git.Root(parent), root)
		}
	}
	return root
}

// relative returns an absolute path as a path of the repository, or false if it lies outside.
func (r *repository) relative(name string) (string, bool) {
	relative, err := filepath.Rel(r.Root, name)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// configure applies the config file of a tree, which may choose the path.
func (a *app) configure(repo *repository, tree *source.Tree) error {
	repo.configTree = tree
	faults := a.applyConfig(tree, repo.Root)
	if !repo.named && a.options.path != "" {
		repo.path, _ = repo.relative(a.options.path)
	}
	return faults
}

func (a *app) workingSide(repo *repository) (*source.Side, error) {
	tree, err := repo.workingTree()
	if err != nil {
		return nil, err
	}
	if !tree.IsDir(repo.path) {
		return nil, fmt.Errorf("--path %s: %s", repo.path, cmp.Or(tree.WhyLeftOut(repo.path), "it does not exist"))
	}
	return a.side(repo, tree, repo.path)
}

// side pairs a tree with the sources that are mapped into it. A mapped
// directory of the repository is taken from that tree, so that edits to it show.
func (a *app) side(repo *repository, tree *source.Tree, path string) (*source.Side, error) {
	upstream, err := repo.upstream()
	if err != nil {
		return nil, err
	}
	side := &source.Side{Tree: tree, Remotes: upstream.URLs, DefaultBranch: upstream.DefaultBranch, Path: path}
	for i, entry := range slices.Concat(a.options.mappedSources, a.options.sources) {
		name, dir, _ := strings.Cut(entry, "=")
		mapping := source.Mapping{Name: name, Exclusive: i >= len(a.options.mappedSources)}
		if dir == "" && !mapping.Exclusive {
			return nil, usagef("--map-source takes NAME=DIR, not %q", entry)
		}
		_, statErr := os.Stat(dir)
		isFromRoot := mapping.Exclusive || statErr != nil
		if isFromRoot && !filepath.IsAbs(dir) {
			dir = filepath.Join(repo.Root, dir)
		}
		if dir, err = realDir("the directory of source "+name+",", dir); err != nil {
			return nil, err
		}
		mapping.Dir = dir
		if mapping.Tree, err = repo.mapped(tree, dir); err != nil {
			return nil, fmt.Errorf("the directory of source %s: %w", name, err)
		}
		side.Mappings = append(side.Mappings, mapping)
	}
	return a.inFleet(repo, side)
}

// mapped reads a directory. One of the repository, or of a submodule, comes from the side's own tree.
func (r *repository) mapped(side *source.Tree, dir string) (*source.Tree, error) {
	inside, isInside := r.relative(dir)
	if !isInside {
		return directory.Read(dir)
	}
	if tree, err := side.InSubmodule(inside); tree != nil || err != nil {
		return tree, err
	}
	working, _ := r.workingTree() // it was read before any side is made
	switch {
	case inside == ".":
		return side, nil
	case len(working.Files(inside)) > 0:
		return side.Sub(inside), nil
	}
	return directory.Read(dir)
}
