package git

import (
	"cmp"
	"context"
	"strconv"
	"strings"
)

// Ancestors lists the commits before one on its line of first parents, the latest first.
func (c *Checkout) Ancestors(ctx context.Context, commit string, limit int) ([]string, error) {
	listing, err := c.git.text(ctx, "rev-list", "--first-parent", "--skip=1", "--max-count="+strconv.Itoa(limit), commit, "--")
	return strings.Fields(listing), err
}

// IsShallow reports whether the checkout lacks some of its history.
func (c *Checkout) IsShallow(ctx context.Context) bool {
	answer, _ := c.git.text(ctx, "rev-parse", "--is-shallow-repository") // it only adds a hint
	return answer == "true"
}

// IsBehind reports whether a commit has changes that HEAD lacks. A history too short to tell counts as no.
func (c *Checkout) IsBehind(ctx context.Context, commit string) (bool, error) {
	base, err := c.git.optional(ctx, "merge-base", cmp.Or(c.Head, "HEAD"), commit)
	return base != "" && base != commit, err
}

// RefOf is the ref that a revision names, as a source would spell it, or "" for a commit.
func (c *Checkout) RefOf(ctx context.Context, revision string) string {
	for _, name := range []string{revision, "origin/" + revision} {
		ref, _ := c.git.optional(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name) // Baseline has resolved it
		if remote, isRemote := strings.CutPrefix(ref, "refs/remotes/"); isRemote {
			_, branch, _ := strings.Cut(remote, "/")
			return "refs/heads/" + branch
		}
		if strings.HasPrefix(ref, "refs/") {
			return ref
		}
	}
	return ""
}
