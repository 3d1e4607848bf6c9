package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Baseline is the commit that a diff starts from.
type Baseline struct {
	Commit      string // empty if the repository has none yet
	Description string
	// Tip is the latest commit of the branch if Commit is only its merge base with the change, and else nil.
	Tip *Baseline

	name string
}

// Upstream is what a checkout knows of where it came from.
type Upstream struct {
	URLs          []string
	DefaultBranch string // such as "main", or "" if unknown
	defaultRef    string // such as "refs/remotes/origin/main"
	defaultCommit string
	remotes       []string // one for each URL
}

// Upstream reads the remotes and the default branch.
func (c *Checkout) Upstream(ctx context.Context) (Upstream, error) {
	var upstream Upstream
	if !c.InGit {
		return upstream, nil
	}
	settings, err := c.git.optional(ctx, "config", "-z", "--get-regexp", `^(remote\..*\.url|init\.defaultbranch)$`)
	if err != nil {
		return upstream, err
	}
	branches := []string{"main", "master", "trunk"}
	if c.StatedDefault != "" {
		branches = slices.Insert(branches, 0, c.StatedDefault)
	}
	for _, record := range records(settings) {
		key, value, _ := strings.Cut(record, "\n")
		if name, ok := strings.CutPrefix(key, "remote."); ok {
			upstream.URLs = append(upstream.URLs, value)
			upstream.remotes = append(upstream.remotes, strings.TrimSuffix(name, ".url"))
		} else {
			branches = append(branches, value)
		}
	}
	var candidates []string
	for _, remote := range slices.Concat([]string{"origin"}, upstream.remotes) {
		for _, branch := range slices.Concat([]string{"HEAD"}, branches) {
			candidates = append(candidates, "refs/remotes/"+remote+"/"+branch)
		}
	}
	for _, branch := range branches {
		candidates = append(candidates, "refs/heads/"+branch)
	}
	listing, err := c.git.text(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)"}, candidates...)...)
	targets, commits := map[string]string{}, map[string]string{}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		commits[fields[1]] = fields[0]
		targets[fields[1]] = fields[len(fields)-1]
	}
	if at := slices.IndexFunc(candidates, func(ref string) bool { return targets[ref] != "" }); at >= 0 {
		upstream.defaultRef = targets[candidates[at]]
		upstream.defaultCommit = commits[candidates[at]]
		upstream.DefaultBranch = shortRef(upstream.defaultRef)
		if strings.HasPrefix(upstream.defaultRef, "refs/remotes/") {
			_, upstream.DefaultBranch, _ = strings.Cut(upstream.DefaultBranch, "/")
		}
	}
	return upstream, err
}

func shortRef(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

func (c *Checkout) commit(ctx context.Context, revision string) (string, error) {
	return c.git.optional(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

func described(commit, what string) Baseline {
	return Baseline{Commit: commit, Description: fmt.Sprintf("%s (%.10s)", what, commit), name: what}
}

// Resolve finds a revision, which may be a branch of origin.
func (c *Checkout) Resolve(ctx context.Context, revision string) (Baseline, error) {
	if err := c.RequireGit(); err != nil {
		return Baseline{}, err
	}
	for _, name := range []string{revision, "origin/" + revision} {
		if commit, err := c.commit(ctx, name); err != nil || commit != "" {
			return described(commit, name), err
		}
	}
	return Baseline{}, fmt.Errorf("the revision %q does not exist in this repository; in a shallow clone, fetch it first", revision)
}

// RequireGit is an error for a plain directory.
func (c *Checkout) RequireGit() error {
	if !c.InGit {
		return fmt.Errorf("%s is not in a Git repository, so there is no baseline; name a second copy with --path-orig", c.Root)
	}
	return nil
}

// DefaultBaseline is the merge base with the default branch.
func (c *Checkout) DefaultBaseline(ctx context.Context, upstream Upstream) (Baseline, error) {
	head, err := c.head(ctx)
	if err != nil || head == "" {
		return Baseline{Description: "nothing, as there is no commit yet"}, err
	}
	if upstream.defaultRef != "" {
		base, err := c.MergeBase(ctx, described(upstream.defaultCommit, shortRef(upstream.defaultRef)))
		if _, hasNone := errors.AsType[Fault](err); !hasNone {
			return base, err
		}
	}
	branch, err := c.git.optional(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	onDefault := branch != "" && branch == upstream.DefaultBranch
	if err != nil || len(upstream.URLs) == 0 || onDefault {
		return described(head, "HEAD"), err
	}
	// HEAD would give an empty diff for a change that is already committed.
	return Baseline{}, noMergeBase("the default branch")
}

// MergeBase is the commit from which the change left a branch. The error is a Fault if the clone does not reach it.
func (c *Checkout) MergeBase(ctx context.Context, tip Baseline) (Baseline, error) {
	commit, err := c.git.optional(ctx, "merge-base", cmp.Or(c.Head, "HEAD"), tip.Commit)
	// A shallow clone hides the parents of its oldest commit, even where it has them.
	if commit == "" && slices.Contains(c.parents(ctx, cmp.Or(c.Head, "HEAD")), tip.Commit) {
		commit = tip.Commit
	}
	if err == nil && commit == "" {
		err = noMergeBase(tip.name)
	}
	base := described(commit, "the merge base with "+tip.name)
	if commit != tip.Commit {
		base.Tip = &tip
	}
	return base, err
}

func noMergeBase(branch string) error {
	return faultf("there is no merge base with %s, as happens in a shallow clone; "+
		"fetch the history (fetch-depth: 0 in actions/checkout), or name the baseline with --base or --path-orig", branch)
}
