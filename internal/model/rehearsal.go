package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// Rehearsal is what a private API server said to the objects of a cluster.
type Rehearsal struct {
	// Server is its version.
	Server   string
	Verdicts []Verdict
	// Uncalled are the webhooks and API services, which it never asks.
	Uncalled []manifest.ID
}

// Verdict is what came of applying one object.
type Verdict struct {
	Unit, Object manifest.ID
	Origin       Origin
	Result       Result
	// Message is the server's own words, without the values of Secrets. Field is the first field that they name.
	Message string
	Field   []string
	// Pods is true if the object was accepted, and the message is about the pods that it would make.
	Pods bool
	// Forcible is true for the refusal of an update that force answers with a deletion.
	// Creatable then says whether the object would come back.
	Forcible, Creatable bool
	// Old is true if the object is the same in the baseline, and was refused there too.
	Old bool
}

// Result is a kind of Verdict.
type Result int

// The results.
const (
	Accepted Result = iota
	// NoChange is an update after which the server has the same object as before.
	NoChange
	Refused
	// RefusedWhenNew is a refusal that something outside Git may prevent.
	RefusedWhenNew
	// The rest say why the server's answer means nothing.
	NoDefinition
	ServerTooOld
	HoldsStandIn
	NamespaceRefused
)

// IsTried reports whether the server's answer stands for the cluster's.
func (r Result) IsTried() bool { return r < NoDefinition }

// Gaps words what a rehearsal says nothing about, as far as it concerns these units.
func (r *Rehearsal) Gaps(concerns func(unit manifest.ID) bool) []string {
	const namesShown = 8
	counts := map[Result]int{}
	names := map[Result][]string{}
	tried := 0
	for _, verdict := range r.Verdicts {
		switch {
		case !concerns(verdict.Unit):
		case verdict.Result.IsTried():
			tried++
		default:
			counts[verdict.Result]++
			names[verdict.Result] = append(names[verdict.Result], verdict.Object.Kind)
		}
	}
	lines := []string{fmt.Sprintf("rehearsed %s on Kubernetes %s, where no webhook is called and no controller runs", phrase.Count(tried, "object"), r.Server)}
	for _, result := range slices.Sorted(maps.Keys(counts)) {
		why := map[Result]string{
			NoDefinition:     "no CRD is available (--assume supplies one)",
			ServerTooOld:     "this server lacks a version, a field or a feature gate",
			HoldsStandIn:     "the refusal may come from a stand-in",
			NamespaceRefused: "the namespace was refused",
		}[result]
		kinds := lists.Set(names[result])
		lines = append(lines, fmt.Sprintf("not rehearsed, since %s: %s (%s)", why, phrase.Count(counts[result], "object"), phrase.FirstNames(kinds, namesShown)))
	}
	var uncalled []string
	for _, id := range r.Uncalled {
		uncalled = append(uncalled, id.String())
	}
	if len(uncalled) > 0 {
		lines = append(lines, "not asked, and they may refuse or alter more: "+phrase.FirstNames(uncalled, 3))
	}
	return lines
}

// Sentence words a refusal.
func (v Verdict) Sentence() string {
	if v.Pods {
		return "its pods are refused: " + v.Message
	}
	return v.Message
}
