package review

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// This file says how much of a change is only new versions, for a bot's own merge rule.
// It reads the objects as they are, so no flag that hides a change can lower the class.

// Class is the kind of a change.
type Class string

// The classes, from the least.
const (
	None      Class = "none"
	Digests   Class = "digests"
	Versions  Class = "versions"
	Config    Class = "config"
	Structure Class = "structure"
)

// Or is the higher of two. One that is not known, as in a result of an earlier release, counts as the highest.
func (c Class) Or(other Class) Class {
	order := []Class{None, Digests, Versions, Config}
	if !slices.Contains(order, c) || !slices.Contains(order, other) {
		return Structure
	}
	return order[max(slices.Index(order, c), slices.Index(order, other))]
}

// step is a text that gives way to another.
type step struct {
	to    string
	class Class
}

type classifier struct {
	*pairing.Pairing
	// steps go by the text that gives way. lengths has the lengths of those texts, the longest first.
	steps   map[string][]step
	lengths []int
	// inputs are the objects that units read their values or variables from.
	inputs model.IDs
	// renamed has the new name of each generated object whose hash changes. That object has a class of its own.
	renamed map[string]string
}

// ClassOf covers the selected units of a cluster.
func ClassOf(paired *pairing.Pairing, cluster diff.Cluster) Class {
	leaves := func(risk lifecycle.Risk) bool { return risk.Destroys() || risk.Type == lifecycle.Orphaned }
	if !paired.HasBoth() || len(paired.Obstacles) > 0 || slices.ContainsFunc(cluster.AllRisks(), leaves) {
		return Structure
	}
	c := &classifier{Pairing: paired, steps: map[string][]step{}, inputs: model.IDs{}, renamed: map[string]string{}}
	c.findSteps()
	class := None
	for _, match := range paired.Matches {
		if paired.IsSelected(match.Latest().Unit.ID) {
			class = class.Or(c.ofMatch(match))
		}
	}
	return class
}

func (c *classifier) findSteps() {
	add := func(from, to string, class Class) {
		if s := (step{to, class}); from != to && from != "" && !slices.Contains(c.steps[from], s) {
			c.steps[from] = append(c.steps[from], s)
			c.lengths = append(c.lengths, len(from))
		}
	}
	for _, pair := range c.Compared {
		for _, reference := range pair.Latest().References {
			c.inputs[reference.ID] = true
		}
		if pair.HasBoth() && pair.Before.Chart.Name == pair.After.Chart.Name {
			add(pair.Before.Chart.Version, pair.After.Chart.Version, Versions)
			add(pair.Before.Chart.About.AppVersion, pair.After.Chart.About.AppVersion, Versions)
		}
	}
	for _, match := range c.Matches {
		if match.Before == nil || match.After == nil {
			continue
		}
		if !match.IsUpdate() {
			c.renamed[match.Before.ID.Name] = match.After.ID.Name
		}
		for _, images := range changedImages(match) {
			add(images[0].Tag, images[1].Tag, Versions)
			add(images[0].Version(), images[1].Version(), ofImage(images[0], images[1]))
			add(strings.TrimPrefix(images[0].Digest, "sha256:"), strings.TrimPrefix(images[1].Digest, "sha256:"), Digests)
		}
	}
	c.lengths = lists.Set(c.lengths)
	slices.Reverse(c.lengths)
}

// changedImages has an object's images before and after, by field.
func changedImages(match pairing.Match) map[string][2]manifest.ImageRef {
	changed := map[string][2]manifest.ImageRef{}
	was := map[string]manifest.ImageUse{}
	for _, use := range slices.Backward(match.Before.Object.Images()) {
		was[use.Field] = use
	}
	for _, use := range match.After.Object.Images() {
		if old, had := was[use.Field]; had && old != use {
			changed[use.Field] = [2]manifest.ImageRef{manifest.ParseImage(old.Reference), manifest.ParseImage(use.Reference)}
		}
	}
	return changed
}

func (c *classifier) ofMatch(match pairing.Match) Class {
	switch {
	case match.Before == nil || match.After == nil || match.Before.Unit.ID != match.After.Unit.ID:
		return Structure
	case reflect.DeepEqual(match.Before.Object, match.After.Object):
		return None
	}
	images := changedImages(match)
	class := None
	was := match.Before.Object.MapLeaves(func(_ []string, leaf any) any {
		if name, isRenamed := c.renamed[manifest.Scalar(leaf)]; isRenamed {
			return name
		}
		return leaf
	})
	for _, field := range diff.ChangedFields(was, match.After.Object) {
		pair, isImage := images[field.Path]
		if !isImage {
			pair, isImage = images[strings.TrimSuffix(strings.TrimSuffix(field.Path, ".tag"), ".reference")]
		}
		if isImage {
			class = class.Or(ofImage(pair[0], pair[1]))
		} else {
			class = class.Or(c.ofField(match.After, field))
		}
	}
	return class
}

func ofImage(was, is manifest.ImageRef) Class {
	switch {
	case was.Repository != is.Repository:
		return Config
	case was.Tag != is.Tag:
		return Versions
	}
	return Digests
}

func (c *classifier) ofField(it *pairing.Item, field diff.Field) Class {
	under := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(field.Path, start) })
	}
	_, label, isLabel := strings.Cut(field.Path, "metadata.labels.")
	_, annotation, isAnnotation := strings.Cut(field.Path, "metadata.annotations.")
	was, is := manifest.Scalar(field.Before), manifest.Scalar(field.After)
	isBumped := c.Pair(it.Unit.ID).ChangesChartVersion()
	switch {
	case it.ID.IsUnit() && under("spec.images[") && strings.HasSuffix(field.Path, "].digest"):
		return Digests
	case was == "" || is == "":
		return c.ofNewDigest(it, field)
	case it.ID.Group == manifest.SourceGroup && under("spec.ref.tag", "spec.ref.digest", "spec.version"):
		return Versions
	case it.ID.Is(manifest.HelmGroup, manifest.HelmRelease) && field.Path == "spec.chart.spec.version":
		return Versions
	case isBumped && (isLabel && isVersionLabel(label) || isAnnotation && strings.HasPrefix(annotation, "checksum/")):
		return Versions // a subchart's version, or the sum of an object that has its own class
	case isLabel, isAnnotation, c.inputs[it.ID] && it.ID.Is("", manifest.ConfigMap):
		return c.ofText(was, is)
	case it.ID.IsUnit() && under("spec.values", "spec.images", "spec.patches", "spec.postRenderers", "spec.postBuild.substitute", "spec.inputs", "spec.resources"):
		return c.ofText(was, is)
	}
	return Config
}

// ofNewDigest covers a value that comes or goes only to pin a release's image.
func (c *classifier) ofNewDigest(it *pairing.Item, field diff.Field) Class {
	text := manifest.Scalar(field.Before) + manifest.Scalar(field.After)
	isValue := it.ID.Is(manifest.HelmGroup, manifest.HelmRelease) && strings.HasPrefix(field.Path, "spec.values.")
	if isValue && c.IsCompared(it.ID) && strings.HasPrefix(text, "sha256:") {
		return Digests
	}
	return Config
}

func isVersionLabel(name string) bool {
	return slices.Contains([]string{"chart", "helm.sh/chart", "app.kubernetes.io/version"}, name)
}

// ofText reads two texts side by side, and lets them differ only by the steps that the change takes elsewhere.
func (c *classifier) ofText(was, is string) Class {
	class := None
	for was != is {
		switch length, s := c.stepAt(was, is); {
		case length > 0:
			class = class.Or(s.class)
			was, is = was[length:], is[len(s.to):]
		case was != "" && is != "" && was[0] == is[0]:
			was, is = was[1:], is[1:]
		default:
			return Config
		}
	}
	return class
}

// stepAt finds the longest step with which both texts start. Its length is 0 if there is none.
func (c *classifier) stepAt(was, is string) (length int, found step) {
	for _, length := range c.lengths {
		length = min(length, len(was))
		for _, s := range c.steps[was[:length]] {
			if strings.HasPrefix(is, s.to) {
				return length, s
			}
		}
	}
	return 0, step{}
}
