package diff

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

func (c *comparison) compareCharts(pair model.Pair) {
	if !pair.HasBoth() {
		return
	}
	was, is := pair.Before.Chart, pair.After.Chart
	change := VersionChange{Name: is.Name, From: was.Version, To: is.Version, Object: pair.ID}
	if was.Name != is.Name {
		change.From = was.Name + " " + was.Version
	}
	if change.From != change.To {
		c.result.Charts = append(c.result.Charts, change)
	}
}

func imagesOf(object manifest.Object) []string {
	var references []string
	for _, use := range object.Images() {
		references = append(references, use.Reference)
	}
	slices.Sort(references)
	return slices.Compact(references)
}

// compareImages pairs each image that an object gains with one of the same repository that it loses.
func (c *comparison) compareImages(object manifest.ID, before, after manifest.Object) {
	was, is := imagesOf(before), imagesOf(after)
	lost := lists.Without(was, func(reference string) bool { return slices.Contains(is, reference) })
	for _, reference := range is {
		if slices.Contains(was, reference) {
			continue
		}
		change := VersionChange{Object: object}
		change.Name, change.To = splitImage(reference)
		if at := slices.IndexFunc(lost, func(old string) bool { name, _ := splitImage(old); return name == change.Name }); at >= 0 {
			_, change.From = splitImage(lost[at])
			lost = slices.Delete(lost, at, at+1)
		}
		c.result.Images = append(c.result.Images, change)
		c.result.GainedImages = append(c.result.GainedImages, reference)
	}
	for _, reference := range lost {
		change := VersionChange{Object: object}
		change.Name, change.From = splitImage(reference)
		c.result.Images = append(c.result.Images, change)
	}
}

func splitImage(reference string) (name, version string) {
	if name, version = manifest.SplitImage(reference); version == "" {
		version = "latest"
	}
	return name, version
}

func kubernetesChange(sides model.Sides) *PlatformChange {
	if !sides.HasBoth() || sides.Before.KubeVersion.Text == sides.After.KubeVersion.Text {
		return nil
	}
	is := sides.After.KubeVersion
	return &PlatformChange{From: sides.Before.KubeVersion.Text, To: is.Text, StatedIn: is.StatedIn}
}

// fluxChange also looks at the FluxInstances that change, since one need not be what made the root.
func fluxChange(p *pairing.Pairing) *PlatformChange {
	if !p.HasBoth() {
		return nil
	}
	if was, is := p.Before.Flux, p.After.Flux; was.Given && is.Given && was.String() != is.String() {
		return &PlatformChange{From: was.String(), To: is.String()}
	}
	for _, match := range p.Matches {
		if match.IsUpdate() && match.After.ID.Is(manifest.OperatorGroup, manifest.FluxInstance) {
			field := []string{"spec", "distribution", "version"}
			if was, is := match.Before.Object.Text(field...), match.After.Object.Text(field...); was != is {
				return &PlatformChange{From: was, To: is}
			}
		}
	}
	return nil
}

func actionOn(sides model.Sides) string {
	switch {
	case sides.Before == nil:
		return Added
	case sides.After == nil:
		return Removed
	}
	return ""
}

// notesOnCluster says what a reached chart would learn from a cluster, and did not here.
func (c *comparison) notesOnCluster(pair model.Pair) []model.Note {
	if pair.After == nil {
		return nil
	}
	var notes []model.Note
	if version := c.After.KubeVersion; pair.After.Chart.KubeVersion && !version.IsStated() {
		notes = append(notes, model.Note{Kind: model.KubeVersionAssumed, Name: version.Text})
	}
	if pair.After.Chart.Lookup {
		notes = append(notes, model.Note{Kind: model.LookupEmpty})
	}
	return notes
}
