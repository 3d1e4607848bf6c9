package listing

import (
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Remarks say what was guessed, skipped or failed, a line for each cause.
type Remarks struct {
	Warnings, Notes, Skipped, Failed []string
	// Guessed names the rendered units whose objects may hold a made-up value.
	Guessed []string
}

// RemarksOn covers the selected units, and those that may be hiding some.
func RemarksOn(clusters []*model.Snapshot, selection model.Selection) Remarks {
	var noted, skipped, failed []*model.Unit
	for _, u := range model.UnitsOf(clusters) {
		switch {
		case !selection.Concerns(u):
		case u.State == model.Failed:
			failed = append(failed, u)
		case u.State == model.Skipped:
			skipped = append(skipped, u)
		case selection.Has(u):
			noted = append(noted, u)
		}
	}
	var guessed []string
	for _, u := range lists.Filter(noted, isGuessed) {
		guessed = append(guessed, u.ID.String()+" rests on a value that cannot be read; --var and --assume supply such values")
	}
	return Remarks{
		Guessed:  lists.Set(guessed),
		Warnings: model.UnmatchedMappings(clusters), Notes: model.NoteLines(noted),
		Skipped: model.ReasonLines(skipped), Failed: model.ReasonLines(failed),
	}
}

// isGuessed looks at a release's values too, since its chart may encode them.
func isGuessed(u *model.Unit) bool {
	hasStandIn := func(object model.Object) bool { return u.StandIns.In(object.Object) }
	return u.Guessed || len(u.StandIns) > 0 && (u.StandIns.In(u.Chart.Values) || slices.ContainsFunc(u.Objects, hasStandIn))
}
