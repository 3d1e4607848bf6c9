package diff

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/release"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// reinstallCause says which change makes helm-controller uninstall a release and install it afresh, or "".
func (c *comparison) reinstallCause(before, after *render.Unit) string {
	if before == nil || after == nil || !before.Is(manifest.HelmRelease) || after.Manifest.Suspended() {
		return ""
	}
	namespace := func(u *render.Unit, field string) string {
		return cmp.Or(u.Manifest.Text("spec", field), u.ID.Namespace)
	}
	was, is := before.Chart.Name, after.Chart.Name
	if was == "" || is == "" { // the charts were not read, so go by what the specs call them
		was, is = specChartName(before), specChartName(after)
	}
	switch {
	case namespace(before, "targetNamespace") != namespace(after, "targetNamespace"):
		return "target namespace"
	case release.Name(before.Manifest) != release.Name(after.Manifest):
		return "release name"
	case namespace(before, "storageNamespace") != namespace(after, "storageNamespace"):
		return "storage namespace"
	case was != "" && is != "" && was != is && (after.Manifest.Text("spec", "upgrade", "chartNameChangeStrategy") != "InPlaceUpdate" || c.After.Flux.Predates(9)):
		return "chart name"
	}
	return ""
}

func specChartName(u *render.Unit) string {
	if chart := u.Manifest.Text("spec", "chart", "spec", "chart"); chart != "" {
		return path.Base(chart)
	}
	return ""
}

func (c *comparison) reinstallVerdict(kind string, before, after *render.Unit) *verdict {
	cause := c.reinstallCause(before, after)
	if cause == "" {
		return nil
	}
	v := &verdict{kind, fmt.Sprintf("%s is uninstalled and installed again, since its %s changes", before.ID, cause), protectAdvice(before)}
	if cause == "chart name" {
		v.advice += ", or set upgrade.chartNameChangeStrategy: InPlaceUpdate (Flux 2.9)"
	}
	return v
}

// warnOfReinstalls covers the releases whose objects were not compared, as in a diff of Kustomizations alone.
func (c *comparison) warnOfReinstalls() {
	if c.Before == nil {
		return
	}
	for _, before := range c.Before.Units() {
		if before.Parent == nil || c.pairs[before.Parent.ID] == nil || !c.pairs[before.Parent.ID].Selected ||
			c.pairs[before.ID] != nil && !c.inDoubt(before.ID) {
			continue
		}
		if v := c.reinstallVerdict(AtRisk, before, UnitOf(c.After, before.ID)); v != nil {
			if c.result.Deletes = true; !slices.Contains(c.options.SkipKinds, manifest.HelmRelease) {
				c.result.Risks = append(c.result.Risks, c.riskOf(&item{place: place{id: before.ID}, unit: before.Parent}, v))
			}
		}
	}
}
