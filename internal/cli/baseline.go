package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/git"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// sides are the two states that a diff compares.
type sides struct {
	before, after *render.Side
	description   string
	notices       []string
}

// openSides reads the config file from the baseline, so that a change cannot configure its own diff.
func (a *app) openSides(ctx context.Context, o *diffOptions) (s sides, err error) {
	repo, err := a.openForRendering(ctx)
	if err != nil {
		return s, err
	}
	var reading sync.WaitGroup
	reading.Go(func() { // workingSide gets the results, and any error
		_, _ = repo.workingTree()
		_, _ = repo.upstream()
	})
	var tree *source.Tree
	path := ""
	if o.pathOrig != "" {
		s.description = o.pathOrig
		tree, path, err = a.secondCheckout(ctx, repo, o.pathOrig)
	} else {
		var baseline git.Baseline
		if baseline, err = repo.Baseline(ctx, o.base, repo.upstream); err == nil {
			s.description = baseline.Description
			tree, err = repo.Revision(ctx, baseline.Commit, repo.workingTree)
		}
	}
	if reading.Wait(); err != nil {
		return s, err
	}
	working, err := repo.workingTree()
	if err != nil {
		return s, err
	}
	was, is := tree.File(configFile), working.File(configFile)
	edited := (was == nil) != (is == nil) || was != nil && was.Sum() != is.Sum()
	if edited {
		s.notices = append(s.notices, "this change edits "+configFile+"; the diff uses the baseline's")
	}
	if err := a.configure(repo, tree); err != nil && edited { // the change that repairs it must pass
		s.notices = append(s.notices, "some of the baseline's settings are not used: "+err.Error())
	} else if err != nil {
		return s, fmt.Errorf("in the baseline: %w", err)
	}
	if s.after, err = a.workingSide(repo); err != nil {
		return s, err
	}
	s.before, err = a.side(repo, tree, cmp.Or(path, repo.path))
	return s, err
}

// secondCheckout reads the checkout that holds --path-orig. The path is "" if it is the same as the working tree's.
func (a *app) secondCheckout(ctx context.Context, repo *repository, pathOrig string) (tree *source.Tree, path string, err error) {
	// A cluster that the change adds has no directory in the baseline.
	root, samePath := strings.CutSuffix(filepath.Clean(pathOrig), "/"+repo.path)
	if root, err = realDir("--path-orig", root); err != nil {
		return nil, "", err
	}
	dir := root
	if gitRoot := git.Root(dir); !samePath && (repo.path != "." || gitRoot != repo.Root) {
		if root = gitRoot; root == "" {
			root = source.InferRoot(dir)
		}
	}
	other := a.repositoryAt(ctx, root)
	if tree, err = other.workingTree(); err != nil || dir == root && (repo.path == "." || samePath || tree.IsDir(repo.path)) {
		return tree, "", err
	}
	path, _ = other.relative(dir)
	return tree, path, nil
}
