// Package deadvalue finds the Helm values that change nothing.
package deadvalue

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

//go:embed doc.md
var doc string

// Name is the check's.
const Name = "dead-value"

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	a := &analyzer{}
	return check.Analyzer{Name: Name, Severity: check.Warning, Doc: doc, Run: check.EachCluster(a.run), Ask: a.ask}
}

// analyzer finds the suspects of a release once, for all rounds of questions, and for all sides and clusters where it is the same.
type analyzer struct {
	suspects cache.Memo[sameRelease, []suspect]
}

// sameRelease is all that the suspects depend on.
type sameRelease struct {
	id  manifest.ID
	key cache.Key
	// onlyInline is true if the values from other objects are not looked at.
	onlyInline bool
}

// maxRenders bounds the search for one release. What is not proven by then is not reported.
const maxRenders = 24

func (a *analyzer) ask(c check.Cluster) []model.Question {
	var questions []model.Question
	for _, u := range c.Selected() {
		questions = append(questions, a.search(c, u).asked...)
	}
	return questions
}

// trial changes values in groups, and splits a group only if the output moves.
type trial struct {
	unit    *model.Unit
	answers model.Answers
	asked   []model.Question
	dead    []suspect
}

func (a *analyzer) search(c check.Cluster, u *model.Unit) *trial {
	t := &trial{unit: u, answers: c.Answers[c.Dir]}
	if u.Chart.Vocabulary == nil || u.Guessed {
		return t
	}
	same := sameRelease{u.ID, u.Key, u.Tainted || sharesValues(c, u)}
	suspects, _ := a.suspects.Do(same, func() ([]suspect, error) { return suspectsOf(u, same.onlyInline), nil })
	if len(suspects) == 0 {
		return t
	}
	base := model.Answer{Reply: model.Renders, Objects: u.Objects}
	if u.Chart.Volatile {
		base, _ = t.render(nil)
	}
	if base.Reply == model.Renders {
		t.try(suspects, model.Plain(base.Objects))
	}
	return t
}

func (t *trial) render(edits []values.Value) (answer model.Answer, known bool) {
	question := model.Question{Unit: t.unit.ID, Values: values.Encode(edits)}
	if t.unit.Chart.Volatile {
		question.WhatIf = model.Frozen
	}
	t.asked = append(t.asked, question)
	answer, known = t.answers[question]
	return answer, known
}

func (t *trial) try(group []suspect, base []manifest.Object) {
	if len(t.asked) >= maxRenders {
		return
	}
	var edits []values.Value
	for _, s := range group {
		edits = append(edits, values.Value{Path: s.path, Value: manifest.MapLeaves(s.value, changed)})
	}
	switch answer, known := t.render(edits); {
	case !known:
	case answer.Reply == model.Renders && reflect.DeepEqual(model.Plain(answer.Objects), base):
		t.dead = append(t.dead, group...)
	case len(group) > 1:
		t.try(group[:len(group)/2], base)
		t.try(group[len(group)/2:], base)
	}
}

func changed(_ []string, leaf any) any {
	switch leaf := leaf.(type) {
	case bool:
		return !leaf
	case string:
		return leaf + "x"
	case json.Number:
		return json.Number(secret.Decoy(leaf.String()))
	}
	return "x"
}

func (a *analyzer) run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Selected() {
		for _, s := range a.search(c, u).dead {
			at := c.PlaceOfValues(u, s.path...)
			if holdsAnchor(c, at) || isGivenToMany(c, u, s, at) {
				continue
			}
			name := strings.Join(s.path, ".")
			finding := c.Finding(u, at, cmp.Or(s.fix, "remove it"), "%s sets %s, and no value of that changes what chart %s renders", u.ID, name, u.Chart.Name)
			findings = append(findings, finding.Because(name))
		}
	}
	return findings
}

// holdsAnchor covers a value that is there to be used elsewhere in its file.
func holdsAnchor(c check.Cluster, at check.Place) bool {
	lines := c.Lines(at.File)
	return at.Line > 0 && at.Line <= len(lines) && strings.Contains(lines[at.Line-1], ": &")
}

// isGivenToMany covers a patch that gives one value to several charts, of which only some may know it.
func isGivenToMany(c check.Cluster, u *model.Unit, s suspect, at check.Place) bool {
	othersHaveIt := slices.ContainsFunc(c.Units, func(other *model.Unit) bool {
		return other.IsRelease() && other.Chart.Name != u.Chart.Name && reflect.DeepEqual(other.Manifest.Map("spec", "values").Get(s.path...), s.value)
	})
	return othersHaveIt && (at.File != u.File || c.LineOf(at.File, s.path[len(s.path)-1]) == 0)
}
