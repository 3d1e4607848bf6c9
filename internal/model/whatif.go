package model

import "github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"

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
	// OldSpec runs a Kustomization of the baseline on the new files.
	OldSpec
	// OldChart renders a release's new values on the baseline's chart.
	OldChart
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
