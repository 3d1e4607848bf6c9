package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file chooses the commit that a change is compared with.

// revision is such a commit.
type revision struct {
	git.Baseline
	// branch is the one that CI says the change targets, or "".
	branch string
	// fault says why comparing with it does not show what the merge will do, or is "".
	fault string
	// isTarget is false if it only stands in for a target that the clone lacks.
	isTarget bool
}

func requestOf(job forge.Job) git.Request {
	return git.Request{Target: job.Target, TargetURL: job.TargetURL, Base: job.Base, Reached: job.Reached, Head: job.Head}
}

func (a *app) chooseRevision(ctx context.Context, repo *repository, base string, isGate bool) (revision, error) {
	job := a.job
	if base != "" {
		return namedRevision(ctx, repo, base, job)
	}
	if err := repo.RequireGit(); err != nil {
		return revision{}, err
	}
	upstream, err := repo.upstream()
	if err != nil {
		return revision{}, err
	}
	chosen := revision{branch: job.Target, isTarget: true}
	if job.Target == "" {
		chosen.Baseline, err = repo.DefaultBaseline(ctx, upstream)
	} else if chosen.Baseline, err = repo.Target(ctx, requestOf(job), upstream); err == nil {
		chosen.Baseline, err = repo.MergeBase(ctx, chosen.Baseline)
	}
	// A result that says what is wrong replaces an older comment, which an error would leave standing.
	if fault, isFault := errors.AsType[git.Fault](err); isFault && job.Target != "" {
		fallback, err := repo.DefaultBaseline(ctx, upstream)
		if err != nil {
			return revision{}, fault
		}
		return revision{Baseline: fallback, fault: fault.Error()}, nil
	}
	if err != nil || chosen.Tip == nil {
		return chosen, err
	}
	if !isGate && !hasGate(ctx, repo, chosen.Tip.Commit) && !hasGate(ctx, repo, chosen.Commit) {
		return chosen, nil
	}
	return merged(ctx, repo, chosen)
}

// targetTree is the repository without the change, for a command that renders only the working tree.
// It is nil if nothing needs it, or the clone lacks it.
func (a *app) targetTree(ctx context.Context, repo *repository, r request) (*source.Tree, error) {
	checksRequest := r.isCheck && a.job.Target != ""
	isNeeded := checksRequest || a.isUntrusted()
	if !isNeeded || !repo.InGit {
		return nil, nil
	}
	upstream, err := repo.upstream()
	if err != nil {
		return nil, err
	}
	var target git.Baseline
	switch {
	case r.base != "":
		var named revision
		if named, err = namedRevision(ctx, repo, r.base, a.job); err == nil && !named.isTarget {
			err = errors.New(named.fault)
		}
		target = named.Baseline
	case a.job.Target != "":
		target, err = repo.Target(ctx, requestOf(a.job), upstream)
	default:
		target, err = repo.DefaultBaseline(ctx, upstream)
	}
	if fault, isFault := errors.AsType[git.Fault](err); isFault {
		a.console.notice("warning", "nothing vouches for this change's own settings and URLs: "+fault.Error())
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return repo.Revision(ctx, target.Commit, repo.checkedOut)
}

// namedRevision is exactly what --base names. CI may have checked the change out under its target's name.
func namedRevision(ctx context.Context, repo *repository, base string, job forge.Job) (revision, error) {
	named, err := repo.Resolve(ctx, base)
	if err != nil || job.Target == "" || !repo.IsHead(ctx, named.Commit) {
		return revision{Baseline: named, isTarget: true}, err
	}
	if base == "HEAD" && repo.IsEdited(ctx) { // a job may compare edits that it has made itself
		return revision{Baseline: named, isTarget: true}, nil
	}
	return revision{Baseline: named, fault: comparesWithItself(named.Description, "--base")}, nil
}

func comparesWithItself(baseline, flag string) string {
	return "the baseline, " + baseline + ", is the commit under review, so nothing would be compared; fetch the target branch, and leave out " + flag
}

// merged judges a branch that is behind its target as it will be once it is merged, against the target as it is now.
func merged(ctx context.Context, repo *repository, chosen revision) (revision, error) {
	tree, err := repo.Merge(ctx, *chosen.Tip)
	if fault, isFault := errors.AsType[git.Fault](err); isFault {
		chosen.fault = fault.Error()
		return chosen, nil
	}
	repo.judge(ctx, tree)
	chosen.Baseline = *chosen.Tip
	chosen.Description += ", with this branch merged into it"
	return chosen, err
}

// hasGate reports whether the config file of a commit sets one. Its faults are reported when it is applied.
func hasGate(ctx context.Context, repo *repository, commit string) bool {
	settings, _ := manifest.DecodeMap(repo.FileAt(ctx, commit, configFile))
	return strings.Join(settingTexts(settings["fail-on"]), "") != "" || settings.Bool("exit-code")
}
