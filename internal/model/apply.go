package model

// Certainty is how sure it is that something happens.
type Certainty int

// The degrees, from the least.
const (
	No Certainty = iota
	Perhaps
	Yes
)

func certainly(holds bool) Certainty {
	if holds {
		return Yes
	}
	return No
}

// AppliesServerSide says how a unit's objects reach the API server after the change. Before may be nil.
//
// Helm 3 creates and patches. From Flux 2.8 an install is a server-side apply, and an upgrade keeps the method of the
// release before it, which Git does not show.
func (s Sides) AppliesServerSide(u *Unit) Certainty {
	flux := s.After.Flux
	if !u.IsRelease() {
		return certainly(!u.Is(FluxV1))
	}
	if flux.HelmMajor() < 4 {
		return No
	}
	onInstall, isChosen := u.Manifest.Get("spec", "install", "serverSideApply").(bool)
	if !isChosen {
		onInstall = !flux.Gates["UseHelm3Defaults"]
	}
	switch onUpgrade := u.Manifest.Text("spec", "upgrade", "serverSideApply"); {
	case s.Installs(u):
		return certainly(onInstall)
	case onUpgrade == "enabled" || onUpgrade == "disabled":
		return certainly(onUpgrade == "enabled")
	case !onInstall || s.Before != nil && s.Before.Flux.Predates(8):
		return No
	}
	return Perhaps
}

// MayAdopt reports whether a release takes over an object that exists, and that is not its own. It does from Flux 2.4.
func (s Sides) MayAdopt(u *Unit) bool {
	return !s.After.Flux.Predates(4) && !u.Manifest.Bool("spec", s.ActionOf(u), "disableTakeOwnership")
}
