package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/directory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// baselineOptions are the flags that name a baseline.
type baselineOptions struct{ base, pathOrig, head string }

// baseline is what the engine compares with, and what else the change's commits say.
type baseline struct {
	engine.Baseline
	// commit is "" for a second checkout.
	commit string
	// isTarget is false if it may be the change's own work, and so vouches for nothing.
	isTarget bool
	// trailers are the acceptances in the change's commits, if those count.
	trailers []string
}

// beginBoth sets a command up on the working tree and a baseline.
// It reads the config file from the baseline, so that a change cannot configure its own review.
func (a *app) beginBoth(ctx context.Context, r request, o *diffOptions) (run, baseline, error) {
	repo, err := a.openRepository(ctx, r.path)
	if err != nil {
		return run{}, baseline{}, err
	}
	if err := repo.useRevision(ctx, o.head); err != nil {
		return run{}, baseline{}, err
	}
	b, err := a.readBaseline(ctx, repo, &o.baselineOptions, r.isReview || o.IsGate())
	if err != nil {
		return run{}, b, err
	}
	if b.Notices, err = a.configureFrom(repo, b.Side.Tree); err != nil {
		return run{}, b, err
	}
	if o.acceptTrailers && o.pathOrig != "" {
		a.console.notice("warning", "--path-orig names no commit, so no "+gate.Trailer+" trailer counts")
	} else if o.acceptTrailers {
		if b.trailers, err = repo.Trailers(ctx, b.commit, gate.Trailer); err != nil {
			return run{}, b, err
		}
	}
	repo.targets = b.Refs
	r.compares = true
	r.isGate = r.isReview || o.IsGate()
	r.judgesReleases = r.isReview || len(o.FailOn) > 0
	started, err := a.start(repo, r)
	if err != nil {
		return run{}, b, err
	}
	if b.Side, err = a.side(repo, b.Side.Tree, cmp.Or(b.Side.Path, repo.path)); err != nil {
		return run{}, b, err
	}
	if b.isTarget {
		started.vouch(ctx, b.Side, r)
	} else {
		started.vouch(ctx, nil, r)
	}
	return started, b, nil
}

// configureFrom applies the baseline's config file, and says so if the change edits it.
func (a *app) configureFrom(repo *repository, baseline *source.Tree) (notices []string, err error) {
	working, err := repo.workingTree()
	if err != nil {
		return nil, err
	}
	edited := baseline.Sum(configFile) != working.Sum(configFile)
	if edited {
		notices = append(notices, "this change edits "+configFile+"; the baseline's is used")
	}
	if err := a.configure(repo, baseline); err != nil && edited { // the change that repairs it must pass
		notices = append(notices, "some of the baseline's settings are not used: "+err.Error())
	} else if err != nil {
		return nil, fmt.Errorf("in the baseline: %w", err)
	}
	return notices, nil
}

// readBaseline gives the side its tree, and its path if that is not the working tree's.
// For a gate, it may put the result of the merge in the place of the working tree.
func (a *app) readBaseline(ctx context.Context, repo *repository, o *baselineOptions, isGate bool) (baseline, error) {
	var reading sync.WaitGroup
	defer reading.Wait()
	working := repo.workingTree
	reading.Go(func() { // workingSide gets the results, and any error
		_, _ = working()
		_, _ = repo.upstream()
	})
	if o.pathOrig != "" {
		return a.secondCheckout(ctx, repo, o.pathOrig)
	}
	chosen, err := a.chooseRevision(ctx, repo, o.base, isGate)
	if err != nil {
		return baseline{}, err
	}
	var refs []string
	var behind bool
	var placeErr error
	reading.Go(func() { refs, behind, placeErr = placeOf(ctx, repo, o.base, chosen) })
	tree, err := repo.Revision(ctx, chosen.Commit, repo.checkedOut)
	reading.Wait()
	b := baseline{commit: chosen.Commit, isTarget: chosen.isTarget, Baseline: engine.Baseline{
		Side: &source.Side{Tree: tree}, Description: chosen.Description, Fault: chosen.fault, Refs: refs,
		History: a.history(ctx, repo, repo, chosen.Commit, ""),
	}}
	if behind {
		b.Ahead = o.base
	}
	return b, cmp.Or(err, placeErr)
}

// placeOf says which refs a baseline stands for, and whether the working tree is behind it.
func placeOf(ctx context.Context, repo *repository, base string, chosen revision) (refs []string, behind bool, err error) {
	upstream, err := repo.upstream()
	if err != nil {
		return nil, false, err
	}
	if branch := cmp.Or(chosen.branch, upstream.DefaultBranch); branch != "" {
		refs = []string{"refs/heads/" + branch}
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
		refs = append(refs, chosen.Commit)
	}
	if base != "HEAD" {
		behind, err = repo.IsBehind(ctx, chosen.Commit)
	}
	return refs, behind, err
}

// history reads the commits before one from a checkout, which may be a second one. The path is "" if it is the working tree's.
func (a *app) history(ctx context.Context, repo, from *repository, commit, path string) *engine.History {
	return &engine.History{
		Commits: func() ([]string, bool, error) {
			commits, err := from.FirstParents(ctx, commit, engine.HistoryLimit+1)
			if from == repo && len(commits) > 0 { // a second checkout may hold edits, so its own commit counts
				commits = commits[1:]
			}
			return commits, from.IsShallow(ctx), err
		},
		BeforeEdits: func(paths []string) ([]string, bool, error) {
			return from.BeforeEdits(ctx, commit, paths, engine.HistoryLimit)
		},
		Side: func(commit string) (*source.Side, error) {
			tree, err := from.Revision(ctx, commit, from.checkedOut)
			if err != nil {
				return nil, err
			}
			return a.side(repo, tree, cmp.Or(path, repo.path))
		},
	}
}

// secondCheckout reads the checkout that holds --path-orig. The side has no path if that is the same as the working tree's.
func (a *app) secondCheckout(ctx context.Context, repo *repository, pathOrig string) (baseline, error) {
	// A cluster that the change adds has no directory in the baseline.
	root, samePath := strings.CutSuffix(filepath.Clean(pathOrig), "/"+repo.path)
	root, err := realDir("--path-orig", root)
	if err != nil {
		return baseline{}, err
	}
	dir := root
	gitRoot := git.Root(dir)
	isPlainCopyInside := repo.path == "." && gitRoot == repo.Root
	if !samePath && !isPlainCopyInside {
		root = gitRoot
		if root == "" {
			root = directory.InferRoot(dir)
		}
	}
	other := a.repositoryAt(ctx, repo.kit, root)
	side := &source.Side{}
	if side.Tree, err = other.workingTree(); err != nil {
		return baseline{}, err
	}
	hasOwnPath := samePath || side.Tree.IsDir(repo.path)
	if dir != root || !hasOwnPath {
		side.Path, _ = other.relative(dir)
	}
	b := baseline{isTarget: true, Baseline: engine.Baseline{Side: side, Description: pathOrig}}
	if head, err := other.Resolve(ctx, "HEAD"); err == nil { // a plain copy has no history
		b.History = a.history(ctx, repo, other, head.Commit, side.Path)
	}
	isSamePath := side.Path == "" || side.Path == repo.path
	if a.job.Target != "" && isSamePath && repo.hasSameFiles(ctx, other) {
		b.isTarget = false
		b.Fault = comparesWithItself(pathOrig, "--path-orig")
	}
	return b, nil
}

// hasSameFiles holds for the same checkout, and for another of the same commit if neither is edited.
func (r *repository) hasSameFiles(ctx context.Context, other *repository) bool {
	if other.Root == r.Root && r.Head == "" {
		return true
	}
	head, err := other.Resolve(ctx, "HEAD")
	return err == nil && r.IsHead(ctx, head.Commit) && !r.IsEdited(ctx) && !other.IsEdited(ctx)
}
