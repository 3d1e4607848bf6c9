package source

import (
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// Include is another source's artifact, placed inside a GitRepository's.
type Include struct {
	Tree     *Tree
	From, To string
}

// Artifact returns what source-controller would pack from this tree, for a source of this kind.
func (t *Tree) Artifact(kind string, spec manifest.SourceSpec, includes []Include) (*Tree, error) {
	if kind != manifest.GitRepository && kind != manifest.OCIRepository && kind != "Bucket" {
		return t, nil
	}
	next := t
	if len(t.submodules)+len(includes) > 0 {
		next = t.clone()
	}
	if spec.RecurseSubmodules && len(next.submodules) > 0 {
		if err := next.openSubmodules(); err != nil {
			return nil, err
		}
	}
	for name := range next.submodules {
		// Git leaves an empty directory, so only what lies inside is missing.
		next.explainBelow(name, "it is in a submodule, and the GitRepository does not set recurseSubmodules")
	}
	if len(spec.SparseCheckout) > 0 {
		next = next.without(func(name string, _ bool) string { return outsideSparse(name, spec.SparseCheckout) })
	}
	for _, include := range includes {
		next = next.flat()
		from, to := paths.Clean(include.From), paths.Clean(include.To)
		if _, err := include.Tree.Stat(from); err != nil {
			return nil, fmt.Errorf("include: %w", err)
		}
		if next.IsDir(to) {
			return nil, fmt.Errorf("include: toPath %s already exists in the repository", to)
		}
		next.Mount(to, include.Tree, from)
	}
	ignored, err := next.ignoreRules(kind, spec.Ignore)
	if err != nil {
		return nil, err
	}
	return next.without(ignored), nil
}

func (t *Tree) explainBelow(dir, reason string) {
	outer := t.explain
	t.explain = func(name string) string {
		if paths.Within(name, dir) {
			return reason
		} else if outer != nil {
			return outer(name)
		}
		return ""
	}
}

// InSubmodule returns the tree below a directory that is, or lies in, a submodule. It is nil for any other directory.
func (t *Tree) InSubmodule(dir string) (*Tree, error) {
	for name, open := range t.submodules {
		if !paths.Within(dir, name) {
			continue
		}
		only := NewTree(nil)
		only.AddSubmodule(name, open)
		err := only.openSubmodules()
		return only.Sub(dir), err
	}
	return nil, nil
}

func (t *Tree) openSubmodules() error {
	for _, name := range manifest.SortedKeys(t.submodules) {
		inner, err := t.submodules[name]()
		if err == nil {
			inner = inner.clone()
			err = inner.openSubmodules()
		}
		if err != nil {
			return fmt.Errorf("submodule %s: %w", name, err)
		}
		t.Mount(name, inner, ".")
	}
	clear(t.submodules)
	return nil
}

func outsideSparse(name string, dirs []string) string {
	for _, dir := range dirs {
		// Flux matches by prefix, so "apps" also keeps "apps-old".
		isPrefix := !strings.HasSuffix(dir, "/") && strings.HasPrefix(name, paths.Clean(dir))
		if dir = paths.Clean(dir); isPrefix || paths.Within(name, dir) || paths.Within(dir, name) {
			return ""
		}
	}
	return "the source's sparseCheckout leaves it out"
}
