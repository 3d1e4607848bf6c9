package upgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
)

// This file renders a release again, on either of its charts.

// maxRenders bounds each search for one release. The account says so if that cuts it short.
const maxRenders = 48

// bump is the work on one release.
type bump struct {
	old, new *side
	cluster  *model.Snapshot
	render   Render

	// The rest belongs to one search.
	files   check.Cluster
	renders int
	// isCutShort is true once a render was left out, or was not possible here.
	isCutShort bool
	err        error
}

// side is the release on one chart.
type side struct {
	*model.Unit
	// question, with no values, gives objects.
	question model.Question
	objects  []model.Object
	facts    values.Facts
}

func newBump(sides model.Sides, pair model.Pair, render Render) *bump {
	b := &bump{old: sideOf(sides, pair.Before, true), new: sideOf(sides, pair.After, false), cluster: sides.After, render: render}
	// No value shapes a file of crds/, but one may switch on the subchart that has it.
	withoutCRDs := slices.Equal(b.old.plainCRDs(), b.new.plainCRDs())
	for _, s := range []*side{b.old, b.new} {
		s.question.WithoutCRDs = withoutCRDs
		s.facts = s.factsOf(s.objects)
	}
	return b
}

// sideOf prefers the render of an upgrade, and one in which chance stands still.
func sideOf(sides model.Sides, u *model.Unit, isBaseline bool) *side {
	s := &side{Unit: u, question: model.Question{Unit: u.ID, Baseline: isBaseline}, objects: u.Objects}
	prefer := func(question model.Question) {
		if answer := sides.Answers[question]; answer.Reply == model.Renders {
			s.question, s.objects = question, answer.Objects
		}
	}
	prefer(model.Question{Unit: u.ID, Baseline: isBaseline, Upgrade: true})
	prefer(model.Question{Unit: u.ID, Baseline: isBaseline, Upgrade: s.question.Upgrade, WhatIf: model.Frozen})
	return s
}

func isPlainCRD(object model.Object) bool { return manifest.InCRDsDir(object.Origin.Template) }

func (s *side) plainCRDs() []string {
	var names []string
	for _, object := range lists.Filter(s.objects, isPlainCRD) {
		names = append(names, object.ID().Name)
	}
	return lists.Set(names)
}

// factsOf leaves out the labels that carry a version, which every bump changes.
func (s *side) factsOf(objects []model.Object) values.Facts {
	if s.question.WithoutCRDs {
		objects = lists.Without(objects, isPlainCRD)
	}
	return values.FactsOf(objects...).Where(func(fact values.Fact) bool {
		_, label, _ := strings.Cut(fact.Field, "metadata.labels.")
		return !slices.Contains([]string{"chart", "helm.sh/chart", "version", "app.kubernetes.io/version"}, label)
	})
}

// search runs the searches side by side, each with its own count of renders.
func (b *bump) search(searches ...func(*bump) []Point) ([]Point, error) {
	own := make([]bump, len(searches))
	found := make([][]Point, len(searches))
	parallel.Each(len(searches), searches, func(i int, search func(*bump) []Point) {
		own[i] = *b
		own[i].files = check.Alone(b.cluster)
		found[i] = search(&own[i])
	})
	for _, done := range own {
		b.isCutShort = b.isCutShort || done.isCutShort
		b.err = cmp.Or(b.err, done.err)
	}
	return append(slices.Concat(found...), b.limits()...), b.err
}

// trial is a side with some values edited.
type trial struct {
	*side
	edits []values.Value
}

// outcome has no facts if its trial did not render. isRefused says that the chart failed on the edits.
type outcome struct {
	objects   []model.Object
	facts     values.Facts
	isRefused bool
}

// try renders the trials at the same time.
func (b *bump) try(trials ...trial) []outcome {
	outcomes := make([]outcome, len(trials))
	if b.renders += len(trials); b.renders > maxRenders || b.err != nil {
		b.isCutShort = true
		return outcomes
	}
	var questions []model.Question
	for _, t := range trials {
		question := t.question
		question.Values = values.Encode(t.edits)
		questions = append(questions, question)
	}
	var answers []model.Answer
	answers, b.err = b.render(questions)
	for i, answer := range answers {
		switch answer.Reply {
		case model.Renders:
			outcomes[i] = outcome{objects: answer.Objects, facts: trials[i].factsOf(answer.Objects)}
		case model.Refuses:
			outcomes[i].isRefused = true
		default:
			b.isCutShort = true
		}
	}
	return outcomes
}

func (o outcome) isKnown() bool { return o.facts != nil || o.isRefused }

// limits says what the account may lack.
func (b *bump) limits() []Point {
	var points []Point
	if b.isCutShort {
		points = append(points, Point{Type: Unsettled, Text: "not every value could be tried, so more may change"})
	}
	if len(b.new.Chart.Outside)+len(b.new.Unread) > 0 {
		points = append(points, Point{Type: Unsettled, Text: "values that cannot be read here may override these defaults, or switch others on"})
	}
	return points
}

// pointAt starts a point about a value that the release sets.
func (b *bump) pointAt(kind string, value values.Value) Point {
	at := b.files.PlaceOfValues(b.new.Unit, value.Path...)
	return Point{Type: kind, Key: value.Key(), File: at.File, Line: at.Line}
}
