package reconcile

import (
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// View is a cluster as far as it is known. It never changes, and never blocks.
type View interface {
	Get(Input) Answer
	// Result is false for a job that has not been done.
	Result(cache.Key) (job.Result, bool)
}

// Input is something that a unit can ask a view for.
type Input struct {
	Kind InputKind
	ID   manifest.ID
	// Via is the object that makes an artifact of its own from a Revision, or zero if the unit reads the source itself.
	// For the HelmChart of a release's spec.chart, it is the release.
	Via manifest.ID
}

// InputKind is a kind of Input.
type InputKind int

// The kinds of inputs.
const (
	// Lineage is the manifest of the unit ID, and then those of the units above it.
	Lineage InputKind = iota
	// Objects is the object ID. With no name it is all of that kind in the namespace, and with no namespace in any.
	Objects
	// Revision is the files that the source ID has, if it is this repository or a mapped directory.
	Revision
	// APIs are those that the cluster serves, as far as Kubernetes and the files of Kustomizations say.
	APIs
	// ChartAPIs are those that the release ID can also count on, because of charts.
	ChartAPIs
	// Circumstances are those in which the release ID is rendered.
	Circumstances
)

// Answer has the fields that its kind of input needs.
type Answer struct {
	Objects []Supplied
	// Unknown says that a unit which could supply what is asked for did not render, or has not been looked at.
	Unknown bool
	// Side is nil for that of the Setting.
	Side *source.Side
	APIs *job.APIs
	// Own are those of the Names that the templates of the release itself define.
	Names, Own []string
	Trial
}

// Supplied is an object, and what is known of the unit that emitted it.
type Supplied struct {
	Object manifest.Object
	Origin model.Origin
	// From is zero for the root's manifest, and for what only bootstrap has made.
	From  manifest.ID
	Marks secret.Marks
}

// Trial is how a release is rendered. A what-if answers with another than the walk does.
type Trial struct {
	job.Mode
	// Values, if set, is a YAML map that is laid over the release's own.
	Values string
	// Chart, if set, takes the place of the release's own.
	Chart *job.Chart
	// SuppliesSecret has it rendered with chance held still too, which tells its readers the values that they can rely on.
	SuppliesSecret bool
	// AllServed has the cluster serve every API that the chart asks for by name.
	AllServed bool
}

// Equal reports whether a unit could not tell the two apart.
func (a Answer) Equal(other Answer) bool {
	hasSameObjects := slices.EqualFunc(a.Objects, other.Objects, Supplied.equal)
	hasSameAPIs := a.APIs.Equal(other.APIs) && slices.Equal(a.Names, other.Names) && slices.Equal(a.Own, other.Own)
	return hasSameObjects && hasSameAPIs && a.Unknown == other.Unknown && a.Side == other.Side && a.Trial == other.Trial
}

func (s Supplied) equal(other Supplied) bool {
	hasSameSupplier := s.From == other.From && s.Origin == other.Origin && s.Marks.Equal(other.Marks)
	return hasSameSupplier && reflect.DeepEqual(s.Object, other.Object)
}

// Read is an input, and the answer that it got. A miss is a read too.
type Read struct {
	Input
	Answer
}

// Record is all that went into a step. As a view, it gives the same step again.
type Record struct {
	Reads   []Read
	Results []job.Result
}

// Get finds nothing that was not read.
func (r Record) Get(input Input) Answer {
	answer, _ := r.find(input)
	return answer
}

func (r Record) find(input Input) (Answer, bool) {
	for i := range r.Reads {
		if r.Reads[i].Input == input {
			return r.Reads[i].Answer, true
		}
	}
	return Answer{}, false
}

// Result implements View.
func (r Record) Result(key cache.Key) (job.Result, bool) {
	for _, result := range r.Results {
		if result.Key == key {
			return result, true
		}
	}
	return job.Result{}, false
}

// Holds reports whether each read would get the same answer from a view.
func (r Record) Holds(view View) bool {
	for i := range r.Reads {
		if !r.Reads[i].Equal(view.Get(r.Reads[i].Input)) {
			return false
		}
	}
	return true
}

// HasMisses reports whether some object that was asked for was not found.
func (r Record) HasMisses() bool {
	return slices.ContainsFunc(r.Reads, func(read Read) bool { return read.Kind == Objects && len(read.Objects) == 0 })
}
