// Package review answers "can I merge this?": a diff, the findings that the change brings, and its effects on what runs.
package review

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/upgrade"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Version is the version of the JSON form of a Result.
const Version = 1

// Result is a whole review. Its JSON field names are a public interface.
type Result struct {
	Version int          `json:"version"`
	Class   Class        `json:"class" mask:"-"`
	Diff    diff.Result  `json:"diff"`
	Test    check.Result `json:"test"`
	Effects []Effect     `json:"effects"`
	Causes  []Cause      `json:"causes"`
	// Upgrades has the account of each chart that takes another version.
	Upgrades []upgrade.Upgrade `json:"upgrades"`
	// Images has the references that the change adds, if they were to be looked up.
	Images []Image `json:"images,omitempty"`
	// StillFailing has the units that fail before the change and after it.
	StillFailing []Failing `json:"stillFailing"`
	Clusters     Coverage  `json:"clusters" mask:"-"`
}

// IsQuiet holds if the change brings no finding and fixes none.
func (r Result) IsQuiet() bool { return len(r.Test.Findings)+r.Test.Fixed == 0 }

// Image is what a registry says of one.
type Image = model.ImageFacts

// Failing is a unit that does not render.
type Failing struct {
	Cluster string      `json:"cluster" mask:"-"`
	Unit    manifest.ID `json:"unit"`
}

// StillFailing lists the units of a cluster that fail on both sides.
func StillFailing(sides model.Sides, selection model.Selection) []Failing {
	var failing []Failing
	for _, pair := range sides.Pairs() {
		failsTwice := pair.HasBoth() && pair.Before.State == model.Failed && pair.After.State == model.Failed
		if failsTwice && selection.Concerns(pair.After) {
			failing = append(failing, Failing{Cluster: sides.Name, Unit: pair.ID})
		}
	}
	return failing
}
