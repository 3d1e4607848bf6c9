package job

import (
	"reflect"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/generator"
)

// Artifact is a source whose references are resolved, but which may not be fetched yet. Its value is a *source.Tree.
type Artifact struct {
	Recipe Recipe
	// Identity decides the content of a remote source. It is the same on both sides of a diff, whatever files of this machine hold.
	Identity cache.Key
	// Local is true if some of it comes from this machine, so that only its files tell whether it changed.
	Local bool

	key cache.Key
}

// Key also covers the logins, which decide whether it can be fetched, and the trees of this machine.
func (a Artifact) Key() cache.Key { return a.key }

// IsDirectory reports whether the artifact is files of this machine, as they are or filtered.
func (a Artifact) IsDirectory() bool {
	if filter, isFiltered := a.Recipe.(Filter); isFiltered {
		return filter.Content.IsDirectory()
	}
	_, isDirectory := a.Recipe.(Directory)
	return isDirectory
}

// Recipe is one way to make an artifact.
type Recipe interface {
	// describe returns what decides the content, what else decides the result, and the artifacts that go into it.
	describe() (content, access any, parts []Artifact)
}

// NewArtifact returns the artifact that a recipe makes.
func NewArtifact(recipe Recipe) Artifact {
	content, access, parts := recipe.describe()
	made := Artifact{Recipe: recipe}
	_, made.Local = recipe.(Directory)
	var identities, keys []any
	for _, part := range parts {
		identities = append(identities, part.Identity)
		keys = append(keys, part.key)
		made.Local = made.Local || part.Local
	}
	made.Identity = cache.KeyOf("artifact", append(identities, content)...)
	made.key = cache.KeyOf("open", append(keys, made.Identity, access)...)
	return made
}

// Directory is files of this machine: the repository, or a directory that the user maps.
type Directory struct {
	// Name is that of the mapping, or "".
	Name string
	Tree *source.Tree
	// Below, if set, narrows the tree to one of its directories.
	Below string
}

func (d Directory) describe() (content, access any, parts []Artifact) {
	return []any{"directory", d.Name, d.Below}, address(d.Tree), nil
}

// Text is one file.
type Text struct {
	Name    string
	Content []byte
}

func (t Text) describe() (content, access any, parts []Artifact) {
	return []any{"text", t.Name, cache.Sum(t.Content)}, nil, nil
}

// Fetch is the content of a remote source, before any ignore rules.
type Fetch struct {
	Kind   string
	Spec   manifest.SourceSpec
	Bucket source.BucketSpec
	// Chart and Version choose from a HelmRepository.
	Chart, Version string
	Login          source.Login
	// Withheld, if it has a cause, says why no request may be made.
	Withheld model.Skip
	// Unfetchable is what a failure means for a Bucket whose keys are not in Git.
	Unfetchable model.Skip
}

func (f Fetch) describe() (content, access any, parts []Artifact) { //nolint:unparam // it implements Recipe
	return []any{"fetch", f.Kind, f.Spec.Content(), unlessZero(f.Bucket), f.Chart, f.Version}, []any{unlessZero(f.Login), unlessZero(f.Withheld), unlessZero(f.Unfetchable)}, nil
}

// unlessZero spares a key the encoding of a value that is seldom set.
func unlessZero(value any) any {
	if reflect.ValueOf(value).IsZero() {
		return nil
	}
	return value
}

// Filter adds a source's includes to its content, and applies its ignore rules.
type Filter struct {
	Kind    string
	Spec    manifest.SourceSpec
	Content Artifact
	// Included has an artifact for each entry of Spec.Include.
	Included []Artifact
}

func (f Filter) describe() (content, access any, parts []Artifact) {
	rules := []any{"filter", f.Kind, f.Spec.Ignore, unlessZero(f.Spec.SparseCheckout), f.Spec.RecurseSubmodules, unlessZero(f.Spec.Include)}
	return rules, nil, append([]Artifact{f.Content}, f.Included...)
}

// Repository is a tree of this machine as a GitRepository with no settings gives it.
func Repository(tree *source.Tree) Artifact {
	return NewArtifact(Filter{Kind: manifest.GitRepository, Content: NewArtifact(Directory{Tree: tree})})
}

// Generate is one artifact of an ArtifactGenerator.
type Generate struct {
	Steps []generator.Copy
	// Sources has the artifact that each step copies from.
	Sources []Artifact
	// File is that of the generator, for errors.
	File string
}

func (g Generate) describe() (content, access any, parts []Artifact) {
	return []any{"generate", g.Steps}, g.File, g.Sources
}

// Package is the artifact of a HelmChart.
type Package struct{ Chart Chart }

func (p Package) describe() (content, access any, parts []Artifact) {
	return []any{"package", p.Chart.Identity()}, p.Chart.Key(), []Artifact{p.Chart.Source}
}

// ListArtifacts finds those of an ArtifactGenerator. Its value is a map[string]generator.Artifact.
type ListArtifacts struct {
	Generator manifest.Object
	// MatchedIn is the source in which the pathPattern is matched. It has no recipe if there is none.
	MatchedIn Artifact
	File      string
}

// Key goes by the generator's address, since each of a thousand units may ask for the same list.
func (l ListArtifacts) Key() cache.Key {
	return cache.KeyOf("artifacts", address(l.Generator), l.MatchedIn.key, l.File)
}
