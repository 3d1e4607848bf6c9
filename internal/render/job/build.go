package job

import (
	"context"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Survey finds what a build reads, and fetches its remote bases. Its value is a *Surveyed.
type Survey struct {
	Source  Artifact
	Dir     string
	Overlay manifest.Overlay
}

// Key implements Spec.
func (s Survey) Key() cache.Key { return cache.KeyOf("survey", s.Source.key, s.Dir, s.Overlay) }

// Surveyed is all that can be known of a build before it runs, with the files that it needs.
type Surveyed struct {
	*model.Survey
	// Err says why the build cannot run. The rest is then filled in as far as possible.
	Err error
	// Links are the symbolic links that a scan of the directory leaves out.
	Links []string
	// Staged and StagedDirs are the content of the build's private directory, and Sum is the hash of that.
	Staged     map[string]*source.File
	StagedDirs []string
	Sum        cache.Key
}

// Build runs flux. Its value is a []manifest.Object, with no owner labels and
// no common metadata, so that units which differ only in those, or in name, share one result.
type Build struct {
	Name   manifest.ID // for logs and messages only
	Survey *Surveyed
	// Variables are all resolved, since flux ignores substituteFrom. With none, nothing is substituted.
	Variables map[string]string
	Strict    bool // a variable with no value and no default fails the build
	// MergeImages makes an image override add to the file's entry of that name, and not replace it.
	MergeImages bool
	// NameFiles has kustomize annotate each object with the file that it came from.
	NameFiles bool
	// EmptySchema spares flux the loading of kustomize's schema. It is set only where that cannot change the output.
	EmptySchema bool
	// IsPart marks a build that a shortcut has split off another.
	IsPart bool
}

// Key holds across runs too, beside the identity of the tools.
func (b Build) Key() cache.Key {
	if len(b.Variables) == 0 {
		b.Variables = nil
	}
	mergesImages := b.MergeImages && len(b.Survey.Overlay.Images) > 0
	return cache.KeyOf("kustomization", b.Survey.Sum, b.Survey.Overlay, b.Variables, b.IsStrict(), mergesImages, b.NameFiles)
}

// IsStrict is false for a build that substitutes nothing.
func (b Build) IsStrict() bool { return b.Strict && len(b.Variables) > 0 }

// WithoutVariables is the build up to its substitution.
func (b Build) WithoutVariables() Build {
	b.Variables = nil
	return b
}

// Trace runs a build up to its substitution, and finds the file of each object. Its value is a Traced.
type Trace struct{ Build Build }

// Key implements Spec.
func (t Trace) Key() cache.Key { return cache.KeyOf("trace", t.Build.WithoutVariables().Key()) }

// Traced is a build before substitution.
type Traced struct {
	Objects []manifest.Object
	// Files has the path in the artifact of each object.
	Files []string
}

// TextOf is a file of these objects.
func TextOf(objects []manifest.Object) Text {
	var stream []byte
	for _, object := range objects {
		stream = append(stream, "---\n"...)
		stream = append(stream, manifest.Encode(object)...)
	}
	return Text{Name: "objects.yaml", Content: stream}
}

// Patch runs objects through kustomize with the patches and images of an overlay.
func Patch(ctx context.Context, runner Runner, name manifest.ID, objects []manifest.Object, overlay manifest.Overlay) ([]manifest.Object, error) {
	survey, err := Do[*Surveyed](ctx, runner, Survey{Source: NewArtifact(TextOf(objects)), Dir: ".", Overlay: overlay})
	if err != nil {
		return nil, err
	}
	return Do[[]manifest.Object](ctx, runner, Build{Name: name, Survey: survey})
}

// FluxVersion asks the flux program for its version. Its value is a *semver.Version.
type FluxVersion struct{}

// Key implements Spec.
func (FluxVersion) Key() cache.Key { return cache.KeyOf("flux version") }

// Expand runs the templates of a ResourceSet. Its value is a []manifest.Object.
type Expand struct {
	Set       manifest.Object
	Providers []manifest.Object
}

// Key implements Spec.
func (e Expand) Key() cache.Key { return cache.KeyOf("expand", e.Set, e.Providers) }

// FluxV1 renders a directory as Flux v1 would. Its value is a FluxV1Output.
type FluxV1 struct {
	Tree            *source.Tree
	Dir             string
	AllowGenerators bool
}

// Key implements Spec.
func (f FluxV1) Key() cache.Key {
	return cache.KeyOf("flux v1", address(f.Tree), f.Dir, f.AllowGenerators)
}

// FluxV1Output is what such a directory gives.
type FluxV1Output struct {
	Objects []model.Object
	Files   []string // those that may have been read
}
