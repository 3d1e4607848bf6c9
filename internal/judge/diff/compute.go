package diff

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/textdiff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// Options decide what is shown. None of them hides anything from Cluster.Deletes.
type Options struct {
	Context    int
	StripAttrs []string
	// IgnoreFields has entries of the form KIND:PATH.
	IgnoreFields []string
	// NamesUnmatched says which of those match nothing.
	NamesUnmatched bool
	BriefSecrets   bool
	BriefCRDs      bool
	LimitBytes     int
	Filter         model.Filter
	// Abridge has the hunks show only the changed words of long lines. Change.Diff stays a patch.
	Abridge bool
	// NoVerdicts is for two sides of which neither will become the other.
	NoVerdicts bool
}

// comparison is the work on one cluster.
type comparison struct {
	*lifecycle.Judge
	options           Options
	stripped, ignored map[string]bool
	// blind names the units whose values are all masked.
	blind   map[string]bool
	masks   redact.Masks
	notices []string
	result  Cluster
}

// Compute returns the diff of one cluster. Each pairing after the first stands for some of its units.
func Compute(options Options, pairings ...*pairing.Pairing) Cluster {
	c := &comparison{options: options, stripped: map[string]bool{}, ignored: map[string]bool{}, blind: map[string]bool{}}
	c.result = Cluster{
		Name: pairings[0].Name, Caveats: []string{}, Risks: []lifecycle.Risk{}, Charts: []VersionChange{}, Images: []VersionChange{},
		Changes: []Change{}, NotCompared: []pairing.Obstacle{}, Notices: []string{},
	}
	var selected []*model.Unit
	masked := false
	for _, paired := range pairings {
		c.Judge = lifecycle.NewJudge(paired)
		selected = append(selected, c.compare()...)
		masked = masked || c.Masked
	}
	slices.SortStableFunc(c.result.Changes, func(a, b Change) int { return a.Object.Compare(b.Object) })
	lifecycle.Sort(c.result.Risks)
	c.count()
	c.result.Kubernetes = kubernetesChange(pairings[0].Sides)
	c.result.Flux = fluxChange(pairings[0])
	c.result.Action = actionOn(pairings[0].Sides)
	c.result.Ignored = len(c.ignored) > 0
	c.result.Deletes = slices.ContainsFunc(c.result.AllRisks(), lifecycle.Risk.Destroys)
	c.result.Refuses = slices.ContainsFunc(c.result.AllRisks(), lifecycle.Risk.IsRefusal)
	c.result.Notices = append(c.result.Notices, slices.Concat(model.NoteLines(selected), c.notices, c.hiddenNotices(masked))...)
	c.hideNames()
	return c.result
}

// compare adds what the present judge finds, and returns the units that it covers.
func (c *comparison) compare() (selected []*model.Unit) {
	c.result.NotCompared = append(c.result.NotCompared, c.Obstacles...)
	for _, pair := range c.Compared {
		if pair.Selected {
			noted := *pair.Latest()
			noted.Notes = slices.Concat(noted.Notes, c.Answers[model.Question{Unit: pair.ID, Upgrade: true}].Notes)
			noted.Notes = append(noted.Notes, c.notesOnCluster(pair)...)
			isObstacle := func(note model.Note) bool { return note.Kind == model.SchemaUnfetched && !pair.IsLeftAlone() }
			noted.Notes = lists.Without(noted.Notes, isObstacle)
			selected = append(selected, &noted)
		}
		if c.IsShown(pair.ID) {
			c.compareCharts(pair)
		}
	}
	for _, match := range c.Matches {
		if c.isSelected(match.Before) || c.isSelected(match.After) {
			c.compareObjects(match)
		}
	}
	if c.options.NoVerdicts {
		return selected
	}
	if c.options.Filter.SkipsKind(manifest.HelmRelease) {
		c.hideRisks(c.Reinstalls())
	} else {
		c.result.Risks = append(c.result.Risks, c.Reinstalls()...)
	}
	c.result.Risks = append(c.result.Risks, slices.Concat(c.Refusals(), c.Adoptions())...)
	c.result.Caveats = append(c.result.Caveats, c.Caveats()...)
	c.notices = append(c.notices, c.Notices()...)
	return selected
}

func (c *comparison) isSelected(it *pairing.Item) bool { return it != nil && c.IsSelected(it.Unit.ID) }

func (c *comparison) isShown(it *pairing.Item) bool { return it != nil && c.IsShown(it.Unit.ID) }

func objectOf(it *pairing.Item) manifest.Object {
	if it == nil {
		return nil
	}
	return it.Object
}

func (c *comparison) compareObjects(match pairing.Match) {
	subject := match.Latest()
	change := Change{Action: Changed, Object: subject.ID, Owner: subject.Unit.ID, Fields: []Field{}}
	was, is := objectOf(match.Before), objectOf(match.After)
	if match.IsUpdate() && match.Before.Unit.ID != subject.Unit.ID {
		change.FormerOwner = match.Before.Unit.ID
	}
	var risks []lifecycle.Risk
	if loss, found := c.Loss(match); found {
		risks = append(risks, loss)
		change.Verdict = loss.Type
	}
	differs := !reflect.DeepEqual(was, is) && !onlySpellsOutProtocol(was, is) && !c.IsNoChange(match)
	if differs {
		if surprise, found := c.Surprise(match); found {
			risks = append(risks, surprise)
		}
	}
	if c.options.NoVerdicts {
		risks, change.Verdict = nil, ""
	}
	if !differs && len(risks) == 0 {
		return
	}
	was, is = c.withoutCopies(match) // which also records how its name is shown
	if c.options.Filter.SkipsKind(subject.ID.Kind) || c.options.Filter.SkipsTemplate(subject.Unit, subject.Origin) {
		c.result.Summary.Hidden++
		c.hideRisks(risks)
		return
	}
	c.result.Risks = append(c.result.Risks, risks...)
	isShown := c.isShown(match.Before) || c.isShown(match.After)
	if differs && isShown {
		c.compareImages(change.Object, was, is)
		c.describe(change, was, is)
	}
}

func (c *comparison) hideRisks(risks []lifecycle.Risk) {
	for _, risk := range risks {
		if risk.Destroys() || risk.IsRefusal() {
			c.result.HiddenRisks = append(c.result.HiddenRisks, risk)
		}
	}
}

// describe adds a change, unless all that differs is hidden.
func (c *comparison) describe(change Change, was, is manifest.Object) {
	was, is, hidden := stripBoth(was, is, c.options.StripAttrs)
	for _, attribute := range hidden {
		c.stripped[attribute] = true
	}
	was, is, ignored := ignoreBoth(was, is, c.options.IgnoreFields)
	for _, entry := range ignored {
		c.ignored[entry] = true
	}
	if reflect.DeepEqual(was, is) {
		return
	}
	change.Before, change.After = redact.SecretsOfBoth(was, is)
	switch {
	case was == nil:
		change.Action = Added
	case is == nil:
		change.Action = Removed
	default:
		change.Verdict = ""
		change.Fields = ChangedFields(change.Before, change.After)
	}
	switch {
	case c.options.BriefSecrets && change.Object.Is("", manifest.Secret):
		change.Brief = brief(change)
	case c.options.BriefCRDs && change.Object.Is(manifest.CRDGroup, manifest.CRD):
		change.Brief = brief(change)
		change.Fields = []Field{}
	default:
		hunks := textdiff.Hunks(linesOf(change.Before), linesOf(change.After), c.options.Context)
		change.Hunks, change.CutLines = textdiff.Cap(hunks, c.options.LimitBytes)
		change.CutHunkLines = change.CutLines
		change.Diff = textdiff.Unified(change.Hunks)
		if c.options.Abridge {
			change.Hunks, change.CutHunkLines = textdiff.Cap(textdiff.Abridged(hunks), c.options.LimitBytes)
		}
	}
	c.result.Changes = append(c.result.Changes, change)
}

func linesOf(object manifest.Object) []manifest.Line {
	if object == nil {
		return nil
	}
	return manifest.Lines(object)
}

func brief(change Change) string {
	var names []string
	for _, field := range change.Fields {
		names = append(names, field.Path)
	}
	if change.Action != Changed {
		for _, key := range slices.Concat(manifest.SortedKeys(change.Before.Map("data")), manifest.SortedKeys(change.After.Map("data"))) {
			names = append(names, "data."+key)
		}
	}
	switch {
	case len(names) == 0:
		return change.Action
	case change.Object.Kind == manifest.CRD:
		return crdChange(change.Before, change.After)
	}
	return change.Action + ": " + phrase.FirstNames(names, 20)
}

func (c *comparison) count() {
	summary := &c.result.Summary
	for _, change := range c.result.Changes {
		switch change.Action {
		case Added:
			summary.Added++
		case Changed:
			summary.Changed++
		}
	}
	for _, risk := range c.result.Risks {
		switch risk.Type {
		case lifecycle.Deleted:
			summary.Deleted++
		case lifecycle.AtRisk:
			summary.AtRisk++
		case lifecycle.Orphaned:
			summary.Orphaned++
		}
	}
}

func (c *comparison) hiddenNotices(masked bool) []string {
	var notices []string
	if len(c.stripped) > 0 {
		notices = append(notices, fmt.Sprintf("changes to %s are hidden by --strip-attrs", strings.Join(manifest.SortedKeys(c.stripped), ", ")))
	}
	if len(c.ignored) > 0 {
		notices = append(notices, fmt.Sprintf("changes to %s are hidden by --ignore-field", strings.Join(manifest.SortedKeys(c.ignored), ", ")))
	}
	if hidden := c.result.Summary.Hidden; hidden > 0 {
		notices = append(notices, phrase.Count(hidden, "changed object")+" hidden by --skip-kinds or --show-only")
	}
	if len(c.blind) > 0 {
		notices = append(notices, phrase.FirstNames(manifest.SortedKeys(c.blind), 3)+": any value may come from a Secret and is hidden, since it does not render with other values in its Secrets")
	}
	if masked {
		notices = append(notices, "values that a chart draws from chance or the clock are left out")
	}
	return notices
}
