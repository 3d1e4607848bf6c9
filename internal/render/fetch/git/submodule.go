package git

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file opens the submodules of a checkout. One that is not at hand as Git records it is an error, and never other files.

// submoduleOnDisk has the submodule's edits too. It must stand at the recorded commit, or a bump would go unseen.
func (c *Checkout) submoduleOnDisk(ctx context.Context, name, recorded string) func() (*source.Tree, error) {
	return c.submodule(name, func(inner *Checkout) (*source.Tree, error) {
		switch head, err := inner.head(ctx); {
		case err != nil:
			return nil, err
		case head != recorded:
			return nil, fmt.Errorf(`it is checked out at %.10s, but Git records %.10s; run "git submodule update --recursive", or "git add" it to record that commit`, head, recorded)
		}
		return inner.WorkingTree(ctx)
	})
}

func (c *Checkout) submoduleAt(ctx context.Context, name, commit string) func() (*source.Tree, error) {
	return c.submodule(name, func(inner *Checkout) (*source.Tree, error) {
		tree, err := inner.Revision(ctx, commit, nil)
		if found, _ := inner.commit(ctx, commit); err != nil && found == "" {
			return nil, fmt.Errorf(`it lacks the commit %.10s, as a shallow one does; run "git fetch origin %[1]s" in it`, commit)
		}
		return tree, err
	})
}

func (c *Checkout) submodule(name string, read func(*Checkout) (*source.Tree, error)) func() (*source.Tree, error) {
	return sync.OnceValues(func() (*source.Tree, error) {
		root := filepath.Join(c.Root, name)
		if Root(root) != root || !realDirs(c.Root)(name) {
			return nil, fmt.Errorf(`%w: it is not checked out; run "git submodule update --init --recursive"`, source.ErrIncomplete)
		}
		inner := NewCheckout(c.git.kit, root, true)
		inner.prefix, inner.Offline = path.Join(c.prefix, name), c.Offline
		tree, err := read(inner)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", source.ErrIncomplete, err)
		}
		return tree, nil
	})
}
