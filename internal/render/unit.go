package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// FluxV1 is the kind of the one unit of a Flux v1 target.
const FluxV1 = "FluxV1"

// State is how far a unit got.
type State int

// A unit is pending until something needs its output.
const (
	Pending State = iota
	Rendered
	Skipped
	Failed
)

func (s State) String() string { return [...]string{"pending", "rendered", "skipped", "failed"}[s] }

// Unit is one thing that Flux reconciles: a Kustomization, a HelmRelease, a ResourceSet or a Flux v1 target.
type Unit struct {
	ID manifest.ID
	// Manifest is the unit as its parent emitted it.
	Manifest manifest.Object
	Parent   *Unit // nil for the root
	// Implicit marks a root that no manifest in the repository declares.
	Implicit bool

	State State
	Err   error // why it was skipped, or failed
	Notes []string
	// Objects are the output. Values that SOPS encrypted are still ciphertext.
	Objects []manifest.Object
	// Key is the hash of everything that decides the outcome. Equal keys count as equal outcomes.
	Key cache.Key
	// Files are the files of this repository that the unit reads.
	Files []string

	// Job is set for a Kustomization whose source could be read.
	Job *kustomization.Job
	// Guessed is true if some of its variables or values are not known.
	Guessed bool
	// Missing are the ConfigMaps and Secrets that it cannot do without, but that are not in Git.
	Missing []manifest.ID
	// Chart and Templates are set for a release. Templates has an entry for each object.
	Chart     Chart
	Templates []string

	// Origins has, after Cluster.Trace, the file of this repository behind each object, or "".
	Origins []string
	// Written has, after Cluster.Trace, a Kustomization's objects before substitution.
	Written []manifest.Object

	plan
}

// Chart describes what a release renders.
type Chart struct {
	Name    string
	Version string
	// InGit marks a chart in this repository that Flux repackages only when its version changes. Sum is then its hash.
	InGit bool
	Sum   cache.Key
	// Volatile is true if the chart may draw values from chance or the clock.
	Volatile bool
}

// Is reports whether the unit is of this kind.
func (u *Unit) Is(kind string) bool { return u.ID.Kind == kind }

// Survey is what is known of a Kustomization's files, or nil.
func (u *Unit) Survey() *kustomization.Survey {
	if u.Job == nil {
		return nil
	}
	return u.Job.Survey
}

// Unrendered reports whether the unit was skipped or failed.
func (u *Unit) Unrendered() bool { return u.State == Skipped || u.State == Failed }

// MayEmit reports whether the unit's output could hold Kustomizations or ResourceSets.
func (u *Unit) MayEmit() bool {
	return !u.Is(manifest.HelmRelease) && (u.Job == nil || u.Survey().MayEmit())
}

// MayHold reports whether the output of a unit that is not a release could hold an object of this kind.
func (u *Unit) MayHold(kind string) bool {
	return u.MayEmit() || u.Job != nil && (u.Survey().MayHold(kind) || u.Survey().Incomplete())
}

// Destination names the cluster that the unit applies to. It is "" for the one that Flux runs in.
func (u *Unit) Destination() string {
	config := u.Manifest.Map("spec", "kubeConfig")
	if config == nil {
		return ""
	}
	return u.ID.Namespace + "/" + config.Text("secretRef", "name") + config.Text("configMapRef", "name")
}

// File is the file of this repository that most likely declares the unit, or "".
func (u *Unit) File() string {
	if u.Parent == nil {
		return ""
	}
	return u.Parent.FileOf(u.ID)
}

// Failure is the unit's error. One that names no file is given the file that declares the unit.
func (u *Unit) Failure() error {
	placed, ok := errors.AsType[*manifest.FileError](u.Err)
	if u.State != Failed || ok && placed.File != "" || u.File() == "" || !IsRepositoryFault(u.Err) {
		return u.Err
	}
	return &manifest.FileError{File: u.File(), Err: u.Err}
}

func (u *Unit) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(u.Notes, note) {
		u.Notes = append(u.Notes, note)
	}
}

// stop ends a unit with no output.
func (c *Cluster) stop(u *Unit, err error) {
	u.State, u.Err, u.Objects = Failed, err, nil
	if _, skip := errors.AsType[*source.SkipError](err); skip {
		u.State = Skipped
	} else if !u.Is(manifest.HelmRelease) && c.RestsOnStandIn(u, err.Error()) {
		u.State, u.Err = Skipped, source.Skip("it depends on a value that is not in Git: %v", err)
	}
}

// RestsOnStandIn reports whether text about a unit holds a value that we made up.
func (c *Cluster) RestsOnStandIn(u *Unit, text string) bool {
	if !manifest.HasStandIn(text) {
		return false
	}
	text = strings.ToLower(text)
	for standIn := range c.standIns {
		if strings.Contains(text, standIn) {
			return true
		}
	}
	return u.Guessed
}
