package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file finds the values that hold an image behind the one that the new chart would choose.

func (b *bump) pins() []Point {
	var points []Point
	pinned := imagesIn(b.new.objects)
	for _, leaf := range values.Leaves(b.new.Chart.Values) {
		if !b.mayPin(leaf, pinned) || b.new.takesOtherProgram(leaf, pinned) {
			continue
		}
		free := imagesIn(b.try(b.new.unpinning(leaf))[0].objects)
		for _, place := range manifest.SortedKeys(pinned) {
			held, own := manifest.ParseImage(pinned[place]), manifest.ParseImage(free[place])
			isBehind := isEarlier(held.Tag, own.Tag)
			namesNoOtherTag := held.Tag == "" || held.Tag == own.Tag
			if held.Digest != "" && held.Digest != own.Digest && namesNoOtherTag {
				isBehind = b.isLeftBehind(leaf, place, own.Tag)
			}
			if isBehind && held.Name() == own.Name() {
				point := b.pointAt(Pin, leaf)
				point.Before, point.After = pinned[place], free[place]
				point.Text = fmt.Sprintf("%s holds %s at %s, behind the chart's own %s", point.Key, held.Repository, heldAt(held, own), own.Tag)
				points = append(points, point)
				break
			}
		}
	}
	return points
}

func heldAt(held, own manifest.ImageRef) string {
	if isEarlier(held.Tag, own.Tag) {
		return held.Tag
	}
	return "its old digest"
}

func isEarlier(tag, than string) bool {
	return diff.VersionChange{From: than, To: tag}.Step() == diff.Downgrade
}

// imagesIn gives each image by its object and field.
func imagesIn(objects []model.Object) map[string]string {
	images := map[string]string{}
	for _, object := range objects {
		for _, use := range object.Images() {
			images[object.ID().String()+" "+use.Field] = use.Reference
		}
	}
	return images
}

// mayPin holds for a value that the chart knows by name, and that has the tag or the digest of an image.
func (b *bump) mayPin(leaf values.Value, images map[string]string) bool {
	text := manifest.Scalar(leaf.Value)
	vocabulary := b.new.Chart.Vocabulary
	if text == "" || !vocabulary.Declares(leaf.Path) && !vocabulary.Spells(leaf.Path) {
		return false
	}
	namesImage := slices.ContainsFunc(values.Words(leaf.Path...), func(word string) bool {
		return slices.Contains([]string{"image", "tag", "digest", "sha", "version"}, word)
	})
	return namesImage && slices.ContainsFunc(slices.Collect(maps.Values(images)), func(reference string) bool {
		_, version := manifest.SplitImage(reference)
		return strings.Contains(version, text) || version != "" && strings.HasSuffix(text, version)
	})
}

// takesOtherProgram holds if the repository beside a value ends an image's name, and the chart's own has another end.
func (s *side) takesOtherProgram(leaf values.Value, images map[string]string) bool {
	path := append(slices.Clip(leaf.Path[:len(leaf.Path)-1]), "repository")
	chosen, own := s.Chart.Values.Text(path...), s.Chart.Vocabulary.Defaults.Text(path...)
	name := manifest.ParseImage(chosen).Name()
	isInUse := slices.ContainsFunc(slices.Collect(maps.Values(images)), func(image string) bool { return manifest.ParseImage(image).Name() == name })
	return own != "" && isInUse && manifest.ParseImage(own).Name() != name
}

// unpinning also restores the chart's repository, since the tags of another program do not compare.
func (s *side) unpinning(leaf values.Value) trial {
	t := trial{side: s}
	parent := leaf.Path[:len(leaf.Path)-1]
	for _, key := range []string{leaf.Name(), "repository", "name"} {
		path := append(slices.Clip(parent), key)
		own := manifest.Scalar(s.Chart.Vocabulary.Defaults.Get(path...))
		namesImage := key == "repository" || slices.Contains(values.Words(parent...), "image")
		if key == leaf.Name() || namesImage && own != "" {
			t.edits = append(t.edits, values.Value{Path: path, Value: own})
		}
	}
	return t
}

// isLeftBehind holds for a digest that stays as it is while the chart's own tag moves on.
func (b *bump) isLeftBehind(leaf values.Value, place, tag string) bool {
	if b.old.Chart.Values.Get(leaf.Path...) != leaf.Value {
		return false
	}
	was := imagesIn(b.try(b.old.unpinning(leaf))[0].objects)[place]
	return isEarlier(manifest.ParseImage(was).Tag, tag)
}
