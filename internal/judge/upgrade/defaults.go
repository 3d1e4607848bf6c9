package upgrade

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file finds the defaults that differ between two charts, and take effect.
// One takes effect if undoing it brings the release's objects closer to those on the other chart.

// candidate is a default that differs. before or after is nil if one chart lacks it.
type candidate struct {
	values.Value
	before, after any
	// undo is what it is tried with: its old value, or just another if only one chart has it.
	undo any
	// isSecret is true once it is seen to shape a Secret.
	isSecret bool
}

func (c candidate) isInBoth() bool { return c.before != nil && c.after != nil }

// texts are its value and its undoing, as a template prints them. A switch, a list or a map has none.
func (c candidate) texts() (own, undone string) {
	if _, isSwitch := c.Value.Value.(bool); isSwitch {
		return "", ""
	}
	return manifest.Scalar(c.Value.Value), manifest.Scalar(c.undo)
}

// group is candidates that are undone together, on the chart that has them.
type group struct {
	own, other *side
	candidates []candidate
}

func (g group) of(candidates []candidate) group {
	g.candidates = candidates
	return g
}

func (b *bump) defaults() []Point {
	if maps.Equal(b.old.facts, b.new.facts) {
		return nil
	}
	onNew, onOld := b.candidates()
	groups := slices.Concat(group{b.new, b.old, onNew}.withoutTwins(), group{b.old, b.new, onOld}.withoutTwins())
	var found []candidate
	for len(groups) > 0 {
		var trials []trial
		for _, g := range groups {
			trials = append(trials, g.trial())
		}
		var next []group
		for i, result := range b.try(trials...) {
			effective, open := groups[i].read(result)
			found = append(found, effective...)
			next = append(next, open...)
		}
		groups = next
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(a.rank()-b.rank(), slices.Compare(a.Path, b.Path)) })
	var points []Point
	for _, c := range found {
		points = append(points, c.point())
	}
	return points
}

// candidates leaves out what the release overrides, and an empty value that only one chart has.
func (b *bump) candidates() (onNew, onOld []candidate) {
	was, is := b.old.Chart.Vocabulary.Defaults, b.new.Chart.Vocabulary.Defaults
	isOverridden := func(leaf values.Value) bool { return values.Overrides(b.new.Chart.Values, leaf.Path) }
	for i, leaf := range lists.Without(values.Leaves(is), isOverridden) {
		c := candidate{Value: leaf, before: was.Get(leaf.Path...), after: leaf.Value}
		switch isMap := is.Map(leaf.Path...) != nil || was.Map(leaf.Path...) != nil; {
		case reflect.DeepEqual(c.before, c.after):
		case c.before != nil && !isMap: // the leaves of a map count one by one
			c.undo = c.before
			onNew = append(onNew, c)
		case !values.IsEmpty(c.after):
			c.before, c.undo = nil, undoing(c.after, i)
			onNew = append(onNew, c)
		}
	}
	for i, leaf := range lists.Without(values.Leaves(was), isOverridden) {
		isGone := !b.new.Chart.Vocabulary.Declares(leaf.Path) || is.Map(leaf.Path...) != nil
		if isGone && !values.IsEmpty(leaf.Value) && !values.Overrides(b.old.Chart.Values, leaf.Path) {
			onOld = append(onOld, candidate{Value: leaf, before: leaf.Value, undo: undoing(leaf.Value, i)})
		}
	}
	return onNew, onOld
}

func undoing(value any, count int) any {
	if _, isList := value.([]any); isList {
		return []any{}
	}
	return values.Other(value, count)
}

// withoutTwins parts candidates that would print the same, so that a render can tell which one took effect.
// Tags, which the images of a chart often share, get build metadata instead, since that changes no comparison of versions.
func (g group) withoutTwins() []group {
	var groups []group
	seen := map[[2]string]int{}
	for _, c := range g.candidates {
		at := 0
		own, undone := c.texts()
		if own != "" {
			at = seen[[2]string{own, undone}]
			seen[[2]string{own, undone}]++
		}
		if _, isText := c.undo.(string); at > 0 && c.Name() == "tag" && isText && undone != "" {
			c.undo, at = fmt.Sprintf("%s+%d", undone, at), 0
		}
		if at == len(groups) {
			groups = append(groups, g.of(nil))
		}
		groups[at].candidates = append(groups[at].candidates, c)
	}
	return groups
}

func (g group) trial() trial {
	t := trial{side: g.own}
	for _, c := range g.candidates {
		t.edits = append(t.edits, values.Value{Path: c.Path, Value: c.undo})
	}
	return t
}

// read returns the candidates that a trial shows to take effect, and the groups that need one of their own.
func (g group) read(result outcome) (effective []candidate, open []group) {
	switch {
	case !result.isKnown():
		return nil, nil
	case len(g.candidates) == 1:
		return g.readOne(result), nil
	case result.isRefused:
		return nil, g.split()
	}
	moved := g.moved(result.facts)
	fresh := result.facts.Minus(g.own.facts)
	unexplained := maps.Clone(moved)
	var rest []candidate
	for _, c := range g.candidates {
		own, undone := c.texts()
		printed := moved.Where(func(fact values.Fact) bool {
			return own != "" && strings.Contains(fact.Text, own) && fresh[replaced(fact, own, undone)] > 0
		})
		for fact := range printed {
			delete(unexplained, fact)
			delete(unexplained, replaced(fact, own, undone))
		}
		if len(printed) == 0 {
			rest = append(rest, c)
		} else if g.isNews(c, printed) {
			effective = append(effective, c.seenIn(printed))
		}
	}
	switch {
	case len(unexplained) == 0 || len(rest) == 0:
		return effective, nil
	case len(rest) < len(g.candidates):
		return effective, []group{g.of(rest)}
	}
	return effective, g.split()
}

func replaced(fact values.Fact, own, undone string) values.Fact {
	fact.Text = strings.ReplaceAll(fact.Text, own, undone)
	return fact
}

// moved has the differences between the two charts that a trial touches.
func (g group) moved(facts values.Facts) values.Facts {
	moved := g.own.facts.Minus(facts).Among(g.own.facts.Minus(g.other.facts))
	maps.Copy(moved, facts.Minus(g.own.facts).Among(g.other.facts.Minus(g.own.facts)))
	return moved
}

// split parts texts from switches, since mostly only one kind has an effect, and else goes by halves.
func (g group) split() []group {
	isText := func(c candidate) bool { own, _ := c.texts(); return own != "" }
	isOff := func(c candidate) bool { return c.Value.Value == false }
	for _, isOfKind := range []func(candidate) bool{isText, isOff} {
		if some := lists.Filter(g.candidates, isOfKind); len(some) > 0 && len(some) < len(g.candidates) {
			return []group{g.of(some), g.of(lists.Without(g.candidates, isOfKind))}
		}
	}
	half := len(g.candidates) / 2
	return []group{g.of(g.candidates[:half]), g.of(g.candidates[half:])}
}

func (g group) readOne(result outcome) []candidate {
	c := g.candidates[0]
	own, _ := c.texts()
	moved := g.moved(result.facts)
	if result.isRefused { // the chart checks it, so it counts if it is printed
		moved = g.own.facts.Minus(g.other.facts).Where(func(fact values.Fact) bool { return own != "" && strings.Contains(fact.Text, own) })
	} else if own == "" && !c.isInBoth() && !g.comesCloser(result.facts) {
		// A switch for what the other chart always did is no news, unless it is printed.
		fresh := result.facts.Minus(g.own.facts)
		moved = moved.Where(func(fact values.Fact) bool {
			flipped := replaced(fact, manifest.Scalar(c.Value.Value), manifest.Scalar(c.undo))
			return flipped != fact && fresh[flipped] > 0
		})
	}
	if !g.isNews(c, moved) {
		return nil
	}
	return []candidate{c.seenIn(moved)}
}

func (g group) comesCloser(facts values.Facts) bool {
	return facts.Apart(g.other.facts).Size() < g.own.facts.Apart(g.other.facts).Size()
}

// isNews is false for a value that the other chart has as a literal in the same fields.
func (g group) isNews(c candidate, moved values.Facts) bool {
	if c.isInBoth() {
		return len(moved) > 0
	}
	own, _ := c.texts()
	hadIt := map[values.Fact]bool{}
	for fact := range g.other.facts.Minus(g.own.facts) {
		if own != "" && strings.Contains(fact.Text, own) {
			hadIt[values.Fact{Object: fact.Object, Field: fact.Field}] = true
		}
	}
	return len(moved.Where(func(fact values.Fact) bool {
		return !fact.IsChecksum() && !hadIt[values.Fact{Object: fact.Object, Field: fact.Field}]
	})) > 0
}

func (c candidate) seenIn(facts values.Facts) candidate {
	c.isSecret = len(facts.Where(func(fact values.Fact) bool {
		return fact.Object.Is("", manifest.Secret) && strings.HasPrefix(fact.Field, "data.")
	})) > 0
	return c
}

// rank puts last the images, which a review lists anyway, and before them what is new.
func (c candidate) rank() int {
	switch {
	case slices.Contains(values.Words(c.Path...), "image") || c.Name() == "tag":
		return 2
	case c.before == nil:
		return 1
	}
	return 0
}

func (c candidate) point() Point {
	p := Point{Type: Default, Key: c.Key(), Before: c.shown(c.before), After: c.shown(c.after)}
	was, is := briefly(p.Before, p.After)
	switch {
	case c.before == nil:
		p.Text = fmt.Sprintf("%s: %s is new", p.Key, is)
	case c.after == nil:
		p.Text = fmt.Sprintf("%s: %s is gone", p.Key, was)
	default:
		p.Text = fmt.Sprintf("%s: %s -> %s", p.Key, was, is)
	}
	return p
}

// shown hides a text that goes into a Secret, as a diff does.
func (c candidate) shown(value any) any {
	if _, isSwitch := value.(bool); c.isSecret && value != nil && !isSwitch {
		return secret.Hidden
	}
	return value
}

// briefly cuts long values down to the place where they begin to differ.
func briefly(before, after any) (was, is string) {
	const width, lead = 50, 20
	a, b := []rune(inOneLine(before)), []rune(inOneLine(after))
	start := 0
	for max(len(a), len(b)) > width && start+lead < min(len(a), len(b)) && slices.Equal(a[:lead], b[:lead]) && a[start+lead] == b[start+lead] {
		start++
	}
	cut := func(text []rune) string {
		part := string(text[start:min(len(text), start+width)])
		if start > 0 {
			part = "…" + part
		}
		if len(text) > start+width {
			part += "…"
		}
		return part
	}
	return cut(a), cut(b)
}

func inOneLine(value any) string {
	if text := manifest.Scalar(value); text != "" {
		return strings.Join(strings.Fields(text), " ")
	}
	data, _ := json.Marshal(value) // it was decoded
	return string(data)
}
