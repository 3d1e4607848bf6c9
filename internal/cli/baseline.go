package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/walk"
)

// beginBoth sets a command up on the working tree and a baseline.
// It reads the config file from the baseline, so that a change cannot configure its own review.
func (a *app) beginBoth(ctx context.Context, r request, o *baselineOptions) (run, engine.Baseline, error) {
	repo, err := a.openRepository(ctx, r.path)
	if err != nil {
		return run{}, engine.Baseline{}, err
	}
	if err := repo.useRevision(ctx, o.head); err != nil {
		return run{}, engine.Baseline{}, err
	}
	baseline, err := a.readBaseline(ctx, repo, o)
	if err != nil {
		return run{}, baseline, err
	}
	working, err := repo.workingTree()
	if err != nil {
		return run{}, baseline, err
	}
	edited := baseline.Side.Tree.Sum(configFile) != working.Sum(configFile)
	if edited {
		baseline.Notices = append(baseline.Notices, "this change edits "+configFile+"; the diff uses the baseline's")
	}
	if err := a.configure(repo, baseline.Side.Tree); err != nil && edited { // the change that repairs it must pass
		baseline.Notices = append(baseline.Notices, "some of the baseline's settings are not used: "+err.Error())
	} else if err != nil {
		return run{}, baseline, fmt.Errorf("in the baseline: %w", err)
	}
	started, err := a.start(repo, r)
	if err != nil {
		return run{}, baseline, err
	}
	baseline.Side, err = a.side(repo, baseline.Side.Tree, cmp.Or(baseline.Side.Path, repo.path))
	return started, baseline, err
}

// baselineOptions are the flags that name a baseline.
type baselineOptions struct{ base, pathOrig, head string }

// readBaseline gives the side its tree, and its path if that is not the working tree's.
func (a *app) readBaseline(ctx context.Context, repo *repository, o *baselineOptions) (engine.Baseline, error) {
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { // workingSide gets the results, and any error
		_, _ = repo.workingTree()
		_, _ = repo.upstream()
	})
	if o.pathOrig != "" {
		tree, path, err := a.secondCheckout(ctx, repo, o.pathOrig)
		return engine.Baseline{Side: &walk.Side{Tree: tree, Path: path}, Description: o.pathOrig}, err
	}
	revision, err := repo.Baseline(ctx, o.base, repo.upstream)
	if err != nil {
		return engine.Baseline{}, err
	}
	var refs []string
	var behind bool
	var placeErr error
	reading.Go(func() { refs, behind, placeErr = placeOf(ctx, repo, o.base, revision.Commit) })
	tree, err := repo.Revision(ctx, revision.Commit, repo.checkedOut)
	reading.Wait()
	baseline := engine.Baseline{Side: &walk.Side{Tree: tree}, Description: revision.Description, Refs: refs, History: a.history(ctx, repo, revision.Commit)}
	if behind {
		baseline.Ahead = o.base
	}
	return baseline, cmp.Or(err, placeErr)
}

// placeOf says which refs a baseline stands for, and whether the working tree is behind it.
func placeOf(ctx context.Context, repo *repository, base, commit string) (refs []string, behind bool, err error) {
	upstream, err := repo.upstream()
	if err != nil {
		return nil, false, err
	}
	if upstream.DefaultBranch != "" {
		refs = []string{"refs/heads/" + upstream.DefaultBranch}
	}
	if base == "" {
		return refs, false, nil
	}
	// HEAD names the branch that is checked out, which may be the one that is followed or one that will be merged.
	if ref := repo.RefOf(ctx, base); base == "HEAD" && ref != "" {
		refs = append(refs, ref)
	} else if ref != "" {
		refs = []string{ref}
	}
	if len(refs) > 0 {
		refs = append(refs, commit)
	}
	if base != "HEAD" {
		behind, err = repo.IsBehind(ctx, commit)
	}
	return refs, behind, err
}

func (a *app) history(ctx context.Context, repo *repository, baseline string) *engine.History {
	return &engine.History{
		Commits: func() ([]string, bool, error) {
			commits, err := repo.Ancestors(ctx, baseline, engine.HistoryLimit)
			return commits, repo.IsShallow(ctx), err
		},
		Side: func(commit string) (*walk.Side, error) {
			tree, err := repo.Revision(ctx, commit, repo.checkedOut)
			if err != nil {
				return nil, err
			}
			return a.side(repo, tree, repo.path)
		},
	}
}

// secondCheckout reads the checkout that holds --path-orig. The path is "" if it is the same as the working tree's.
func (a *app) secondCheckout(ctx context.Context, repo *repository, pathOrig string) (tree *source.Tree, path string, err error) {
	// A cluster that the change adds has no directory in the baseline.
	root, samePath := strings.CutSuffix(filepath.Clean(pathOrig), "/"+repo.path)
	if root, err = realDir("--path-orig", root); err != nil {
		return nil, "", err
	}
	dir := root
	gitRoot := git.Root(dir)
	isPlainCopyInside := repo.path == "." && gitRoot == repo.Root
	if !samePath && !isPlainCopyInside {
		root = gitRoot
		if root == "" {
			root = source.InferRoot(dir)
		}
	}
	other := a.repositoryAt(ctx, repo.kit, root)
	if tree, err = other.workingTree(); err != nil {
		return nil, "", err
	}
	hasOwnPath := samePath || tree.IsDir(repo.path)
	if dir == root && hasOwnPath {
		return tree, "", nil
	}
	path, _ = other.relative(dir)
	return tree, path, nil
}
