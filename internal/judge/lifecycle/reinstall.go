package lifecycle

import (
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

func (j *Judge) reinstall(kind string, pair model.Pair) verdict {
	cause := j.ReinstallCause(pair)
	if cause == "" {
		return verdict{}
	}
	advice := howToProtect(pair.ID)
	if cause == model.ByChartName {
		advice += ", or set upgrade.chartNameChangeStrategy: InPlaceUpdate (Flux 2.9)"
	}
	return newVerdict(kind, "%s is uninstalled and installed again, since its %s changes", pair.ID, cause).advising(advice)
}

// reinstallInMix is what a mix of a release does to all its objects, if it gives the release another name or place.
func (j *Judge) reinstallInMix(release *model.Unit) verdict {
	for _, mix := range j.races.mixes[release.ID] {
		mixed := &model.Unit{ID: release.ID, Manifest: mix.Manifest, Inputs: model.Inputs{Chart: model.Chart{Name: mix.ChartName}}}
		if cause := j.ReinstallCause(model.Pair{ID: release.ID, Before: release, After: mixed}); cause != "" {
			reinstalled := newVerdict(AtRisk, "%s may run %s first, and is then uninstalled, since its %s changes", release.ID, mix.Mix, cause)
			return reinstalled.advising(howToSplit + "; or " + howToProtect(release.ID))
		}
	}
	return verdict{}
}
