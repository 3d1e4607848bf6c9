package model

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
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
	// Manifest is the unit as its parent emitted it, and File is the file of this repository behind that, or "".
	Manifest manifest.Object
	File     string
	Parent   *Unit // nil for the root
	// Implicit marks a root that no manifest in the repository declares.
	Implicit bool

	Inputs
	Outcome
}

// Inputs is what decides a unit's outcome.
type Inputs struct {
	// Key is the hash of all of it. Equal keys count as equal outcomes. It is zero for a release that nothing asked about.
	Key cache.Key
	// Files are the files of this repository that the unit reads.
	Files      []string
	References []Reference
	// Guessed is true if some of its variables or values are not known.
	Guessed bool
	// Unread are the entries of valuesFrom whose whole content is not known, so that a release may have any objects.
	Unread []manifest.ID
	secret.Marks
	// ReadsTenant is true if its source is the user's own repository, in a fleet that lies in another.
	ReadsTenant bool
	// Mapped are the sources that the user supplies to it from a directory.
	Mapped []Mapped
	Notes  []Note

	// Survey and Variables are set for a Kustomization whose source could be read.
	Survey    *Survey
	Variables map[string]string
	// Open has the variables that it uses and that objects outside Git could set, each with those objects.
	Open  map[string][]manifest.ID
	Chart Chart
}

// Outcome is what became of a unit.
type Outcome struct {
	State   State
	Skip    Skip    // if it was skipped
	Failure Failure // if it failed
	// Objects are the output. Values that SOPS encrypted are still ciphertext.
	Objects []Object
	// Written is a Kustomization's output before substitution. Only a traced run makes it.
	Written []Object
}

// Object is one object of a unit's output.
type Object struct {
	manifest.Object
	Origin Origin

	id manifest.ID
}

// Identified has each object keep its identity at hand, since judges ask for it again and again. They must not change afterwards.
func Identified(objects []Object) []Object {
	for i := range objects {
		objects[i].id = objects[i].Object.ID()
	}
	return objects
}

// ID is the object's identity.
func (o Object) ID() manifest.ID {
	if o.id.Kind == "" {
		return o.Object.ID()
	}
	return o.id
}

// Origin is where an object comes from. Its line is that of the document Written in File.
type Origin struct {
	// File is the file of this repository that holds it or its template, or "".
	File string
	// Written is its identity there, before variables and affixes, as far as that is clear.
	Written manifest.ID
	// Template is its path in a chart.
	Template string
	// Hashed marks a generated ConfigMap or Secret whose name ends in the hash of its content.
	Hashed bool
}

// Reference is an object that a unit asked for by name.
type Reference struct {
	ID    manifest.ID
	Found bool // in Git
	// Missing marks a ConfigMap or Secret that the unit cannot do without, and that nothing supplies.
	Missing bool
}

// Mapped is a source that is taken from a directory, with the address and version that the directory stands for.
type Mapped struct{ Source, Dir, Address string }

// Chart describes what a release renders.
type Chart struct {
	Name    string
	Version string
	About   About
	// InGit marks a chart in this repository that Flux repackages only when its version changes. Sum is then its hash.
	InGit bool
	Sum   cache.Key
	// IsRead is true once its files are known, and Traits are then those of the chart and its values.
	IsRead bool
	Traits
	// Unsettled are the APIs that it asks for and that only a chart could supply. Unserved are those of them that none does.
	Unsettled []APIPattern
	Unserved  []string
	// Own is the hash of the release's inputs, without what it learns about the cluster. Only a change of this makes Flux upgrade it.
	Own cache.Key
	// Volatile is true if the chart may draw values from chance or the clock.
	Volatile bool
	// Frozen is its output with those held still. It is made only if another unit reads one of its Secrets.
	Frozen []Object
	// ByAction is true if the chart may render an upgrade differently, and the output is that of an install.
	ByAction bool
	// RecordSize is about that of the Secret in which Helm keeps the release, or 0 if it is far below the limit.
	RecordSize int
	// Values are those that the release gives it, and Vocabulary, in a traced run, is what it knows.
	Values     manifest.Object
	Vocabulary *Vocabulary
	// Outside are the entries of valuesFrom whose objects are not in Git.
	Outside []manifest.DataReference
}

// About is what a chart's Chart.yaml says to people.
type About struct {
	AppVersion   string
	IsDeprecated bool
	// Changes is the annotation artifacthub.io/changes, as written.
	Changes string
}

// Is reports whether the unit is of this kind.
func (u *Unit) Is(kind string) bool { return u.ID.Kind == kind }

// IsRelease reports whether the unit is a HelmRelease.
func (u *Unit) IsRelease() bool { return u.Is(manifest.HelmRelease) }

// IsPlanned reports whether the unit has its key.
func (u *Unit) IsPlanned() bool { return u.Key != cache.Key{} }

// IsPending holds for a unit that nothing has asked for.
func (u *Unit) IsPending() bool { return u.State == Pending }

// Unrendered reports whether the unit was skipped or failed.
func (u *Unit) Unrendered() bool { return u.State == Skipped || u.State == Failed }

// IsBroken reports whether the unit failed because of what the repository holds.
func (u *Unit) IsBroken() bool { return u.State == Failed && u.Failure.Blame == Repository }

// Supplies reports whether other units can refer to the unit's objects.
func (u *Unit) Supplies() bool { return !u.IsRelease() && u.Destination() == "" }

// MayEmit reports whether the unit's output could hold Kustomizations or ResourceSets.
func (u *Unit) MayEmit() bool {
	if u.IsRelease() {
		return false
	}
	return u.Survey == nil || u.Survey.MayEmit()
}

// MayHold reports whether the output of a unit that is not a release could hold an object of this kind.
func (u *Unit) MayHold(kind string) bool {
	if u.MayEmit() {
		return true
	}
	if u.Survey == nil {
		return false
	}
	return u.Survey.MayHold(kind) || u.Survey.Incomplete
}

// Destination names the cluster that the unit applies to. It is "" for the one that Flux runs in.
func (u *Unit) Destination() string {
	config := u.Manifest.Map("spec", "kubeConfig")
	if config == nil {
		return ""
	}
	return u.ID.Namespace + "/" + config.Text("secretRef", "name") + config.Text("configMapRef", "name")
}

// Prunes reports whether a unit with this manifest deletes the objects that it no longer lists.
func Prunes(unit manifest.Object) bool {
	return unit.Kind() != manifest.Kustomization || unit.Bool("spec", "prune")
}

// Forces reports whether a unit with this manifest deletes the object and creates it again if an update is refused.
func Forces(unit, object manifest.Object) bool {
	switch unit.Kind() {
	case manifest.Kustomization:
		return unit.Bool("spec", "force") || object.Marked(manifest.KustomizeGroup+"/force", "enabled")
	case manifest.ResourceSet:
		const marker = manifest.OperatorGroup + "/force"
		return unit.Marked(marker, "enabled") || object.Marked(marker, "enabled")
	}
	return false
}

// Lineage lists the unit and those above it, up to the root. A nil unit has none.
func (u *Unit) Lineage() []*Unit {
	var lineage []*Unit
	for ; u != nil; u = u.Parent {
		lineage = append(lineage, u)
	}
	return lineage
}

// IsOfTenant holds for a unit that reads the tenant's repository, and for those below it.
func (u *Unit) IsOfTenant() bool { return u != nil && (u.ReadsTenant || u.Parent.IsOfTenant()) }

// Object returns the object of the output that has this identity, or nil.
func (u *Unit) Object(id manifest.ID) *Object {
	at := slices.IndexFunc(u.Objects, func(object Object) bool { return object.ID() == id })
	if at < 0 {
		return nil
	}
	return &u.Objects[at]
}

// Reference returns what became of the unit's reference to an object, or false if it has none.
func (u *Unit) Reference(id manifest.ID) (Reference, bool) {
	at := slices.IndexFunc(u.References, func(reference Reference) bool { return reference.ID == id })
	if at < 0 {
		return Reference{}, false
	}
	return u.References[at], true
}

// Plain returns objects without their origins.
func Plain(objects []Object) []manifest.Object {
	var plain []manifest.Object
	for _, object := range objects {
		plain = append(plain, object.Object)
	}
	return plain
}

// CompareUnits is the order of Snapshot.Units.
func CompareUnits(a, b *Unit) int {
	switch {
	case a.IsRelease() == b.IsRelease():
		return a.ID.Compare(b.ID)
	case a.IsRelease():
		return 1
	}
	return -1
}
