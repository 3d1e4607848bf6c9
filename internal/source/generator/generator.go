// Package generator makes the artifacts of an ArtifactGenerator, as source-watcher would.
package generator

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Opener returns the source that has an alias.
type Opener func(alias string) (*source.Tree, error)

// Generate carries out the steps, as source-watcher would.
func Generate(steps []Copy, open Opener) (*source.Tree, error) {
	artifact := source.NewTree(nil)
	for _, step := range steps {
		if err := carryOut(artifact, step, open); err != nil {
			return nil, fmt.Errorf("copy %s: %w", step.From, err)
		}
	}
	return artifact.WithDefaultExclusions("source-watcher leaves such files out of what it generates"), nil
}

// copying is one step under way.
type copying struct {
	Copy
	from, artifact *source.Tree
	// to is the destination within the artifact.
	to string
}

func carryOut(artifact *source.Tree, step Copy, open Opener) error {
	_, pattern, hasPath := strings.Cut(step.From, "/")
	if !hasPath || !strings.HasPrefix(step.From, "@") {
		return errors.New("it must come from @ALIAS/PATH")
	}
	to, toArtifact := strings.CutPrefix(step.To, "@artifact/")
	if !toArtifact || !fs.ValidPath(path.Clean(to)) {
		return errors.New("it must go to a path inside @artifact/")
	}
	for _, exclude := range step.Exclude {
		if _, err := doublestar.Match(exclude, "."); err != nil {
			return fmt.Errorf("exclude %q: %w", exclude, err)
		}
	}
	from, err := open(step.Alias())
	if err != nil {
		return err
	}
	c := copying{step, from, artifact, path.Clean(to)}
	if isGlob(pattern) {
		return c.copyMatches(pattern)
	}
	return c.copyNamed(path.Clean(pattern))
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[]") }

func (c copying) copyNamed(name string) error {
	if _, err := c.from.Stat(name); err != nil {
		return err
	}
	inside := path.Join(c.to, path.Base(name))
	switch isDir := c.from.IsDir(name); {
	case !isDir && c.excludes(name, "."):
		return nil
	case c.Strategy == extract && isTarball(name) && !isDir:
		return c.extract(name)
	case c.Strategy == extract:
		return errors.New("the strategy Extract needs a .tgz or .tar.gz file")
	case isDir:
		return c.copyDir(name, inside, name)
	case strings.HasSuffix(c.To, "/") || c.artifact.IsDir(c.to):
		return c.copyFile(name, inside)
	}
	return c.copyFile(name, c.to)
}

// copyMatches takes the pattern as it is written, so that ./apps/* matches nothing. Only Extract lets ** span directories.
func (c copying) copyMatches(pattern string) error {
	matches, err := fs.Glob(c.from, pattern)
	if c.Strategy == extract {
		matches, err = doublestar.Glob(c.from, pattern)
	}
	if err != nil || len(matches) == 0 {
		return cmp.Or(err, errors.New("the pattern matches nothing"))
	}
	steps := strings.Split(pattern, "/")
	base := path.Clean(path.Join(steps[:slices.IndexFunc(steps, isGlob)]...))
	matches = slices.DeleteFunc(matches, func(match string) bool { return match == "." || c.excludes(match, base) })
	if len(matches) == 0 {
		return errors.New("all that the pattern matches is excluded")
	}
	for _, match := range matches {
		target := path.Join(c.to, match)
		if dir, takesAll := strings.CutSuffix(pattern, "/**"); takesAll {
			target = path.Join(c.to, strings.TrimPrefix(match, dir+"/"))
		}
		switch {
		case c.Strategy == extract && isTarball(match):
			err = c.extract(match)
		case c.Strategy == extract:
		case c.from.IsDir(match):
			err = c.copyDir(match, target, base)
		default:
			err = c.copyFile(match, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// excludes judges a path whole, by its part below base, and by its name.
func (c copying) excludes(name, base string) bool {
	below, _ := paths.Below(name, base)
	return slices.ContainsFunc(c.Exclude, func(pattern string) bool {
		byName := !strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
		return byName || doublestar.MatchUnvalidated(pattern, below) || doublestar.MatchUnvalidated(pattern, name)
	})
}

// copyDir overwrites whatever the strategy is.
func (c copying) copyDir(dir, target, base string) error {
	return fs.WalkDir(c.from, dir, func(name string, entry fs.DirEntry, err error) error {
		below, _ := paths.Below(name, dir)
		isExcluded := name != dir && c.excludes(name, base)
		switch {
		case err != nil:
			return err
		case isExcluded && entry.IsDir():
			return fs.SkipDir
		case isExcluded:
			return nil
		case entry.IsDir():
			if !c.artifact.Has(path.Join(target, below)) {
				c.artifact.AddDir(path.Join(target, below))
			}
			return nil
		}
		return c.put(path.Join(target, below), c.from.File(name))
	})
}

func (c copying) copyFile(name, target string) error {
	file := c.from.File(name)
	existing := c.artifact.File(target)
	if c.Strategy != merge || existing == nil {
		return c.put(target, file)
	}
	lower, lowerErr := mergedDocuments(existing)
	upper, upperErr := mergedDocuments(file)
	if err := errors.Join(lowerErr, upperErr); err != nil {
		return fmt.Errorf("%s: %w", c.from.Display(name), err)
	}
	merged := source.NewFile(manifest.Encode(manifest.Merge(lower, upper)))
	merged.Origin = file.Origin
	return c.put(target, merged)
}

func (c copying) put(target string, file *source.File) error {
	if c.artifact.IsDir(target) {
		return fmt.Errorf("%s is already a directory of the artifact", target)
	}
	for dir := path.Dir(target); !c.artifact.IsDir(dir); dir = path.Dir(dir) {
		if c.artifact.Has(dir) {
			return fmt.Errorf("%s is already a file of the artifact", dir)
		}
	}
	c.artifact.Add(target, file)
	return nil
}

func isTarball(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

func (c copying) extract(name string) error {
	archive, err := c.from.ReadFile(name)
	if err != nil {
		return err
	}
	unpacked, err := source.Unpack(archive)
	if err != nil {
		return fmt.Errorf("%s: %w", c.from.Display(name), err)
	}
	if links := unpacked.Symlinks("."); len(links) > 0 {
		return fmt.Errorf("%s holds the link %s, which source-watcher refuses", c.from.Display(name), slices.Min(links))
	}
	c.artifact.Mount(c.to, unpacked, ".")
	return nil
}

func mergedDocuments(file *source.File) (map[string]any, error) {
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	documents, err := manifest.Documents(data)
	merged := map[string]any{}
	for _, document := range documents {
		fields, isMap := document.(map[string]any)
		if !isMap && document != nil {
			return nil, errors.New("a document to merge is not a map")
		}
		merged = manifest.Merge(merged, fields)
	}
	return merged, err
}
