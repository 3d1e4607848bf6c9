package upgrade

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// chartNotes are what the new chart says of itself, the gravest first. A list that the old chart has too is no news.
func chartNotes(was, is model.About) []Point {
	var points []Point
	if is.IsDeprecated {
		points = append(points, Point{Type: Deprecated, Text: "its authors have deprecated the chart"})
	}
	if is.Changes == was.Changes {
		return points
	}
	changes := changesIn(is.Changes)
	gravity := func(change manifest.Object) int {
		return slices.Index([]string{"deprecated", "removed", "security"}, change.Kind())
	}
	slices.SortStableFunc(changes, func(a, b manifest.Object) int { return gravity(b) - gravity(a) })
	for _, change := range changes {
		if text := strings.Join(strings.Fields(manifest.Scalar(change["description"])), " "); text != "" {
			points = append(points, Point{Type: ChartNote, Text: strings.TrimPrefix(change.Kind()+": "+text, ": ")})
		}
	}
	return points
}

// changesIn reads both of Artifact Hub's forms: a list of texts, and a list of kinds and descriptions. Anything else is one text.
func changesIn(annotation string) []manifest.Object {
	documents, err := manifest.Documents([]byte(annotation))
	var items []any
	if err == nil && len(documents) == 1 {
		items, _ = documents[0].([]any)
	}
	if items == nil {
		items = []any{annotation}
	}
	var changes []manifest.Object
	for _, item := range items {
		change, _ := item.(map[string]any)
		if change["description"] == nil && !values.IsEmpty(item) { // a text with a colon is read as a map
			change = manifest.Object{"description": inOneLine(item)}
		}
		changes = append(changes, change)
	}
	return changes
}
