package reconcile

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// Options are the user's choices, the same for both sides of a diff.
type Options struct {
	// Variables fill in what is otherwise unknown.
	Variables map[string]string
	// Assumed are the objects that the user vouches for, and AssumedMarks has the stand-ins in them.
	Assumed         model.Assumed
	AssumedMarks    secret.Marks
	AllowGenerators bool
	// SkipMissingPaths and SkipMissingCharts turn those failures into skips.
	SkipMissingPaths  bool
	SkipMissingCharts bool
	// NoCharts skips every release that is to be rendered.
	NoCharts bool
	// Trace gives each Kustomization its exact origins and Outcome.Written.
	Trace bool
	// Vocabularies has each release read what its chart says of its values.
	Vocabularies bool
}

// Setting is what is the same for all units of a cluster on one side, and known before any is reconciled.
type Setting struct {
	Options
	Side *source.Side
	// Index remembers the files that have been parsed, and Specs the objects.
	Index *discover.Index
	Specs *Specs
	// Dir is the cluster's directory. RootDir is what the root builds, which differs if the root there points elsewhere.
	Dir, RootDir string
	// Self is the source that stands for this repository.
	Self manifest.ID
	// PushedFrom is the directory of which the root's artifact is made, or "" for the whole repository.
	PushedFrom string
	Flux       model.Flux
	// Declared is true if bootstrap, a FluxInstance or the baseline names the directory.
	Declared bool
	// ImplicitRoot is true if no manifest in the repository is the root, and FromInstance if a FluxInstance makes it.
	ImplicitRoot, FromInstance bool
	// Subtree is true if Dir is only a part of a cluster whose root lies elsewhere.
	Subtree bool
	// Decoys gives units other values in place of those of Secrets.
	Decoys bool
	// Edited marks a side whose files a what-if has changed, so that a chart's schema must not refuse them.
	Edited bool
}

// IsGuessed reports whether nothing declares the cluster or its root.
func (s *Setting) IsGuessed() bool { return !s.Declared && s.ImplicitRoot }

// IsLastResort reports whether the whole repository is read as a cluster, for want of anything that names one.
func (s *Setting) IsLastResort() bool { return s.Dir == "." && s.IsGuessed() }
