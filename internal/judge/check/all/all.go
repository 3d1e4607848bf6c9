// Package all is the one list of checks.
package all

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/admission"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/brokenreference"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/build"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/copiedcluster"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/crossnamespace"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/deadvalue"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/dependencycycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/duplicateobject"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/fluxnotselfmanaged"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/healthcheck"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/impossibleorder"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/leftoverfluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/missingdependency"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/missingnamespace"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/missingsource"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/newimage"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/oversizedrelease"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/rehearsal"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/removedapi"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/removedcrd"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/schema"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/sopsrecipient"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/uncreatednamespace"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/undecryptedsecret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/undefinedvariable"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/unmatchedpatch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/unreferencedfile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/unusedvariable"
)

// Analyzers lists the checks, in the order of their documentation.
func Analyzers() []check.Analyzer {
	return []check.Analyzer{
		build.Analyzer(),
		schema.Analyzer(),
		rehearsal.Analyzer(),
		removedcrd.Analyzer(),
		newimage.Analyzer(),
		admission.Analyzer(),
		crossnamespace.Analyzer(),
		oversizedrelease.Analyzer(),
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
		copiedcluster.Analyzer(),
		duplicateobject.Analyzer(),
		undefinedvariable.Analyzer(),
		unmatchedpatch.Analyzer(),
		unreferencedfile.Analyzer(),
		undecryptedsecret.Analyzer(),
		sopsrecipient.Analyzer(),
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
