package diff

import (
	"maps"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/redact"
)

// This file keeps the values of Secrets out of the other objects of a diff, and out of its sentences.

func (c *comparison) withoutCopies(match pairing.Match) (before, after manifest.Object) {
	before, after = c.masks.Both(copyOf(match.Before), copyOf(match.After))
	// The other way round: what a manifest hands to its unit, which makes a Secret of it.
	var handedOn []string
	for _, side := range c.Existing() {
		for _, u := range receiversOf(side, match.Latest().ID) {
			handedOn = append(handedOn, secretValues(u)...)
		}
	}
	return c.masks.Inputs(before, handedOn), c.masks.Inputs(after, handedOn)
}

func copyOf(it *pairing.Item) redact.Copy {
	if it == nil {
		return redact.Copy{}
	}
	if it.Unit.Survey.CopiesSecrets() {
		return redact.Copy{Object: it.Object, Values: slices.Concat(it.Unit.Secrets, secretValues(it.Unit))}
	}
	return redact.Copy{Object: it.Object, Decoy: it.Decoy, Values: it.Unit.Secrets}
}

// receiversOf lists the units that take values from an object.
func receiversOf(side *model.Snapshot, id manifest.ID) []*model.Unit {
	if id.Group == manifest.OperatorGroup && !id.IsUnit() {
		return side.Select(func(u *model.Unit) bool { return u.Is(manifest.ResourceSet) })
	}
	if u := side.Unit(id); u != nil {
		return []*model.Unit{u}
	}
	return nil
}

// secretValues lists what the Secrets of a unit hold, but for stand-ins and the names of its objects, which are no secrets.
func secretValues(u *model.Unit) []string {
	var values []string
	public := slices.Clone(u.StandIns)
	for _, object := range u.Objects {
		public = append(public, object.ID().Name, object.ID().Namespace)
		if object.IsSecret() && !object.IsEncrypted() {
			values = slices.AppendSeq(values, maps.Values(object.Data()))
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return slices.Contains(public, value) })
}

// hideNames masks the names that were made from the values of Secrets.
func (c *comparison) hideNames() {
	id := func(ids ...*manifest.ID) {
		for _, id := range ids {
			*id = c.masks.ID(*id)
		}
	}
	sentence := func(texts ...*string) {
		for _, text := range texts {
			*text = c.masks.Sentence(*text)
		}
	}
	r := &c.result
	for _, risks := range [][]lifecycle.Risk{r.Risks, r.HiddenRisks} {
		for i := range risks {
			id(&risks[i].Object, &risks[i].Owner)
			sentence(&risks[i].Reason, &risks[i].Advice)
		}
	}
	for i := range r.Changes {
		id(&r.Changes[i].Object, &r.Changes[i].Owner)
	}
	for _, versions := range [][]VersionChange{r.Charts, r.Images} {
		for i := range versions {
			id(&versions[i].Object)
		}
	}
	for i := range r.NotCompared {
		id(&r.NotCompared[i].Unit)
		sentence(&r.NotCompared[i].Reason)
	}
	for i := range r.Notices {
		sentence(&r.Notices[i])
	}
}
