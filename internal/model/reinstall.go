package model

import (
	"cmp"
	"path"
)

// ByChartName is the cause of a reinstall that a setting can avoid.
const ByChartName = "chart name"

// ReinstallCause says which change makes helm-controller uninstall a release and install it afresh, or "".
func (s Sides) ReinstallCause(pair Pair) string {
	if !pair.HasBoth() || !pair.IsRelease() || pair.After.Manifest.Suspended() {
		return ""
	}
	before, after := pair.Before.Manifest, pair.After.Manifest
	moves := func(field string) bool {
		return cmp.Or(before.Text("spec", field), pair.ID.Namespace) != cmp.Or(after.Text("spec", field), pair.ID.Namespace)
	}
	inPlace := after.Text("spec", "upgrade", "chartNameChangeStrategy") == "InPlaceUpdate" && !s.After.Flux.Predates(9)
	switch {
	case moves("targetNamespace"):
		return "target namespace"
	case before.ReleaseName() != after.ReleaseName():
		return "release name"
	case moves("storageNamespace"):
		return "storage namespace"
	case renamesChart(pair) && !inPlace:
		return ByChartName
	}
	return ""
}

func renamesChart(pair Pair) bool {
	was, is := pair.Before.Chart.Name, pair.After.Chart.Name
	if was == "" || is == "" { // the charts were not read, so go by what the specs call them
		was, is = specChartName(pair.Before), specChartName(pair.After)
	}
	return was != "" && is != "" && was != is
}

func specChartName(u *Unit) string {
	if chart := u.Manifest.Text("spec", "chart", "spec", "chart"); chart != "" {
		return path.Base(chart)
	}
	return ""
}

// Installs reports whether the change is known to install a release, and not to upgrade it.
func (s Sides) Installs(u *Unit) bool {
	if s.Before == nil {
		return false
	}
	isNew := s.Before.Unit(u.ID) == nil && !s.Before.MayExist(u.ID)
	return isNew || s.ReinstallCause(s.Pair(u.ID)) != ""
}

// ActionOf is "install" for a release that the change installs, and else "upgrade". A spec has its settings under that name.
func (s Sides) ActionOf(u *Unit) string {
	if s.Installs(u) {
		return "install"
	}
	return "upgrade"
}
