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

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Spec is the spec of an ArtifactGenerator.
type Spec struct {
	Sources     []AliasedSource `json:"sources"`
	PathPattern string          `json:"pathPattern"`
	Artifacts   []struct {
		Name string `json:"name"`
		Copy []Copy `json:"copy"`
	} `json:"artifacts"`
}

// AliasedSource is a source of an ArtifactGenerator.
type AliasedSource struct {
	manifest.Reference
	Alias string `json:"alias"`
}

// Copy is one step in the making of an artifact.
type Copy struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// Alias names the source that the step copies from.
func (c Copy) Alias() string {
	alias, _, _ := strings.Cut(strings.TrimPrefix(c.From, "@"), "/")
	return alias
}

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
	return artifact, nil
}

func carryOut(t *source.Tree, step Copy, open Opener) error {
	_, pattern, _ := strings.Cut(step.From, "/")
	to, toArtifact := strings.CutPrefix(step.To, "@artifact/")
	if to = path.Clean(to); !strings.HasPrefix(step.From, "@") || !toArtifact || !fs.ValidPath(to) {
		return errors.New("it must go from @ALIAS/PATH to a path inside @artifact/")
	}
	from, err := open(step.Alias())
	if err != nil {
		return err
	}
	pattern = manifest.CleanPath(pattern)
	isGlob := strings.ContainsAny(pattern, "*?[]")
	matches, base := []string{pattern}, pattern
	if isGlob {
		base, _ = doublestar.SplitPattern(pattern)
		if matches, err = fs.Glob(from, pattern); step.Strategy == "Extract" {
			matches, err = doublestar.Glob(from, pattern)
		}
		if err != nil || len(matches) == 0 {
			return cmp.Or(err, errors.New("the pattern matches nothing"))
		}
		if matches = slices.DeleteFunc(matches, func(match string) bool { return isExcluded(match, base, step.Exclude) }); len(matches) == 0 {
			return errors.New("all that the pattern matches is excluded")
		}
	} else if step.Strategy == "Extract" && !isTarball(pattern) {
		return errors.New("the strategy Extract needs a .tgz or .tar.gz file")
	}
	for _, match := range matches {
		if _, err := from.Stat(match); err != nil {
			return err
		}
		target := path.Join(to, match)
		if below, ok := manifest.Below(match, strings.TrimSuffix(pattern, "/**")); isGlob && ok {
			target = path.Join(to, below)
		} else if !isGlob && (from.IsDir(match) || strings.HasSuffix(step.To, "/") || t.IsDir(to)) {
			target = path.Join(to, path.Base(match))
		} else if !isGlob {
			target = to
		}
		strategy := step.Strategy
		if from.IsDir(match) && strategy == "Extract" {
			continue
		} else if from.IsDir(match) { // only a file that is matched itself is merged
			strategy = ""
		}
		files := from.Files(match)
		for _, below := range manifest.SortedKeys(files) {
			if name := path.Join(match, below); !isExcluded(name, base, step.Exclude) {
				if err := place(t, strategy, name, files[below], path.Join(target, below), to); err != nil {
					return fmt.Errorf("%s: %w", from.Display(name), err)
				}
			}
		}
	}
	return nil
}

// isExcluded judges a file and each directory above it, by the whole path, the path below base, or the name.
func isExcluded(name, base string, patterns []string) bool {
	for ; name != "."; name = path.Dir(name) {
		below, _ := manifest.Below(name, base)
		for _, pattern := range patterns {
			byRest := below != "." && doublestar.MatchUnvalidated(pattern, below)
			byName := !strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
			if byRest || byName || doublestar.MatchUnvalidated(pattern, name) {
				return true
			}
		}
		if path.Dir(name) == base || name == base {
			break
		}
	}
	return false
}

func isTarball(name string) bool {
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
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

func place(t *source.Tree, strategy, name string, file *source.File, target, to string) error {
	switch existing := t.File(target); {
	case strategy == "Extract" && isTarball(name):
		archive, err := file.Read()
		if err != nil {
			return err
		}
		unpacked, err := source.Unpack(archive)
		if err != nil {
			return err
		}
		t.Mount(to, unpacked, ".")
	case strategy == "Extract":
	case strategy == "Merge" && existing != nil:
		lower, lowerErr := mergedDocuments(existing)
		upper, upperErr := mergedDocuments(file)
		if err := errors.Join(lowerErr, upperErr); err != nil {
			return err
		}
		merged := source.NewFile(manifest.Encode(manifest.Merge(lower, upper)))
		merged.Origin = file.Origin
		t.Add(target, merged)
	default:
		t.Add(target, file)
	}
	return nil
}
