package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Merge merges the change into a commit, as a forge would, and returns the tree for Revision.
// Edits that are not committed yet count. Every new object goes to a private directory. A conflict is a Fault.
func (c *Checkout) Merge(ctx context.Context, into Baseline) (string, error) {
	git, err := c.privateObjects(ctx)
	if err != nil {
		return "", err
	}
	change := c.Head
	if change == "" {
		if change, err = c.commitWorkingTree(ctx, git); err != nil {
			return "", err
		}
	}
	listing, err := git.text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", into.Commit, change)
	exit, failed := errors.AsType[*runner.ExitError](err)
	names := records(listing)
	switch {
	case failed && exit.Code == 1 && len(names) > 1:
		return "", faultf("this branch conflicts with %s in %s; merge or rebase it", into.Description, manifest.FirstNames(names[1:], 5))
	case failed:
		cause, _, _ := strings.Cut(exit.Stderr, "\n")
		return "", faultf("this branch is behind %s, and Git 2.38 or later is needed to merge them (%s); merge or rebase it", into.Description, cause)
	case err != nil:
		return "", err
	}
	return strings.TrimRight(listing, "\x00"), nil
}

// commitWorkingTree makes a commit on top of HEAD, through a copy of the index.
func (c *Checkout) commitWorkingTree(ctx context.Context, git gitDir) (string, error) {
	index, err := c.git.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	dir, err := git.kit.Workspace.NewDir()
	if err != nil {
		return "", err
	}
	defer dir.Remove()
	copied := filepath.Join(dir.Path(), "index")
	if err := copyIndex(index, copied); err != nil {
		return "", fmt.Errorf("the index cannot be copied: %w", err)
	}
	git = git.with("GIT_INDEX_FILE="+copied, "GIT_AUTHOR_NAME=none", "GIT_AUTHOR_EMAIL=none", "GIT_COMMITTER_NAME=none", "GIT_COMMITTER_EMAIL=none")
	// Each of these would write below .git, or run a hook.
	run := func(args ...string) (string, error) {
		private := []string{"-c", "core.splitIndex=false", "-c", "lfs.storage=" + dir.Path(), "-c", "core.hooksPath=" + os.DevNull}
		return git.text(ctx, append(private, args...)...)
	}
	if _, err := run("add", "--all"); err != nil {
		return "", err
	}
	tree, err := run("write-tree")
	if err != nil {
		return "", err
	}
	return run("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "The working tree", tree)
}

// copyIndex keeps its time, by which Git knows which files may have changed in the same instant.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
