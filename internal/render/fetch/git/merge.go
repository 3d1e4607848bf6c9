package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Merge merges the change into a commit, as a forge would, and returns the tree for Revision.
// Edits that are not committed yet count. A conflict is a Fault.
//
// Git touches an object that it is asked to write again, also in another directory. So the merge runs
// where it cannot see the repository's objects, on copies of the trees and with commits of its own.
func (c *Checkout) Merge(ctx context.Context, into Baseline) (string, error) {
	head := cmp.Or(c.Head, "HEAD")
	bases, err := c.git.text(ctx, "merge-base", "--all", head, into.Commit)
	if err != nil {
		return "", err
	}
	git, trees, err := c.copyTrees(ctx, append([]string{into.Commit, head}, strings.Fields(bases)...))
	if err != nil && c.Offline {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return "", faultf("this branch is behind %s, and their files cannot be read (%s); in a partial clone, leave out --offline", into.Description, cause)
	}
	if err == nil && c.Head == "" {
		trees[1], err = c.writeWorkingTree(ctx, git)
	}
	if err != nil {
		return "", err
	}
	sides, err := commitsOf(ctx, git, trees[:2], trees[2:])
	if err != nil {
		return "", err
	}
	listing, err := git.text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", sides[0], sides[1])
	exit, failed := errors.AsType[*runner.ExitError](err)
	names := records(listing)
	switch {
	case failed && exit.Code == 1 && len(names) > 1:
		return "", faultf("this branch conflicts with %s in %s; merge or rebase it", into.Description, phrase.FirstNames(names[1:], 5))
	case failed:
		cause, _, _ := strings.Cut(exit.Stderr, "\n")
		return "", faultf("this branch is behind %s, and Git 2.38 or later is needed to merge them (%s); merge or rebase it", into.Description, cause)
	case err != nil:
		return "", err
	}
	return strings.TrimRight(listing, "\x00"), nil
}

// copyTrees packs all that these commits hold into the private directory. It returns a git that sees nothing else, and their trees.
func (c *Checkout) copyTrees(ctx context.Context, commits []string) (gitDir, []string, error) {
	git, err := c.privateObjects(ctx)
	if err != nil {
		return git, nil, err
	}
	var trees, objects []string
	for _, commit := range commits {
		tree, treeErr := git.text(ctx, "rev-parse", commit+"^{tree}")
		listing, err := git.text(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
		if err := cmp.Or(treeErr, err); err != nil {
			return git, nil, err
		}
		trees = append(trees, tree)
		for _, record := range records(listing) {
			if fields := strings.Fields(record); fields[0] != submoduleMode {
				objects = append(objects, fields[2])
			}
		}
	}
	dir, err := git.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects/pack")
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		_, err = git.run(ctx, []byte(strings.Join(append(objects, trees...), "\n")+"\n"), "pack-objects", "--quiet", "--window=0", "--compression=0", filepath.Join(dir, "pack"))
	}
	return git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"), trees, err
}

// commitsOf makes a commit of each tree, whose parents are commits of the bases.
func commitsOf(ctx context.Context, git gitDir, trees, bases []string) ([]string, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	if len(bases) > 0 {
		parents, err := commitsOf(ctx, git, bases, nil)
		if err != nil {
			return nil, err
		}
		for _, parent := range parents {
			args = append(args, "-p", parent)
		}
	}
	git = git.with("GIT_AUTHOR_NAME=none", "GIT_AUTHOR_EMAIL=none", "GIT_COMMITTER_NAME=none", "GIT_COMMITTER_EMAIL=none")
	var commits []string
	for i, tree := range trees {
		commit, err := git.text(ctx, slices.Concat(args, []string{"-m", strconv.Itoa(i), tree})...)
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// writeWorkingTree gives the tree that Git would commit, through a copy of the index.
func (c *Checkout) writeWorkingTree(ctx context.Context, git gitDir) (string, error) {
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
	git = git.with("GIT_INDEX_FILE=" + copied)
	// Each of these would write below .git, or run a hook.
	run := func(args ...string) (string, error) {
		private := []string{"-c", "core.splitIndex=false", "-c", "lfs.storage=" + dir.Path(), "-c", "core.hooksPath=" + os.DevNull}
		return git.text(ctx, append(private, args...)...)
	}
	nested, err := c.nestedRepositories(ctx)
	if err != nil {
		return "", err
	}
	add := []string{"add", "--all", "--", "."}
	for _, dir := range nested {
		add = append(add, ":(exclude,literal)"+dir)
	}
	if _, err := run(add...); err != nil {
		return "", err
	}
	return run("write-tree")
}

// nestedRepositories lists the untracked ones, which are no part of a change. An edit inside a submodule is a Fault, since no merge can hold it.
func (c *Checkout) nestedRepositories(ctx context.Context) ([]string, error) {
	status, err := c.status(ctx)
	var dirs []string
	for _, record := range status {
		if name, isUntracked := strings.CutPrefix(record, "? "); isUntracked && strings.HasSuffix(name, "/") {
			dirs = append(dirs, name)
		}
		// For example, "1 .M S.M. 160000 160000 160000 OLD NEW vendor".
		fields := strings.SplitN(record, " ", 9)
		isSubmodule := len(fields) == 9 && fields[0] == "1" && fields[2][0] == 'S'
		if isSubmodule && strings.ContainsAny(fields[2], "MU") {
			return nil, faultf("this branch is behind its target, and the edits in the submodule %s cannot be merged; commit or stash them", fields[8])
		}
	}
	return dirs, err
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
