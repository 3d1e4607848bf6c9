package lifecycle

import (
	"cmp"
	"path"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Reinstalls returns the risks to releases whose own objects were not compared, as in a diff of Kustomizations alone.
func (j *Judge) Reinstalls() []Risk {
	if j.Before == nil {
		return nil
	}
	var risks []Risk
	for _, u := range j.Before.Units {
		if u.Parent == nil || !j.IsSelected(u.Parent.ID) || j.IsCompared(u.ID) {
			continue
		}
		if v := j.reinstall(AtRisk, j.Pair(u.ID)); !v.isNone() {
			risks = append(risks, j.riskOf(&pairing.Item{Place: pairing.Place{ID: u.ID}, Unit: u.Parent}, v))
		}
	}
	return risks
}

// MovesStorage covers the one setting that reinstalls a release and changes none of its objects.
func MovesStorage(pair model.Pair) bool {
	return pair.HasBoth() && pair.Before.Manifest.Text("spec", "storageNamespace") != pair.After.Manifest.Text("spec", "storageNamespace")
}

const chartName = "chart name"

func (j *Judge) reinstall(kind string, pair model.Pair) verdict {
	cause := j.reinstallCause(pair)
	if cause == "" {
		return verdict{}
	}
	advice := howToProtect(pair.ID)
	if cause == chartName {
		advice += ", or set upgrade.chartNameChangeStrategy: InPlaceUpdate (Flux 2.9)"
	}
	return newVerdict(kind, "%s is uninstalled and installed again, since its %s changes", pair.ID, cause).advising(advice)
}

// reinstallInMix is what a mix of a release does to all its objects, if it gives the release another name or place.
func (j *Judge) reinstallInMix(release *model.Unit) verdict {
	for _, mix := range j.races.mixes[release.ID] {
		mixed := &model.Unit{ID: release.ID, Manifest: mix.Manifest, Inputs: model.Inputs{Chart: model.Chart{Name: mix.ChartName}}}
		if cause := j.reinstallCause(model.Pair{ID: release.ID, Before: release, After: mixed}); cause != "" {
			reinstalled := newVerdict(AtRisk, "%s may run %s first, and is then uninstalled, since its %s changes", release.ID, mix.Mix, cause)
			return reinstalled.advising(howToSplit + "; or " + howToProtect(release.ID))
		}
	}
	return verdict{}
}

// reinstallCause says which change makes helm-controller uninstall a release and install it afresh, or "".
func (j *Judge) reinstallCause(pair model.Pair) string { return reinstallCause(j.Sides, pair) }

// IsReinstalled reports whether there is such a change.
func IsReinstalled(sides model.Sides, pair model.Pair) bool { return reinstallCause(sides, pair) != "" }

func reinstallCause(sides model.Sides, pair model.Pair) string {
	if !pair.HasBoth() || !pair.IsRelease() || pair.After.Manifest.Suspended() {
		return ""
	}
	before, after := pair.Before.Manifest, pair.After.Manifest
	moves := func(field string) bool {
		return cmp.Or(before.Text("spec", field), pair.ID.Namespace) != cmp.Or(after.Text("spec", field), pair.ID.Namespace)
	}
	inPlace := after.Text("spec", "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate" && !sides.After.Flux.Predates(9)
	switch {
	case moves("targetNamespace"):
		return "target namespace"
	case before.ReleaseName() != after.ReleaseName():
		return "release name"
	case moves("storageNamespace"):
		return "storage namespace"
	case renamesChart(pair) && !inPlace:
		return chartName
	}
	return ""
}

func renamesChart(pair model.Pair) bool {
	was, is := pair.Before.Chart.Name, pair.After.Chart.Name
	if was == "" || is == "" { // the charts were not read, so go by what the specs call them
		was, is = specChartName(pair.Before), specChartName(pair.After)
	}
	return was != "" && is != "" && was != is
}

func specChartName(u *model.Unit) string {
	if chart := u.Manifest.Text("spec", "chart", "spec", "chart"); chart != "" {
		return path.Base(chart)
	}
	return ""
}
