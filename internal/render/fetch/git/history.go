package git

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// FirstParents lists a commit and those before it on its line of first parents.
func (c *Checkout) FirstParents(ctx context.Context, commit string, limit int) ([]string, error) {
	listing, err := c.git.text(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(limit), commit, "--")
	return strings.Fields(listing), err
}

// BeforeEdits lists the first parent of each commit on that line which edits one of these paths, the latest first.
// It also says whether they run into the end of a shallow clone.
func (c *Checkout) BeforeEdits(ctx context.Context, commit string, paths []string, limit int) (parents []string, isCutOff bool, err error) {
	args := []string{"--literal-pathspecs", "rev-list", "--first-parent", "--max-count=" + strconv.Itoa(limit), commit, "--"}
	listing, err := c.git.text(ctx, append(args, paths...)...)
	if err != nil || listing == "" {
		return nil, false, err
	}
	// With paths, Git would give as parents the earlier edits themselves.
	listing, err = c.git.text(ctx, slices.Concat([]string{"rev-list", "--no-walk=unsorted", "--parents"}, strings.Fields(listing), []string{"--"})...)
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 1 {
			parents = append(parents, fields[1])
		} else {
			isCutOff = c.IsShallow(ctx)
		}
	}
	return parents, isCutOff, err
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

// Trailers lists the values of one trailer in the commits that the change adds to a baseline.
func (c *Checkout) Trailers(ctx context.Context, baseline, key string) ([]string, error) {
	if baseline == "" {
		return nil, nil
	}
	head := cmp.Or(c.Head, "HEAD")
	commits := []string{baseline + ".." + head}
	// Where history is cut off, the range may run on into the target's own commits, whose trailers were for other changes.
	oldest, err := c.git.text(ctx, "rev-list", "--max-parents=0", commits[0], "--")
	if err != nil {
		return nil, err
	}
	if oldest != "" && c.IsShallow(ctx) {
		commits = []string{"--no-walk", "--ignore-missing", head}
		// In the forge's own merge, the change is the second parent. In a merge of the target into the change, the target is.
		if parents := c.parents(ctx, head); len(parents) == 2 && parents[0] == baseline {
			commits = append(commits, parents[1])
		}
	}
	format := "--format=%(trailers:key=" + key + ",valueonly,unfold)"
	listing, err := c.git.text(ctx, slices.Concat([]string{"rev-list", "--no-commit-header", format}, commits, []string{"--"})...)
	return strings.FieldsFunc(listing, func(r rune) bool { return r == '\n' }), err
}
