package why

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file finds the values behind a field that no line of the repository writes:
// the defaults of a chart, and the switches without which the field would not be there.

// TryValues renders the subject once for each YAML map that is laid over its release's values. It gives nil where that fails.
type TryValues func(trials []string) ([]manifest.Object, error)

const (
	maxValueTrials = 40
	// likeliest is how many values get trials of their own before the rest are tried together.
	likeliest = 6
)

// chartValue is one that is in force for a release.
type chartValue struct {
	values.Value
	// other is what it is tried with.
	other     any
	isDefault bool
	isSwitch  bool
}

type chartSearch struct {
	Subject
	try    TryValues
	trials int
	found  map[string][]chartValue
}

// chartWriters has them by the name of each leaf. written has the leaves that a line is known to write.
func chartWriters(subject Subject, leaves []leaf, written writers, try TryValues) (map[string][]chartValue, error) {
	s := &chartSearch{Subject: subject, try: try, found: map[string][]chartValue{}}
	if subject.Unit.Chart.Vocabulary == nil {
		return nil, nil
	}
	if len(subject.Unit.Files) > 0 { // the defaults of a chart in this repository are lines of it
		leaves = lists.Filter(leaves, func(l leaf) bool { return len(written[l.name]) == 0 })
	}
	defaults := s.defaults()
	err := s.findPrinted(lists.Filter(defaults, func(v chartValue) bool { return s.mayBePrinted(v, leaves) }), leaves)
	if err != nil || len(leaves) != 1 || len(s.found)+len(written) > 0 {
		return s.found, err
	}
	return s.found, s.findDeciding(s.byLikeness(slices.Concat(s.ownSwitches(), defaults), leaves[0]), leaves[0])
}

// defaults leaves out those that the release overrides. An empty one is tried with a text, since a template may fall back on another.
func (s *chartSearch) defaults() []chartValue {
	var defaults []chartValue
	for i, leaf := range values.Leaves(s.Unit.Chart.Vocabulary.Defaults) {
		_, isMap := leaf.Value.(map[string]any)
		_, isList := leaf.Value.([]any)
		isEmptyCollection := (isMap || isList) && values.IsEmpty(leaf.Value)
		if !isEmptyCollection && !values.Overrides(s.Unit.Chart.Values, leaf.Path) {
			defaults = append(defaults, chartValue{Value: leaf, other: values.Other(leaf.Value, i), isDefault: true})
		}
	}
	return defaults
}

func (s *chartSearch) ownSwitches() []chartValue {
	var switches []chartValue
	for _, leaf := range values.Leaves(s.Unit.Chart.Values) {
		if isOn, isSwitch := leaf.Value.(bool); isSwitch {
			switches = append(switches, chartValue{Value: leaf, other: !isOn})
		}
	}
	return switches
}

func (s *chartSearch) mayBePrinted(v chartValue, leaves []leaf) bool {
	_, isSwitch := v.Value.Value.(bool)
	return slices.ContainsFunc(leaves, func(l leaf) bool {
		field := manifest.Scalar(s.Object.At(l.path...))
		key := l.path[len(l.path)-1]
		switch {
		case isSwitch:
			return v.Name() == key && manifest.Scalar(v.Value.Value) == field
		case values.IsEmpty(v.Value.Value):
			return key == "image" && v.Name() == "tag" || len(leaves) == 1 && v.Name() == key
		}
		return slices.ContainsFunc(textsOf(v.Value.Value), func(text string) bool {
			isPart := len(text) > 1 && strings.Contains(field, text)
			return text == field || isPart || slices.Contains(manifest.Words(field), text)
		})
	})
}

func textsOf(value any) []string {
	var texts []string
	manifest.MapLeaves(value, func(_ []string, leaf any) any {
		if _, isSwitch := leaf.(bool); !isSwitch {
			texts = append(texts, manifest.Scalar(leaf))
		}
		return leaf
	})
	return texts
}

// search tries groups of values, and halves each for which read is false.
func (s *chartSearch) search(groups [][]chartValue, read func([]chartValue, manifest.Object) (isSettled bool)) error {
	groups = lists.Filter(groups, func(group []chartValue) bool { return len(group) > 0 })
	for len(groups) > 0 && s.trials < maxValueTrials {
		var trials []string
		for _, group := range groups {
			var edits []values.Value
			for _, v := range group {
				edits = append(edits, values.Value{Path: v.Path, Value: v.other})
			}
			trials = append(trials, values.Encode(edits))
		}
		s.trials += len(trials)
		results, err := s.try(trials)
		if err != nil {
			return err
		}
		var next [][]chartValue
		for i, group := range groups {
			if !read(group, results[i]) && len(group) > 1 {
				next = append(next, group[:len(group)/2], group[len(group)/2:])
			}
		}
		groups = next
	}
	return nil
}

// findPrinted gives each value a text of its own, and looks for those in the fields.
func (s *chartSearch) findPrinted(candidates []chartValue, leaves []leaf) error {
	return s.search([][]chartValue{candidates}, func(group []chartValue, edited manifest.Object) bool {
		if edited == nil {
			return false
		}
		isSettled := true
		shown := map[string][]chartValue{}
		for _, l := range leaves {
			was, is := manifest.Scalar(s.Object.At(l.path...)), manifest.Scalar(edited.At(l.path...))
			isMark := func(text string) bool {
				return text != "" && strings.Contains(is, text) && !strings.Contains(was, text)
			}
			shown[l.name] = lists.Filter(group, func(v chartValue) bool {
				return slices.ContainsFunc(textsOf(v.other), isMark) || len(group) == 1 && isMark(manifest.Scalar(v.other))
			})
			isSettled = isSettled && (was == is || len(shown[l.name]) > 0)
		}
		for name, own := range shown {
			if len(own) > 0 && (isSettled || len(group) == 1) {
				s.found[name] = append(s.found[name], own...)
			}
		}
		return isSettled
	})
}

// byLikeness puts first the values whose keys share most words with a field, its value and its template.
func (s *chartSearch) byLikeness(candidates []chartValue, l leaf) []chartValue {
	near := values.Words(l.name, manifest.Scalar(s.Object.At(l.path...)))
	far := values.Words(s.Object.ID().Name, s.Object.Origin.Template)
	likeness := map[string]int{}
	for _, v := range candidates {
		words := values.Words(v.Path...)
		likeness[v.Key()] = 4*values.Shared(words, near) + 2*values.Shared(words, far) - len(lists.Set(words))
	}
	slices.SortStableFunc(candidates, func(a, b chartValue) int { return cmp.Compare(likeness[b.Key()], likeness[a.Key()]) })
	return candidates
}

// findDeciding looks for a value without which the object stays, and the field goes or changes.
func (s *chartSearch) findDeciding(candidates []chartValue, l leaf) error {
	read := func(group []chartValue, edited manifest.Object) bool {
		if edited == nil {
			return false
		}
		if l.isKept(s.Object.Object, edited) {
			return true
		}
		if len(group) == 1 {
			_, group[0].isSwitch = group[0].Value.Value.(bool)
			s.found[l.name] = append(s.found[l.name], group[0])
		}
		return false
	}
	// A field that comes from chance changes with any value.
	if same, err := s.try([]string{"x-unread: true"}); err != nil || same[0] == nil || !l.isKept(s.Object.Object, same[0]) {
		return err
	}
	first := min(likeliest, len(candidates))
	if err := s.search(slices.Collect(slices.Chunk(candidates[:first], 1)), read); err != nil || len(s.found) > 0 {
		return err
	}
	isOn := func(v chartValue) bool { return v.Value.Value == true }
	isOff := func(v chartValue) bool { return v.Value.Value == false }
	rest := candidates[first:]
	others := lists.Without(rest, func(v chartValue) bool { return isOn(v) || isOff(v) || values.IsEmpty(v.Value.Value) })
	for _, group := range [][]chartValue{lists.Filter(rest, isOn), others, lists.Filter(rest, isOff)} {
		if err := s.search([][]chartValue{group}, read); err != nil || len(s.found) > 0 {
			return err
		}
	}
	return nil
}

func (v chartValue) writer(subject Subject, isMasked bool) Writer {
	w := Writer{Key: v.Key(), Value: manifest.Scalar(v.Value.Value), Role: role{chartDefault, v.Key()}.String()}
	if _, isList := v.Value.Value.([]any); isList {
		w.Value = "(a list)"
	}
	if !v.isDefault {
		at := check.Alone(subject.Cluster).PlaceOfValues(subject.Unit, v.Path...)
		w.File, w.Line, w.Role = at.File, at.Line, role{releaseValue, v.Key()}.String()
	}
	switch {
	case v.isSwitch:
		w.Role += ", which switches it on"
	case values.IsEmpty(v.Value.Value):
		w.Role += " is empty, so the chart chooses"
	case isMasked:
		w.Value = secret.Hidden
	}
	return w
}
