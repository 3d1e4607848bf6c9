// Package all is the one list of checks.
package all

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/brokenreference"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/build"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/deadvalue"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/dependencycycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/duplicateobject"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/fluxnotselfmanaged"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/healthcheck"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/impossibleorder"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/leftoverfluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/missingdependency"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/missingnamespace"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/missingsource"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/rehearsal"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/removedapi"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/uncreatednamespace"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/undecryptedsecret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/undefinedvariable"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/unmatchedpatch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/unreferencedfile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check/unusedvariable"
)

// Analyzers lists the checks, in the order of their documentation.
func Analyzers() []check.Analyzer {
	return []check.Analyzer{
		build.Analyzer(),
		schema.Analyzer(),
		rehearsal.Analyzer(),
		missingnamespace.Analyzer(),
		missingdependency.Analyzer(),
		dependencycycle.Analyzer(),
		missingsource.Analyzer(),
		brokenreference.Analyzer(),
		uncreatednamespace.Analyzer(),
		impossibleorder.Analyzer(),
		healthcheck.Analyzer(),
		unusedvariable.Analyzer(),
		deadvalue.Analyzer(),
		fluxnotselfmanaged.Analyzer(),
		duplicateobject.Analyzer(),
		undefinedvariable.Analyzer(),
		unmatchedpatch.Analyzer(),
		unreferencedfile.Analyzer(),
		undecryptedsecret.Analyzer(),
		removedapi.Analyzer(),
		leftoverfluxv1.Analyzer(),
	}
}

// Names lists the names of the checks.
func Names() []string {
	var names []string
	for _, analyzer := range Analyzers() {
		names = append(names, analyzer.Name)
	}
	return names
}
