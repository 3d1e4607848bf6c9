package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file is the deletion plan: what the controllers do with an object of the baseline.

type verdict struct{ kind, reason, advice string }

func newVerdict(kind, format string, args ...any) *verdict {
	return &verdict{kind: kind, reason: fmt.Sprintf(format, args...)}
}

// judge returns what becomes of an object of the baseline, or nil if it simply stays.
func (c *comparison) judge(before, after *item) *verdict {
	if after != nil && after.id != before.id { // a generated ConfigMap with a new hash takes over from the old one
		return nil
	}
	owner := before.unit
	heirs := c.owners[before.place]
	if c.isMigration() && len(heirs) > 0 {
		return nil
	}
	becomesHook := after != nil && owner.Is(manifest.HelmRelease) && after.IsHook() && !before.IsHook()
	v := c.fate(before, !becomesHook && slices.ContainsFunc(heirs, func(u *render.Unit) bool { return u.ID == owner.ID }))
	switch {
	case v == nil || len(heirs) == 0:
		return v
	case v.kind == Orphaned:
		return nil
	case v.kind == Deleted && heirs[0].ID != owner.ID:
		v = newVerdict(AtRisk, "it moves from %s to %s, and is deleted if the old owner acts first", owner.ID, heirs[0].ID)
		v.advice = protectAdvice(owner)
	}
	return &verdict{AtRisk, v.reason, v.advice}
}

// holder is a Namespace or a CRD that will be deleted or may be, and takes other objects with it.
type holder struct {
	*item
	fate string
}

func (c *comparison) findHolders(before []item) {
	for i := range before {
		it := &before[i]
		if !it.id.Is("", "Namespace") && !it.id.Is(manifest.CRDGroup, manifest.CRD) {
			continue
		}
		if v := c.judge(it, nil); v != nil && v.kind != Orphaned {
			c.holders = append(c.holders, holder{it, v.kind})
		}
	}
}

// despiteProtection corrects the verdict on an orphan that goes with its Namespace or its CRD.
func (c *comparison) despiteProtection(it *item, v *verdict) *verdict {
	if v.kind != Orphaned {
		return v
	}
	for _, h := range c.holders {
		holds := h.id.Is("", "Namespace") && h.id.Name == it.id.Namespace || it.id.Is(h.Text("spec", "group"), h.Text("spec", "names", "kind"))
		if holds && h.destination == it.destination {
			return newVerdict(h.fate, "it goes with %s", h.id)
		}
	}
	return v
}

func protectAdvice(owner *render.Unit) string {
	switch owner.ID.Kind {
	case manifest.HelmRelease:
		return "first merge a change that annotates it helm.sh/resource-policy: keep"
	case manifest.ResourceSet:
		return "first merge a change that annotates it " + manifest.OperatorGroup + "/prune: disabled"
	}
	return "first merge a change that only sets prune: false on " + owner.ID.String() + ", or annotates the object " + manifest.KustomizeGroup + "/prune: disabled"
}

// fate is what the object's old owner does with it. stays says whether that owner still lists it.
func (c *comparison) fate(it *item, stays bool) *verdict {
	v := c.threat(it, stays)
	if why := c.protection(it); v != nil && v.kind != Orphaned && why != "" {
		return newVerdict(Orphaned, "%s", why)
	}
	return v
}

func (c *comparison) threat(it *item, stays bool) *verdict {
	owner := it.unit
	successor := UnitOf(c.After, owner.ID)
	switch {
	case c.After == nil:
		return cmp.Or(c.raceOver(nil, it), newVerdict(Orphaned, "the cluster's directory is gone, so its root stops and prunes nothing"))
	case owner.Is(render.FluxV1) && !stays && c.isMigration():
		return newVerdict(Orphaned, "Flux 2 does not prune what Flux v1 applied")
	case owner.Is(render.FluxV1) && !stays:
		return newVerdict(AtRisk, "fluxd deletes it if it runs with --sync-garbage-collection")
	}
	ownerFate := c.unitFate(owner)
	if ownerFate != nil && ownerFate.kind != Orphaned {
		if v := onRemovalOf(owner, ownerFate); v.kind != Orphaned || successor == nil {
			return cmp.Or(c.raceOver(v, it), v)
		}
	}
	var own *verdict
	switch {
	case successor == nil && ownerFate != nil:
		own = newVerdict(Orphaned, "%s keeps running, since %s", owner.ID, ownerFate.reason)
	case successor == nil:
		own = newVerdict(Orphaned, "%s keeps running, since nothing prunes it", owner.ID)
	case !stays:
		own = onLeaving(owner, successor)
	}
	return cmp.Or(c.reinstallVerdict(Deleted, owner, successor), c.raceOver(own, it), own)
}

// unitFate is what happens to a unit itself, as an object of the unit that applies it.
func (c *comparison) unitFate(u *render.Unit) *verdict {
	if v, known := c.verdicts[u.ID]; known {
		return v
	}
	c.verdicts[u.ID] = nil // the root applies itself
	parent := u.Parent
	if parent == nil {
		parent = c.Before.SupplierOf(u.ID)
	}
	if parent == nil || c.pairs[parent.ID] == nil || c.inDoubt(parent.ID) {
		return nil
	}
	self := &item{Object: u.Manifest, place: place{id: u.ID}, unit: parent}
	c.verdicts[u.ID] = c.judgeUnit(self)
	return c.verdicts[u.ID]
}

func (c *comparison) judgeUnit(self *item) *verdict {
	if self.unit.ID == self.id && len(c.owners[self.place]) == 0 && c.protection(self) == "" { // it runs its old spec on the new files
		return onLeaving(self.unit, self.unit)
	}
	return c.judge(self, nil)
}

// onRemovalOf is what a unit does with its objects when it is deleted itself. Its old spec decides.
func onRemovalOf(owner *render.Unit, ownerFate *verdict) *verdict {
	spec := owner.Manifest.Map("spec")
	policy := cmp.Or(spec.Text("deletionPolicy"), "MirrorPrune")
	switch {
	case owner.Manifest.Suspended():
		return newVerdict(Orphaned, "%s is removed while it is suspended", owner.ID)
	case owner.Is(manifest.Kustomization) && policy == "Orphan":
		return newVerdict(Orphaned, "%s is removed, with deletionPolicy: Orphan", owner.ID)
	case owner.Is(manifest.Kustomization) && policy == "MirrorPrune" && !spec.Bool("prune"):
		return newVerdict(Orphaned, "%s is removed, and does not prune", owner.ID)
	case ownerFate.kind == AtRisk:
		return &verdict{AtRisk, fmt.Sprintf("it goes with %s, which may be deleted", owner.ID), ownerFate.advice}
	case owner.Is(manifest.HelmRelease):
		return newVerdict(Deleted, "%s is uninstalled", owner.ID)
	}
	return newVerdict(Deleted, "%s is removed, and takes its objects with it", owner.ID)
}

// onLeaving is what a unit that stays does with an object that it no longer lists.
func onLeaving(owner, successor *render.Unit) *verdict {
	switch pruned, prunes := owner.Manifest.Bool("spec", "prune"), successor.Manifest.Bool("spec", "prune"); {
	case owner.Is(manifest.Kustomization) && !prunes:
		return newVerdict(Orphaned, "%s does not prune", owner.ID)
	case successor.Manifest.Suspended():
		return newVerdict(Orphaned, "it stays while %s is suspended, and is deleted when that resumes", owner.ID)
	case KeepsOldChart(owner, successor):
		return newVerdict(Deleted, "removed by the upgrade of %s, which may wait for its chart's next version", owner.ID)
	case owner.Is(manifest.HelmRelease):
		return newVerdict(Deleted, "removed by the upgrade of %s", owner.ID)
	case owner.Is(manifest.Kustomization) && !pruned:
		v := newVerdict(AtRisk, "%s starts to prune in the same change, and deletes it unless its old spec meets the new files first", owner.ID)
		v.advice = "turn prune on in a change of its own"
		return v
	}
	return newVerdict(Deleted, "pruned by %s", owner.ID)
}

// raceOver returns the risk from the owner's old spec meeting the new files, if that is worse than v.
func (c *comparison) raceOver(v *verdict, it *item) *verdict {
	pair := c.pairs[it.unit.ID]
	if pair == nil || pair.Raced == nil || pair.Raced[it.id] || v != nil && v.kind != Orphaned {
		return nil
	}
	if stem, generated := it.stem(); generated && pair.Raced[stem] {
		return nil
	}
	return &verdict{
		AtRisk, fmt.Sprintf("%s may run its old spec on the new files first, and would prune it", it.unit.ID),
		"merge the change to the Kustomization first and the change to its files afterwards, or remove its old directory entirely",
	}
}

// RacedSet records what an old spec gives on the new files.
func RacedSet(objects []manifest.Object, scopes manifest.Scopes) map[manifest.ID]bool {
	set := map[manifest.ID]bool{}
	for _, object := range objects {
		id := normalise(object, scopes).ID()
		stem, _ := withoutHashSuffix(id)
		set[id], set[stem] = true, true
	}
	return set
}

// protection says why the owner never deletes this object, judging by the live one: the baseline's.
func (c *comparison) protection(it *item) string {
	switch it.unit.ID.Kind {
	case manifest.HelmRelease:
		switch {
		case it.Text("metadata", "annotations", "helm.sh/resource-policy") == "keep":
			return "it is annotated helm.sh/resource-policy: keep"
		case release.InCRDsDir(it.template):
			return "Helm never deletes what came from crds/"
		case it.IsHook():
			return "a hook is no part of the release"
		}
	case manifest.ResourceSet:
		if it.Marked(manifest.OperatorGroup+"/prune", "disabled") {
			return "it is marked " + manifest.OperatorGroup + "/prune: disabled"
		}
	case manifest.Kustomization:
		for _, marker := range [][2]string{{"prune", "disabled"}, {"reconcile", "disabled"}, {"ssa", "Ignore"}} {
			if it.Marked(manifest.KustomizeGroup+"/"+marker[0], marker[1]) && (marker[0] != "ssa" || !c.Before.Flux.Predates(8)) {
				return fmt.Sprintf("it is marked %s/%s: %s", manifest.KustomizeGroup, marker[0], marker[1])
			}
		}
	}
	return ""
}

func (c *comparison) riskOf(it *item, v *verdict) Risk {
	risk := Risk{Type: v.kind, Object: Ref(it.id), Owner: Ref(it.unit.ID), Reason: v.reason, Advice: v.advice, Critical: true}
	consequence := ""
	switch {
	case c.Before != nil && it.id == c.Before.Root.ID || it.id.Is(manifest.OperatorGroup, manifest.FluxInstance):
		risk.rank, consequence = 1, "; this is Flux's own root, and the whole cluster goes with it"
	case it.id.Is("", "Namespace"):
		risk.rank, consequence = 2, "; everything in it goes too, protected or not"
	case it.id.Is(manifest.CRDGroup, manifest.CRD):
		risk.rank, consequence = 3, "; all its instances go too"
	case it.id.Is("", "PersistentVolumeClaim") || it.id.Is("", "PersistentVolume"):
		risk.rank = 4
	default:
		risk.rank, risk.Critical = 5, false
	}
	if v.kind != Orphaned {
		risk.Reason += consequence
	}
	return risk
}
