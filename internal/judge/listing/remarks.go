package listing

import "github.com/kubectl-flux-local/kubectl-flux-local/internal/model"

// Remarks say what was guessed, skipped or failed, a line for each cause.
type Remarks struct {
	Warnings, Notes, Skipped, Failed []string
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
	return Remarks{
		Warnings: model.UnmatchedMappings(clusters), Notes: model.NoteLines(noted),
		Skipped: model.ReasonLines(skipped), Failed: model.ReasonLines(failed),
	}
}
