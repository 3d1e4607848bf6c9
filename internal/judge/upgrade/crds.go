package upgrade

import (
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// This file says what the CRDs of a new chart take from their users, and which objects in Git that touches.

func crdPoints(paired *pairing.Pairing, release manifest.ID) []Point {
	var points []Point
	var grown []string
	for _, match := range paired.Matches {
		isOwn := match.IsUpdate() && match.After.Unit.ID == release && match.After.Object.IsCRD()
		if !isOwn || reflect.DeepEqual(match.Before.Object["spec"], match.After.Object["spec"]) {
			continue
		}
		own := lossesOf(schema.Compare(match.Before.Object, match.After.Object), match.After, paired.After)
		if points = append(points, own...); len(own) == 0 {
			grown = append(grown, match.After.Object.DefinedKind().Kind)
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return min(1, len(b.Instances)) - min(1, len(a.Instances)) })
	if len(grown) > 0 {
		text := fmt.Sprintf("no version or field goes or becomes required in %s: %s", phrase.Count(len(grown), "changed CRD"), phrase.FirstNames(grown, 3))
		points = append(points, Point{Type: CRDGrowth, Text: text, Fields: grown})
	}
	return points
}

func lossesOf(change schema.Change, crd *pairing.Item, cluster *model.Snapshot) []Point {
	instances := instancesOf(crd, cluster)
	var points []Point
	add := func(verb string, fields []schema.Field, touches func(manifest.Object, schema.Field) bool) {
		if len(fields) == 0 {
			return
		}
		point := Point{Type: CRD}
		var used []schema.Field
		for _, instance := range instances {
			own := lists.Filter(fields, func(field schema.Field) bool {
				return field.Version == path.Base(instance.APIVersion()) && touches(instance, field)
			})
			if used = append(used, own...); len(own) > 0 {
				point.Instances = append(point.Instances, instance.ID())
			}
		}
		point.Fields = lists.Extended(schema.NamesOf(used), schema.NamesOf(fields))
		point.Text = fmt.Sprintf("%s %s %s, which touches %s", crd.ID.Name, verb, phrase.FirstNames(point.Fields, 2), inWords(point.Instances))
		points = append(points, point)
	}
	add("no longer serves", change.LostVersions, func(manifest.Object, schema.Field) bool { return true })
	add("loses", change.Lost, func(instance manifest.Object, field schema.Field) bool { return field.IsSetIn(instance) })
	add("requires", change.Required, func(instance manifest.Object, field schema.Field) bool { return field.IsMissingIn(instance) })
	return points
}

func instancesOf(crd *pairing.Item, cluster *model.Snapshot) []manifest.Object {
	kind := crd.Object.DefinedKind()
	var instances []manifest.Object
	for _, u := range cluster.Select(func(u *model.Unit) bool { return u.Destination() == crd.Destination }) {
		for _, object := range u.Objects {
			if object.ID().Is(kind.Group, kind.Kind) {
				instances = append(instances, object.Object)
			}
		}
	}
	return instances
}

func inWords(instances []manifest.ID) string {
	if len(instances) == 0 {
		return "no object in Git"
	}
	var names []string
	for _, id := range instances {
		names = append(names, id.String())
	}
	return phrase.FirstNames(names, 2)
}
