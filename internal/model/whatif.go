package model

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// WhatIf is one input that is changed for another render of a unit.
type WhatIf int

// The what-ifs.
const (
	// AsItIs changes nothing but what the question itself says.
	AsItIs WhatIf = iota
	// Again changes nothing but chance and the clock, so whatever differs came from those.
	Again
	// Frozen gives chance and the clock the same values on every run, so whatever differs between two sides came from the change.
	Frozen
	// OtherSecrets gives every Secret other values, so whatever differs came from one.
	OtherSecrets
	// Mixes runs a unit on each mix of old and new inputs that Flux may meet.
	Mixes
	// OldChart renders a release on the chart that Flux has for it in the baseline.
	OldChart
	// AllServed has the cluster serve every API that a release's chart asks for by name.
	AllServed
)

// Question is how a judge asks for another render.
type Question struct {
	Unit manifest.ID
	// Baseline is true for the unit as it is in the baseline.
	Baseline bool
	// Upgrade renders a release as an upgrade.
	Upgrade bool
	WhatIf  WhatIf
	// Values, if set, is a YAML map that is laid over a release's values. The chart's schema is then left out.
	Values string
	// WithoutCRDs leaves out what lies in the chart's crds/, which is often most of it.
	WithoutCRDs bool
}

// Reply is what comes of a what-if.
type Reply int

// The replies. A question that was never answered has the first.
const (
	// Unknown says that it could not be tried here, so Flux may do anything.
	Unknown Reply = iota
	// Refuses says that Flux would fail the unit, and so apply and prune nothing.
	Refuses
	Renders
)

// Answer is the outcome of a what-if. It has objects if it renders, and else says why not.
type Answer struct {
	Reply   Reply
	Objects []Object
	Why     string
	// Notes says what was guessed for it.
	Notes []Note
	// Mixes answers the what-if of that name, which is unknown if any mix that could prune is.
	Mixes []Mix
	// Unknown has the parts of that mix.
	Unknown Mix
	// Unsteady are the unit's objects that some mix gives a third version, which is neither the old nor the new.
	Unsteady []manifest.ID
}

// Mix is a unit that renders with some of its inputs old and some new.
type Mix struct {
	Old, New []Part
	// Manifest is the unit's own, in the version that it runs with.
	Manifest  manifest.Object
	ChartName string
	Objects   []Object
	// Reversed is what comes of the same inputs if the old ones are new and the new ones old. It is tried only if the mix loses an object.
	Reversed *Answer
}

// Part is an input that reaches a unit on its own.
type Part struct {
	Kind PartKind
	// ID is the object, or the source of the files.
	ID manifest.ID
	// IsPassing marks a version that comes from a mix of its supplier.
	IsPassing bool
	// IsAbsent marks an object that has not come yet, or is gone already.
	IsAbsent bool
}

// PartKind is a kind of Part.
type PartKind int

// The kinds of parts.
const (
	OwnSpec PartKind = iota
	SourceFiles
	OtherObject
)

// Has reports whether an object is among those of the answer.
func (a Answer) Has(id manifest.ID) bool {
	return slices.ContainsFunc(a.Objects, func(object Object) bool { return object.ID() == id })
}

// AnswerOf turns the outcome of a unit into the answer to a what-if.
func AnswerOf(u *Unit) Answer {
	switch {
	case u.State == Rendered:
		return Answer{Reply: Renders, Objects: u.Objects, Notes: u.Notes}
	case u.IsBroken():
		return Answer{Reply: Refuses, Why: u.Why(), Notes: u.Notes}
	}
	return Answer{Reply: Unknown, Why: u.Why(), Notes: u.Notes}
}

// Answers holds the answers for one cluster.
type Answers map[Question]Answer

// RandomFiller is the letter of which the what-if Again makes each random string, so that its extent can be seen.
const RandomFiller = "q"
