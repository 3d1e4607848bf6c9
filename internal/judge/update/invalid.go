package update

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Invalid finds a mistake that an update brings, and that makes the object invalid whatever came before it.
// A value that holds a stand-in is never one.
func (c Surroundings) Invalid(before, after manifest.Object, standIns secret.StandIns) Refusal {
	sources := schema.Sources{CRD: c.definitionOf(after)}
	mistakes := func(object manifest.Object) []string {
		var found []string
		violations, _ := c.Schemas.Validate(object, sources)
		for _, violation := range violations {
			if violation.IsInvalid() && !standIns.In(violation.Evidence(object)) {
				found = append(found, strings.Join(violation.Field, ".")+" "+violation.Problem)
			}
		}
		return found
	}
	old := mistakes(before)
	for _, mistake := range mistakes(after) {
		if !slices.Contains(old, mistake) {
			return Refusal{Reason: mistake}
		}
	}
	return Refusal{}
}
