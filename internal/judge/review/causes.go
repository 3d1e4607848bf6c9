package review

import (
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/provenance"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Cause has the changed lines of the repository behind one changed object.
type Cause struct {
	Cluster string            `json:"cluster" mask:"-"`
	Object  manifest.ID       `json:"object"`
	Lines   []provenance.Edit `json:"lines" mask:"-"`
	// Certain is false if the cause could only be narrowed to these lines.
	Certain bool `json:"certain"`
}

// CausesOf covers the changes that a diff shows. One that no edit explains, as when a tag has moved, is left out.
func CausesOf(paired *pairing.Pairing, changes []diff.Change) []Cause {
	if !paired.HasBoth() {
		return nil
	}
	shown := map[manifest.ID]diff.Change{}
	for _, change := range changes {
		shown[change.Object] = change
	}
	causes := provenance.NewCauses(paired.Sides)
	var found []Cause
	for _, match := range paired.Matches {
		change, isShown := shown[match.Latest().ID]
		if !isShown {
			continue
		}
		var fields []provenance.Field
		for _, field := range change.Fields {
			fields = append(fields, provenance.Field{Path: field.Path, Before: fmt.Sprint(field.Before), After: fmt.Sprint(field.After)})
		}
		if lines, certain := causes.Of(versionOf(match.Before), versionOf(match.After), fields); len(lines) > 0 {
			found = append(found, Cause{Cluster: paired.Name, Object: change.Object, Lines: lines, Certain: certain})
		}
	}
	return found
}

func versionOf(it *pairing.Item) provenance.Version {
	if it == nil {
		return provenance.Version{}
	}
	return provenance.Version{Unit: it.Unit, Origin: &it.Origin}
}
