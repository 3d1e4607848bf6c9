package source

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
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
	next := t.clone()
	if spec.RecurseSubmodules {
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
		from, to := manifest.CleanPath(include.From), manifest.CleanPath(include.To)
		if _, err := include.Tree.Stat(from); err != nil {
			return nil, fmt.Errorf("include: %w", err)
		}
		if next.dirs[to] {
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
		if manifest.Within(name, dir) {
			return reason
		} else if outer != nil {
			return outer(name)
		}
		return ""
	}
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
		isPrefix := !strings.HasSuffix(dir, "/") && strings.HasPrefix(name, manifest.CleanPath(dir))
		if dir = manifest.CleanPath(dir); isPrefix || manifest.Within(name, dir) || manifest.Within(dir, name) {
			return ""
		}
	}
	return "the source's sparseCheckout leaves it out"
}

// without returns the tree less each path for which why gives a reason. Each path is judged alone.
func (t *Tree) without(why func(name string, isDir bool) string) *Tree {
	next := t.derived()
	maps.Copy(next.leftOut, t.leftOut)
	for name, file := range t.files {
		if reason := why(name, false); reason == "" {
			next.Add(name, file)
		} else {
			next.leftOut[name] = reason
		}
	}
	for name := range t.dirs {
		if reason := why(name, true); reason == "" || name == "." {
			next.AddDir(name)
		} else {
			next.leftOut[name] = reason
		}
	}
	return next
}

type ignoreRule struct {
	pattern gitignore.Pattern
	reason  string
}

func (t *Tree) ignoreRules(kind, specIgnore string) (func(name string, isDir bool) string, error) {
	var rules []ignoreRule
	add := func(patterns []gitignore.Pattern, reason string) {
		for _, pattern := range patterns {
			rules = append(rules, ignoreRule{pattern, reason})
		}
	}
	for _, name := range t.ignoreFiles(kind) {
		data, err := t.ReadFile(name)
		if err != nil {
			return nil, err
		}
		domain := strings.Split(name, "/")
		add(sourceignore.ReadPatterns(bytes.NewReader(data), domain[:len(domain)-1]), t.Display(name)+" excludes it")
	}
	add(sourceignore.ReadPatterns(strings.NewReader(specIgnore), nil), "the source's spec.ignore excludes it")
	if own := rules; kind != "Bucket" {
		rules = nil
		add(sourceignore.VCSPatterns(nil), "Flux excludes Git's own files")
		if len(own) == 0 { // any pattern of the user's switches the defaults off
			add(sourceignore.DefaultPatterns(nil), "Flux excludes such files by default; a .sourceignore can bring it back")
		}
		rules = append(rules, own...)
	}
	return func(name string, isDir bool) string {
		steps := strings.Split(name, "/")
		for _, rule := range slices.Backward(rules) {
			if match := rule.pattern.Match(steps, isDir); match == gitignore.Exclude {
				return rule.reason
			} else if match == gitignore.Include {
				break
			}
		}
		return ""
	}, nil
}

// ignoreFiles lists the .sourceignore files, outer ones first.
func (t *Tree) ignoreFiles(kind string) []string {
	var names []string
	for name := range t.files {
		if path.Base(name) == sourceignore.IgnoreFile && (kind != "Bucket" || name == sourceignore.IgnoreFile) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// WithDefaultExclusions drops what Flux excludes when it has no patterns of the user's, whatever the tree's own files say.
func (t *Tree) WithDefaultExclusions(reason string) *Tree {
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	return t.without(func(name string, isDir bool) string {
		if matcher.Match(strings.Split(name, "/"), isDir) {
			return reason
		}
		return ""
	})
}
