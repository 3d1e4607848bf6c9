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
}

// Upstream is what a checkout knows of where it came from.
type Upstream struct {
	URLs          []string
	DefaultBranch string // such as "main", or "" if unknown
	defaultRef    string // such as "refs/remotes/origin/main"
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
	var remotes []string
	branches := []string{"main", "master", "trunk"}
	for _, record := range records(settings) {
		key, value, _ := strings.Cut(record, "\n")
		if name, ok := strings.CutPrefix(key, "remote."); ok {
			upstream.URLs = append(upstream.URLs, value)
			remotes = append(remotes, strings.TrimSuffix(name, ".url"))
		} else {
			branches = append(branches, value)
		}
	}
	var candidates []string
	for _, remote := range slices.Concat([]string{"origin"}, remotes) {
		for _, branch := range slices.Concat([]string{"HEAD"}, branches) {
			candidates = append(candidates, "refs/remotes/"+remote+"/"+branch)
		}
	}
	for _, branch := range branches {
		candidates = append(candidates, "refs/heads/"+branch)
	}
	listing, err := c.git.text(ctx, append([]string{"for-each-ref", "--format=%(refname) %(symref)"}, candidates...)...)
	targets := map[string]string{}
	for line := range strings.Lines(listing) {
		refs := strings.Fields(line)
		targets[refs[0]] = refs[len(refs)-1]
	}
	if at := slices.IndexFunc(candidates, func(ref string) bool { return targets[ref] != "" }); at >= 0 {
		upstream.defaultRef = targets[candidates[at]]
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
	return Baseline{commit, fmt.Sprintf("%s (%.10s)", what, commit)}
}

// Baseline resolves a revision. With none, it is the merge base with the default branch.
func (c *Checkout) Baseline(ctx context.Context, revision string, upstream func() (Upstream, error)) (Baseline, error) {
	if !c.InGit {
		return Baseline{}, fmt.Errorf("%s is not in a Git repository, so there is no baseline; name a second copy with --path-orig", c.Root)
	}
	if revision == "" {
		known, err := upstream()
		if err != nil {
			return Baseline{}, err
		}
		return c.mergeBase(ctx, known)
	}
	for _, name := range []string{revision, "origin/" + revision} {
		if commit, err := c.commit(ctx, name); err != nil || commit != "" {
			return described(commit, name), err
		}
	}
	return Baseline{}, fmt.Errorf("the revision %q does not exist in this repository; in a shallow clone, fetch it first", revision)
}

func (c *Checkout) mergeBase(ctx context.Context, upstream Upstream) (Baseline, error) {
	head, err := c.commit(ctx, cmp.Or(c.Head, "HEAD"))
	if err != nil || head == "" {
		return Baseline{Description: "nothing, as there is no commit yet"}, err
	}
	if upstream.defaultRef != "" {
		if base, err := c.git.optional(ctx, "merge-base", head, upstream.defaultRef); err != nil || base != "" {
			return described(base, "the merge base with "+shortRef(upstream.defaultRef)), err
		}
	}
	branch, err := c.git.optional(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	onDefault := branch != "" && branch == upstream.DefaultBranch
	if err != nil || len(upstream.URLs) == 0 || onDefault {
		return described(head, "HEAD"), err
	}
	// HEAD would give an empty diff for a change that is already committed.
	return Baseline{}, errors.New("there is no merge base with the default branch, as happens in a shallow clone; " +
		"fetch the history (fetch-depth: 0 in actions/checkout), or name the baseline with --base or --path-orig")
}
