// Package newimage finds the images that a change adds, and that the nodes cannot pull.
package newimage

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "new-image", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	if len(c.Images) == 0 {
		return nil
	}
	var findings []check.Finding
	for _, u := range addedTo(c) {
		add := func(severity, fix, problem string) {
			finding := c.Finding(u.unit, placeOf(c, u), fix, "the image %s of %s %s", u.Reference, u.object.ID(), problem)
			findings = append(findings, finding.As(severity).Because(u.Reference+problem))
		}
		is, was := c.Images[u.Reference], c.Images[u.replaces]
		if u.unaskable() != "" {
			continue
		}
		if is.State == model.ImageAbsent {
			add(check.Error, "correct its name or tag, or wait until it is pushed", "is not in its registry")
		}
		if len(is.Platforms) == 0 {
			continue
		}
		needed, severity := was.Platforms, check.Warning
		if len(c.Platforms) > 0 {
			needed, severity = c.Platforms, check.Error
		}
		lacked := lists.Filter(needed, func(platform string) bool { return !slices.Contains(is.Platforms, platform) && u.mayRunOn(platform) })
		hadIt := func(platform string) bool { return slices.Contains(was.Platforms, platform) }
		if lost := lists.Filter(lacked, hadIt); len(lost) > 0 {
			add(severity, "choose a version that has it, or name your nodes' platforms with --platform", "loses the platform "+strings.Join(lost, ", "))
		} else if len(lacked) > 0 && len(was.Platforms) == 0 {
			add(check.Warning, "keep its pods off those nodes", "lacks the platform "+strings.Join(lacked, ", "))
		}
	}
	return findings
}

func (u use) mayRunOn(platform string) bool {
	system, rest, _ := strings.Cut(platform, "/")
	architecture, _, _ := strings.Cut(rest, "/")
	selector := u.podSpec().Map("nodeSelector")
	return cmp.Or(selector.Text("kubernetes.io/os"), system) == system && cmp.Or(selector.Text("kubernetes.io/arch"), architecture) == architecture
}

// placeOf prefers a line that the change writes. An image that a chart chooses stands at its release.
func placeOf(c check.Cluster, u use) check.Place {
	image := manifest.ParseImage(u.Reference)
	files := []string{u.object.Origin.File, u.unit.File}
	for _, reference := range u.unit.References {
		if supplier := c.SupplierOf(reference.ID); supplier != nil {
			files = slices.Concat(files, []string{supplier.Object(reference.ID).Origin.File}, supplier.Files)
		}
	}
	for _, above := range u.unit.Lineage() {
		files = append(files, above.Files...)
	}
	for _, text := range []string{u.Reference, strings.TrimPrefix(image.Digest, "sha256:"), image.Tag, image.Repository} {
		if at, found := c.PlaceOfNewText(files, text); found {
			return at
		}
	}
	if u.unit.IsRelease() {
		return c.PlaceOfValue(u.unit, image.Tag, c.PlaceOfUnit(u.unit, "spec", "chart", "spec", "version"))
	}
	return c.PlaceOf(u.unit, u.object)
}
