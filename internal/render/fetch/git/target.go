package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Request is what CI says of a pull request. Only Target is always there.
type Request struct {
	// Target is the branch that it is to be merged into, and TargetURL its repository if that may not be origin.
	Target, TargetURL string
	// Base is the commit that a merge queue built on, Reached one that the target is known to have, and Head the change's own.
	Base, Reached, Head string
}

// Fault says why a clone cannot show what a merge would do, and how to mend that.
type Fault string

func (f Fault) Error() string { return string(f) }

func faultf(format string, args ...any) error { return Fault(fmt.Sprintf(format, args...)) }

// Target finds the commit that a pull request is to be merged into. The error is a Fault if the clone lacks it.
func (c *Checkout) Target(ctx context.Context, request Request, upstream Upstream) (Baseline, error) {
	head, err := c.head(ctx)
	if err != nil {
		return Baseline{}, err
	}
	parents := c.parents(ctx, head)
	// The forge's own merge has the target as its first parent, which a shallow clone may have without the branch.
	isMerge := len(parents) == 2 && parents[1] == request.Head
	if isMerge {
		request.Reached = parents[0]
	}
	target, err := c.findTarget(ctx, request, upstream)
	if isMerge && request.Base == "" && !c.shareHistory(ctx, head, target.Commit) {
		request.Base = parents[0]
		target, err = c.findTarget(ctx, request, upstream)
	}
	switch {
	case err != nil:
		return Baseline{}, err
	case c.isAncestor(ctx, head, target.Commit):
		return Baseline{}, faultf("the baseline, %s, already holds the commit under review, so nothing would be compared; "+
			"check out the pull request, and run %s", target.Description, request.fetch())
	case request.Head != "" && c.Head == "" && !slices.Contains(parents, request.Head) && !c.isAncestor(ctx, request.Head, head):
		return Baseline{}, faultf("the checkout does not hold %.10s, which this job is for; check out that commit, or its merge", request.Head)
	}
	return target, nil
}

func (c *Checkout) findTarget(ctx context.Context, request Request, upstream Upstream) (Baseline, error) {
	if request.Base != "" {
		commit, err := c.commit(ctx, request.Base)
		if err == nil && commit == "" {
			err = faultf("this clone lacks %.10s, on which the change is to be merged; fetch more history (fetch-depth: 0 in actions/checkout, GIT_DEPTH: 0 in GitLab)", request.Base)
		}
		return described(commit, cmp.Or(request.Target, "the base of the merge")), err
	}
	for _, ref := range request.refs(upstream) {
		commit, err := c.commit(ctx, ref)
		switch {
		case err != nil:
			return Baseline{}, err
		case commit != "" && c.isOutdated(ctx, commit, request.Reached):
			return Baseline{}, faultf("%s lacks %.10s of the branch that the change targets; run %s", shortRef(ref), request.Reached, request.fetch())
		case commit != "":
			return described(commit, shortRef(ref)), nil
		}
	}
	return Baseline{}, faultf("this clone lacks %s, which the change targets; run %s", request.Target, request.fetch())
}

// isOutdated reports whether a branch's tip is older than a commit that the branch is known to have reached, or the clone lacks that.
func (c *Checkout) isOutdated(ctx context.Context, tip, reached string) bool {
	if reached == "" || tip == reached {
		return false
	}
	known, _ := c.commit(ctx, reached) // one that cannot be read is lacking
	return known == "" || c.isAncestor(ctx, tip, reached)
}

// refs lists where the target may be, the likeliest to be current first.
func (r Request) refs(upstream Upstream) []string {
	var refs []string
	if r.TargetURL == "" {
		refs = []string{"refs/remotes/origin/" + r.Target}
	}
	for i, remote := range upstream.remotes {
		if r.TargetURL == "" || source.CanonicalURL(upstream.URLs[i]) == source.CanonicalURL(r.TargetURL) {
			refs = append(refs, "refs/remotes/"+remote+"/"+r.Target)
		}
	}
	if r.TargetURL == "" {
		refs = append(refs, "refs/heads/"+r.Target)
	}
	return refs
}

// fetch is the command that brings the target, ready to paste.
func (r Request) fetch() string {
	git := func(args ...string) string { return runner.Command{Path: "git", Args: args}.String() }
	const history = ", in a clone that is not shallow"
	if r.TargetURL != "" {
		return git("remote", "add", "-f", "upstream", r.TargetURL) + history
	}
	return git("fetch", "origin", "+refs/heads/"+r.Target+":refs/remotes/origin/"+r.Target) + history
}

// head is the commit that is compared, or "" if there is none yet.
func (c *Checkout) head(ctx context.Context) (string, error) {
	return c.commit(ctx, cmp.Or(c.Head, "HEAD"))
}

// IsHead reports whether a commit is the one that is compared.
func (c *Checkout) IsHead(ctx context.Context, commit string) bool {
	head, _ := c.head(ctx) // without one, no commit is
	return head != "" && head == commit
}

// IsEdited reports whether the working tree differs from its commit. In doubt it does not.
func (c *Checkout) IsEdited(ctx context.Context) bool {
	status, _ := c.status(ctx)
	return c.Head == "" && len(status) > 0
}

// status writes nothing below .git, neither the index nor through Git LFS.
func (c *Checkout) status(ctx context.Context) ([]string, error) {
	listing, err := c.git.text(ctx,
		"--no-optional-locks", "-c", "filter.lfs.process=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false",
		"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	return records(listing), err
}

// parents reads the commit itself, since a shallow clone hides those of its oldest commits.
func (c *Checkout) parents(ctx context.Context, commit string) []string {
	text, _ := c.git.text(ctx, "cat-file", "commit", commit) // no commit, no parents
	header, _, _ := strings.Cut(text, "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents
}

// isAncestor also holds for the commit itself. It is false if the clone lacks either.
func (c *Checkout) isAncestor(ctx context.Context, older, newer string) bool {
	if older == "" || newer == "" {
		return false
	}
	_, err := c.git.text(ctx, "merge-base", "--is-ancestor", "--end-of-options", older, newer)
	return err == nil
}

func (c *Checkout) shareHistory(ctx context.Context, a, b string) bool {
	base, _ := c.git.optional(ctx, "merge-base", "--end-of-options", a, b) // one that the clone lacks shares none
	return base != ""
}
