// Package pairing says which units of two sides can be compared, and matches their objects.
package pairing

import (
	"cmp"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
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
	// OnlyOn is "install" or "upgrade" for an object of the baseline that its chart renders only then.
	OnlyOn string
	// Decoy is the object as it is with other values in the Secrets, if its unit uses any and that could be rendered.
	Decoy manifest.Object

	// frozen is the object with chance and the clock held still, and sops is how it was encrypted.
	frozen, sops manifest.Object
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

// IsUpdate reports whether both sides are the same object in the cluster.
func (m Match) IsUpdate() bool { return m.Before != nil && m.After != nil && m.Before.ID == m.After.ID }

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
		if obstacle, found := ObstacleOf(comparison.Sides, pair); found && pair.Judged {
			if pair.Through != "" {
				obstacle.Reason += "; it may lead to " + pair.Through
			}
			p.Obstacles = append(p.Obstacles, obstacle)
		}
		if doubts.has(pair.ID) {
			continue
		}
		p.compared[pair.ID] = true
		p.Compared = append(p.Compared, pair)
		before = append(before, p.items(pair, pair.Before)...)
		after = append(after, p.items(pair, pair.After)...)
	}
	p.Owners = p.owners(after)
	p.Matches = match(before, after)
	for _, match := range p.Matches {
		revealHiddenEdits(match)
	}
	p.Obstacles = append(p.Obstacles, p.unknowns()...)
	return p
}

// Doubt adds obstacles that lie outside the two sides. Each replaces the milder one of a unit that is broken in the baseline.
func (p *Pairing) Doubt(obstacles []Obstacle) {
	for _, obstacle := range obstacles {
		at := slices.IndexFunc(p.Obstacles, func(own Obstacle) bool { return own.Unit == obstacle.Unit })
		if at < 0 {
			p.Obstacles = append(p.Obstacles, obstacle)
		} else if p.Obstacles[at].Outcome == BaselineFailed {
			p.Obstacles[at] = obstacle
		}
	}
}

// IsCompared reports whether a unit is among Compared.
func (p *Pairing) IsCompared(id manifest.ID) bool { return p.compared[id] }

// IsSelected reports whether a unit is reached, and to be reported.
func (p *Pairing) IsSelected(id manifest.ID) bool { return p.reached[id].Selected }

// IsShown reports whether a unit's changes are to be reported, and not only its risks.
func (p *Pairing) IsShown(id manifest.ID) bool { return p.IsSelected(id) && !p.reached[id].OnlyRisks }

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
