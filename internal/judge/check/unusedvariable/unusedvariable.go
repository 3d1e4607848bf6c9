// Package unusedvariable finds the inline variables that were meant to set another.
package unusedvariable

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "unused-variable", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Selected() {
		inline := u.Manifest.Map("spec", "postBuild", "substitute")
		if len(inline) == 0 || u.State != model.Rendered || u.Survey == nil {
			continue
		}
		used := u.Survey.UsedVariables()
		spare := slices.DeleteFunc(manifest.SortedKeys(inline), func(name string) bool { return slices.Contains(used, name) })
		if len(spare) == 0 {
			continue
		}
		required := u.Survey.RequiredVariables()
		// One that has a value already is not what a spare variable was meant to be.
		unset := lists.Without(used, func(name string) bool {
			value, defined := u.Variables[name]
			if defined {
				return !u.StandIns.In(value)
			}
			return slices.Contains(required, name) // undefined-variable has those
		})
		for _, name := range spare {
			meant := inventory.NearMiss(name, unset, func(other string, likeness inventory.Likeness) bool {
				// The last word says what a value is. APP_UID and APP_GID are no slips for each other.
				isSlip := likeness == inventory.Misspelt && max(len(lastWord(name)), len(lastWord(other))) > 3
				return isSlip || lastWord(other) == lastWord(name)
			})
			if meant != "" {
				at := c.PlaceOfUnit(u, "spec", "postBuild", "substitute", name)
				findings = append(findings, c.Finding(u, at, "rename it to "+meant, "%s sets %s, which nothing uses, and not ${%s}", u.ID, name, meant).Because(name))
			}
		}
	}
	return findings
}

func lastWord(name string) string { return strings.ToLower(name[strings.LastIndex(name, "_")+1:]) }
