package upgrade

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/deadvalue"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file finds the values that a release sets, that the old chart read and the new one does not.

func (b *bump) unreadValues() []Point {
	var points []Point
	for _, value := range b.withoutEffect(b.suspects()) {
		result := b.try(trial{b.old, others(value)})[0]
		effect := result.facts.Apart(b.old.facts)
		if !result.isKnown() || !result.isRefused && len(effect) == 0 {
			continue
		}
		point := b.pointAt(UnreadValue, value)
		point.Text = point.Key + " is no longer read"
		if result.facts != nil {
			point.MovedTo = b.newKeyOf(value, effect)
		}
		if point.MovedTo != "" {
			point.Text += "; the chart has moved it to " + point.MovedTo
		}
		points = append(points, point)
	}
	return points
}

func others(group ...values.Value) []values.Value {
	var edits []values.Value
	for _, value := range group {
		edits = append(edits, values.Value{Path: value.Path, Value: values.Other(value.Value, 0)})
	}
	return edits
}

// suspects are the values, or maps of them, whose keys the chart forgets or whose texts leave the objects.
func (b *bump) suspects() []values.Value {
	was, is := b.old.Chart.Vocabulary, b.new.Chart.Vocabulary
	isForgotten := func(path []string) bool {
		return was.Spells(path) && !is.Spells(path) || was.Declares(path) && !is.Declares(path)
	}
	lost, gained := textsOf(b.old.facts.Minus(b.new.facts)), textsOf(b.new.facts.Minus(b.old.facts))
	var suspects []values.Value
	for _, leaf := range values.Leaves(b.new.Chart.Values) {
		if values.IsEmpty(leaf.Value) || b.old.Chart.Values.Get(leaf.Path...) == nil {
			continue
		}
		text := manifest.Scalar(leaf.Value)
		leavesObjects := len(text) > len("false") && strings.Count(lost, text) > strings.Count(gained, text)
		depth := 1
		for depth < len(leaf.Path) && !isForgotten(leaf.Path[:depth]) {
			depth++
		}
		path := leaf.Path[:depth]
		isListed := len(suspects) > 0 && slices.Equal(suspects[len(suspects)-1].Path, path)
		if !isListed && (isForgotten(path) || leavesObjects) {
			suspects = append(suspects, values.Value{Path: path, Value: b.new.Chart.Values.Get(path...)})
		}
	}
	return suspects
}

func textsOf(facts values.Facts) string {
	var texts []string
	for fact := range facts {
		texts = append(texts, fact.Text)
	}
	return strings.Join(texts, "\n")
}

// withoutEffect changes values together on the new chart, and splits them only if the objects change.
func (b *bump) withoutEffect(group []values.Value) []values.Value {
	if len(group) == 0 {
		return nil
	}
	switch result := b.try(trial{b.new, others(group...)})[0]; {
	case result.facts != nil && maps.Equal(result.facts, b.new.facts):
		return group
	case len(group) == 1 || !result.isKnown():
		return nil
	}
	return slices.Concat(b.withoutEffect(group[:len(group)/2]), b.withoutEffect(group[len(group)/2:]))
}

// newKeyOf is the key at which a value does on the new chart what it did on the old, or "".
func (b *bump) newKeyOf(value values.Value, effect values.Facts) string {
	doesTheSame := func(result outcome) bool {
		own := result.facts.Apart(b.new.facts).Where(func(fact values.Fact) bool { return !fact.IsChecksum() })
		return result.facts != nil && len(own) > 0 && 2*len(own.Among(effect)) >= len(own)
	}
	for _, path := range b.likelyKeys(value) {
		moved := values.Value{Path: path, Value: value.Value}
		// The value itself changes nothing if it is the new default.
		if slices.ContainsFunc(b.try(trial{b.new, []values.Value{moved}}, trial{b.new, others(moved)}), doesTheSame) {
			return moved.Key()
		}
	}
	return ""
}

// likelyKeys are the few new keys that are most like a value's old one.
func (b *bump) likelyKeys(value values.Value) [][]string {
	const tried = 3
	was, is := b.old.Chart.Vocabulary, b.new.Chart.Vocabulary
	known := map[string][]string{}
	for spelt := range is.Paths {
		known[spelt] = strings.Split(spelt, ".")
	}
	for _, leaf := range values.Leaves(is.Defaults) {
		for depth := range leaf.Path {
			known[strings.Join(leaf.Path[:depth+1], ".")] = leaf.Path[:depth+1]
		}
	}
	_, isMap := value.Value.(map[string]any)
	oldDefault := was.Defaults.Get(value.Path...)
	likeness := func(path []string) int {
		newDefault := is.Defaults.Get(path...)
		isNew := !was.Declares(path) && !was.Spells(path)
		if !isNew || newDefault != nil && isMap != (is.Defaults.Map(path...) != nil) {
			return 0
		}
		score := values.Shared(values.Words(value.Path...), values.Words(path...)) + values.Shared(values.Words(value.Name()), values.Words(path[len(path)-1]))
		if oldDefault != nil && reflect.DeepEqual(oldDefault, newDefault) {
			score++
		}
		return score
	}
	likely := lists.Filter(slices.Collect(maps.Values(known)), func(path []string) bool { return likeness(path) > 0 })
	slices.SortFunc(likely, func(a, b []string) int { return cmp.Or(likeness(b)-likeness(a), slices.Compare(a, b)) })
	return likely[:min(tried, len(likely))]
}

// Advise tells the finding on a value that has moved where to put it.
func Advise(findings []check.Finding, upgrades []Upgrade) {
	for _, u := range upgrades {
		for _, point := range lists.Filter(u.Points, func(point Point) bool { return point.MovedTo != "" }) {
			for i, finding := range findings {
				if finding.Check == deadvalue.Name && finding.File == point.File && finding.Line == point.Line && strings.Contains(finding.Message, point.Key) {
					findings[i].Fix = "move it to " + point.MovedTo
				}
			}
		}
	}
}
