// Package pairing says which units of two sides can be compared, and matches their objects.
package pairing

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/redact"
)

// Place is an object's identity, and the cluster that it goes to.
type Place struct {
	Destination string
	ID          manifest.ID
}

// Item is one object of one unit, in the form in which it is compared.
type Item struct {
	Place
	Object manifest.Object
	Origin model.Origin
	Unit   *model.Unit
}

// Stem is a generated object's identity without its hash suffix, or false for any other object.
func (it Item) Stem() (manifest.ID, bool) {
	stem, _ := it.ID.WithoutHash()
	return stem, it.Origin.Hashed
}

// Match is an object before and after. The side that lacks it is nil.
type Match struct{ Before, After *Item }

// Latest is the object after the change or, if that removes it, before.
func (m Match) Latest() *Item { return cmp.Or(m.After, m.Before) }

// Pairing is a comparison, object by object.
type Pairing struct {
	model.Comparison
	// Compared are the reached units whose objects are known on both sides, and Matches has those objects in order.
	Compared []model.Pair
	Matches  []Match
	// Obstacles says why other reached units were not compared.
	Obstacles []Obstacle
	// Owners are the units that apply each object after the change.
	Owners map[Place][]*model.Unit
	// Masked is true if values that came from chance were left out.
	Masked bool

	reached  map[manifest.ID]model.Pair
	compared model.IDs
}

// Of pairs the objects of the units that a change reaches.
func Of(comparison model.Comparison) *Pairing {
	p := &Pairing{Comparison: comparison, reached: map[manifest.ID]model.Pair{}, compared: model.IDs{}}
	doubts := newDoubts(comparison.Sides)
	var before, after []Item
	for _, pair := range comparison.Reached {
		p.reached[pair.ID] = pair
		if obstacle, found := obstacleOf(comparison.Sides, pair); found && pair.Judged {
			p.Obstacles = append(p.Obstacles, obstacle)
		}
		if doubts.has(pair.ID) {
			continue
		}
		p.compared[pair.ID] = true
		p.Compared = append(p.Compared, pair)
		before = append(before, p.items(pair.Before, again(pair.ID, true))...)
		after = append(after, p.items(pair.After, again(pair.ID, false))...)
	}
	if obstacle, found := anotherSource(comparison.Sides); found {
		p.Obstacles = append(p.Obstacles, obstacle)
	}
	p.Owners = p.owners(after)
	p.Matches = match(before, after)
	return p
}

// IsCompared reports whether a unit is among Compared.
func (p *Pairing) IsCompared(id manifest.ID) bool { return p.compared[id] }

// IsSelected reports whether a unit is reached, and to be reported.
func (p *Pairing) IsSelected(id manifest.ID) bool { return p.reached[id].Selected }

func again(id manifest.ID, baseline bool) model.Question {
	return model.Question{Unit: id, Baseline: baseline, WhatIf: model.Again}
}

// Questions asks for a second render of each side of a release that may draw on chance.
func Questions(pair model.Pair) []model.Question {
	var questions []model.Question
	for _, u := range []*model.Unit{pair.Before, pair.After} {
		if u != nil && u.State == model.Rendered && u.Chart.Volatile {
			questions = append(questions, again(u.ID, u == pair.Before))
		}
	}
	return questions
}

func (p *Pairing) items(u *model.Unit, secondRender model.Question) []Item {
	if u == nil {
		return nil
	}
	// If the second render fails, nothing is masked, and the noise shows.
	second := p.Answers[secondRender].Objects
	items := make([]Item, len(u.Objects))
	for i, made := range u.Objects {
		object := Normalise(made.Object, p.Scopes)
		if len(second) == len(u.Objects) {
			calm := redact.Chance(object, Normalise(second[i].Object, p.Scopes))
			p.Masked = p.Masked || !reflect.DeepEqual(object, calm)
			object = calm
		}
		if p.IsMigration() {
			object = withoutFluxMarks(object)
		}
		items[i] = Item{Place: Place{u.Destination(), object.ID()}, Object: object, Origin: made.Origin, Unit: u}
	}
	return items
}

// owners also looks at the units that the change does not reach, which may apply an object too.
func (p *Pairing) owners(after []Item) map[Place][]*model.Unit {
	owners := map[Place][]*model.Unit{}
	for _, it := range after {
		owners[it.Place] = append(owners[it.Place], it.Unit)
	}
	if p.After == nil {
		return owners
	}
	for _, u := range p.After.Units {
		if _, reached := p.reached[u.ID]; reached || u.IsRelease() {
			continue
		}
		for _, object := range u.Objects {
			place := Place{u.Destination(), p.Scopes.Identify(object.ID())}
			owners[place] = append(owners[place], u)
		}
	}
	return owners
}

type matchKey struct {
	owner manifest.ID
	place Place
}

func withinUnit(it Item) (matchKey, bool)   { return matchKey{it.Unit.ID, it.Place}, true }
func betweenUnits(it Item) (matchKey, bool) { return matchKey{place: it.Place}, true }

func withoutHash(it Item) (matchKey, bool) {
	stem, hashed := it.Stem()
	return matchKey{it.Unit.ID, Place{it.Destination, stem}}, hashed
}

func match(before, after []Item) []Match {
	matches := make([]Match, len(after))
	for i := range after {
		matches[i].After = &after[i]
	}
	taken := make([]bool, len(before))
	for _, keyOf := range []func(Item) (matchKey, bool){withinUnit, betweenUnits, withoutHash} {
		waiting := map[matchKey][]int{}
		for i, it := range before {
			if key, ok := keyOf(it); ok && !taken[i] {
				waiting[key] = append(waiting[key], i)
			}
		}
		for i, it := range after {
			key, ok := keyOf(it)
			if !ok || matches[i].Before != nil || len(waiting[key]) == 0 {
				continue
			}
			first := waiting[key][0]
			waiting[key] = waiting[key][1:]
			matches[i].Before = &before[first]
			taken[first] = true
		}
	}
	for i := range before {
		if !taken[i] {
			matches = append(matches, Match{Before: &before[i]})
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return a.Latest().ID.Compare(b.Latest().ID) })
	return matches
}
