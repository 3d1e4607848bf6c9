package diff

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// This file keeps the values of Secrets out of the other objects of a diff, and out of its sentences.

func (c *comparison) withoutCopies(match pairing.Match) (before, after manifest.Object) {
	was, is := copyOf(match.Before), copyOf(match.After)
	if subject := match.Latest(); was.IsBlind() || is.IsBlind() {
		c.blind[subject.Unit.ID.String()] = true
	}
	before, after = c.masks.Both(was, is)
	return c.masks.HandedOn(before, after, match.Latest().ID, c.Existing()...)
}

func copyOf(it *pairing.Item) redact.Copy {
	if it == nil {
		return redact.Copy{}
	}
	return redact.Copy{Object: it.Object, Unit: it.Unit, Decoy: it.Decoy}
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
