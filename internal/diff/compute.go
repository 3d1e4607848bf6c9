package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// Options decide what is shown. None of them hides anything from Cluster.Deletes.
type Options struct {
	Context      int
	StripAttrs   []string
	SkipKinds    []string
	BriefSecrets bool
	BriefCRDs    bool
	LimitBytes   int
	// ShowOnly, if set, hides a chart's objects from the templates for which it does not hold.
	ShowOnly func(template string) bool
}

// comparison is the work on one cluster.
type comparison struct {
	Sides
	options Options
	scopes  manifest.Scopes
	pairs   map[manifest.ID]*Pair
	doubts  map[manifest.ID]bool
	// owners are the units that apply each object after the change.
	owners   map[place][]*render.Unit
	verdicts map[manifest.ID]*verdict
	holders  []holder
	stripped map[string]bool
	masked   bool
	result   Cluster
}

// Compute returns the diff of one cluster.
func Compute(sides Sides, options Options) Cluster {
	c := &comparison{
		Sides: sides, options: options, scopes: cmp.Or(sides.After, sides.Before).Capabilities().Scopes,
		pairs: map[manifest.ID]*Pair{}, doubts: map[manifest.ID]bool{}, verdicts: map[manifest.ID]*verdict{}, stripped: map[string]bool{},
		result: Cluster{
			Name: sides.Name, Risks: []Risk{}, Charts: []VersionChange{}, Images: []VersionChange{},
			Changes: []Change{}, NotCompared: []NotCompared{}, Notices: []string{},
		},
	}
	var before, after []item
	var noted []*render.Unit
	for _, pair := range sides.Reached {
		c.pairs[pair.ID] = pair
		if obstacle := c.obstacle(pair.ID); obstacle != nil && pair.Judged {
			c.result.NotCompared = append(c.result.NotCompared, *obstacle)
		}
		if c.inDoubt(pair.ID) {
			continue
		}
		before, after = append(before, c.items(pair.Before, pair.BeforeAgain)...), append(after, c.items(pair.After, pair.AfterAgain)...)
		if pair.Selected {
			noted = append(noted, cmp.Or(pair.After, pair.Before))
			c.compareCharts(pair)
		}
	}
	c.findOwners(after)
	c.findHolders(before)
	for _, match := range pairUp(before, after) {
		c.compareObjects(match[0], match[1])
	}
	c.warnOfReinstalls()
	c.warnOfAnotherSource()
	c.finish(noted)
	return c.result
}

func (c *comparison) isSelected(it *item) bool { return it != nil && c.pairs[it.unit.ID].Selected }

func (c *comparison) compareObjects(before, after *item) {
	if !c.isSelected(before) && !c.isSelected(after) {
		return
	}
	subject := cmp.Or(after, before)
	change := Change{Action: Changed, Object: Ref(subject.id), Owner: Ref(subject.unit.ID), Fields: []Field{}}
	var was, is manifest.Object
	var risks []Risk
	if after != nil {
		is = after.Object
	}
	if before != nil {
		was = before.Object
		if v := c.judge(before, after); v != nil {
			v = c.despiteProtection(before, v)
			risks, change.Verdict = append(risks, c.riskOf(before, v)), v.kind
		}
	}
	differs := !reflect.DeepEqual(was, is) && !onlySpellsOutProtocol(was, is)
	if differs && after != nil {
		risks = append(risks, c.surprises(before, after)...)
	}
	c.result.Deletes = c.result.Deletes || slices.ContainsFunc(risks, func(r Risk) bool { return r.Type == Deleted || r.Type == AtRisk })
	if c.isHidden(subject) {
		if differs || len(risks) > 0 {
			c.result.Summary.Hidden++
		}
		return
	}
	c.result.Risks = append(c.result.Risks, risks...)
	if differs {
		c.compareImages(change.Object, was, is)
		c.describe(change, was, is)
	}
}

func (c *comparison) isHidden(it *item) bool {
	return slices.ContainsFunc(c.options.SkipKinds, func(kind string) bool { return strings.EqualFold(kind, it.id.Kind) }) ||
		c.options.ShowOnly != nil && it.unit.Is(manifest.HelmRelease) && !c.options.ShowOnly(it.template)
}

// describe adds a change, unless all that differs is hidden.
func (c *comparison) describe(change Change, was, is manifest.Object) {
	was, is, hidden := stripBoth(was, is, c.options.StripAttrs)
	for _, attribute := range hidden {
		c.stripped[attribute] = true
	}
	if reflect.DeepEqual(was, is) {
		return
	}
	change.Before, change.After = concealBoth(was, is)
	lines := func(object manifest.Object) []manifest.Line {
		if object == nil {
			return nil
		}
		return manifest.Lines(object)
	}
	switch {
	case was == nil:
		change.Action = Added
	case is == nil:
		change.Action = Removed
	default:
		change.Verdict, change.Fields = "", changedFields(map[string]any(change.Before), map[string]any(change.After), nil, change.Fields)
	}
	id := manifest.ID(change.Object)
	if isCRD := id.Is(manifest.CRDGroup, manifest.CRD); c.options.BriefSecrets && id.Is("", manifest.Secret) || c.options.BriefCRDs && isCRD {
		if change.Brief = brief(change); isCRD {
			change.Fields = []Field{}
		}
	} else {
		change.Hunks, change.CutLines = capHunks(Hunks(lines(change.Before), lines(change.After), c.options.Context), c.options.LimitBytes)
		change.Diff = Unified(change.Hunks)
	}
	c.result.Changes = append(c.result.Changes, change)
}

func brief(change Change) string {
	var names []string
	for _, field := range change.Fields {
		names = append(names, field.Path)
	}
	for _, key := range slices.Concat(manifest.SortedKeys(change.Before.Map("data")), manifest.SortedKeys(change.After.Map("data"))) {
		if change.Action != Changed {
			names = append(names, "data."+key)
		}
	}
	switch {
	case len(names) == 0:
		return change.Action
	case change.Object.Kind == manifest.CRD:
		return "changed in " + manifest.Count(len(names), "field")
	}
	return change.Action + ": " + manifest.FirstNames(names, 20)
}

func (c *comparison) finish(noted []*render.Unit) {
	r := &c.result
	sortRisks(r.Risks)
	for _, change := range r.Changes {
		switch change.Action {
		case Added:
			r.Summary.Added++
		case Changed:
			r.Summary.Changed++
		}
	}
	counts := map[string]*int{Deleted: &r.Summary.Deleted, AtRisk: &r.Summary.AtRisk, Orphaned: &r.Summary.Orphaned}
	for _, risk := range r.Risks {
		if count := counts[risk.Type]; count != nil {
			*count++
		}
	}
	r.Notices = append(r.Notices, render.Notes(noted)...)
	if len(c.stripped) > 0 {
		r.Notices = append(r.Notices, fmt.Sprintf("changes to %s are hidden by --strip-attrs", strings.Join(slices.Sorted(maps.Keys(c.stripped)), ", ")))
	}
	if r.Summary.Hidden > 0 {
		r.Notices = append(r.Notices, manifest.Count(r.Summary.Hidden, "changed object")+" hidden by --skip-kinds or --show-only")
	}
	if c.masked {
		r.Notices = append(r.Notices, "values that a chart draws from chance or the clock are left out")
	}
}
