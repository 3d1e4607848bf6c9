// Package undefinedvariable finds the variables that have no value and no default.
package undefinedvariable

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "undefined-variable", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for _, u := range c.Selected() {
		if len(u.Variables) == 0 || u.Guessed || mayHaveMoreVariables(c, u) {
			continue
		}
		for _, object := range u.Written {
			// The descriptions in a CRD, Flux's own among them, lose nothing that matters.
			harmless := object.IsCRD() && !c.Flux.Strict()
			if harmless || !substitute.AppliesTo(object.Object) {
				continue
			}
			for _, name := range substitute.Required(object.Object) {
				if _, defined := u.Variables[name]; !defined {
					findings = append(findings, undefined(c, u, object.Origin.File, name))
				}
			}
		}
	}
	return findings
}

func mayHaveMoreVariables(c check.Cluster, u *model.Unit) bool {
	return slices.ContainsFunc(u.References, func(reference model.Reference) bool {
		absent := !reference.Found && c.Assumed.Find(reference.ID) == nil
		return absent && reference.ID.Group == "" && c.MayExist(reference.ID, u)
	})
}

func undefined(c check.Cluster, u *model.Unit, origin, name string) check.Finding {
	at := c.PlaceOfUnit(u)
	usesIt := func(line string) bool {
		return strings.Contains(line, name) && slices.Contains(substitute.Required(line), name)
	}
	for _, file := range slices.Concat([]string{origin}, u.Files, []string{at.File}) {
		if line := c.LineWhere(file, usesIt); line > 0 {
			at = check.Place{File: file, Line: line}
			break
		}
	}
	fix := fmt.Sprintf("define it, give it a default as in ${%s:=value}, or write $${%s} to keep it as text", name, name)
	if nearest := phrase.Nearest(name, manifest.SortedKeys(u.Variables)); nearest != "" {
		fix = fmt.Sprintf("rename it to %s, or define it", nearest)
	}
	if c.Flux.Strict() {
		return c.Finding(u, at, fix, "${%s} has no value in %s, which Flux %s refuses", name, u.ID, c.Flux).As(check.Error)
	}
	return c.Finding(u, at, fix, "${%s} has no value in %s, so Flux replaces it with nothing", name, u.ID)
}
