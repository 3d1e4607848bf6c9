package model

import "github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"

// PolicyRun is one run of the kyverno program.
type PolicyRun struct {
	Policies, Exceptions, Objects []manifest.Object
	// Namespaces has each one that an object lies in, with its labels.
	Namespaces []manifest.Object
}

// PolicyReport is what comes of one.
type PolicyReport struct {
	Results []PolicyResult
	// Invalid names the policies that the program would not run.
	Invalid []string
}

// PolicyResult is one rule on one object.
type PolicyResult struct {
	Policy, Rule string
	Object       manifest.ID
	// Outcome is pass, fail, warn, error or skip.
	Outcome string
	Message string
}
