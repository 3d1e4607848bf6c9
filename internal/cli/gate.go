package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

// gateOptions are the flags that tell the gate what to fail on, and what to let pass.
type gateOptions struct {
	gate.Policy
	accepts        []string
	acceptTrailers bool
}

func (o *gateOptions) addGateFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.ExitCode, "exit-code", false, "exit with 1 if there are changes")
	listFlag(flags, &o.accepts, "accept", "", "TYPE=KIND/[NAMESPACE/]NAME, with globs: a risk or an effect that is meant")
	flags.BoolVar(&o.acceptTrailers, "accept-trailers", false, "also accept what the change's commits name in "+gate.Trailer+": trailers")
}

func (o *gateOptions) check() error {
	if slices.ContainsFunc(o.FailOn, func(name string) bool { return !slices.Contains(gate.Names(), name) }) {
		return usagef("--fail-on takes only %s", strings.Join(gate.Names(), ", "))
	}
	if _, err := parseAcceptances(o.accepts); err != nil {
		return usagef("--accept: %v", err)
	}
	return nil
}

func parseAcceptances(texts []string) ([]gate.Acceptance, error) {
	var acceptances []gate.Acceptance
	for _, text := range texts {
		if text == "" {
			continue
		}
		acceptance, err := gate.ParseAcceptance(text)
		if err != nil {
			return nil, err
		}
		acceptances = append(acceptances, acceptance)
	}
	return acceptances, nil
}

// accept marks what the flags, the commits' trailers and the config file accept.
func (a *app) accept(result *review.Result, o *gateOptions, trailers []string) {
	acceptances, _ := parseAcceptances(o.accepts) // check has parsed them
	for _, trailer := range trailers {
		// A commit cannot be mended without rewriting the branch, so a bad trailer only fails to count.
		parsed, err := parseAcceptances(splitOutsideBraces(trailer))
		if err != nil {
			a.console.notice("warning", fmt.Sprintf("a %s trailer is ignored: %v", gate.Trailer, err))
		}
		acceptances = append(acceptances, parsed...)
	}
	gate.Accept(result, a.options.standing.acceptances)
	for _, unused := range gate.Accept(result, acceptances) {
		a.console.notice("warning", unused.Text+" accepts nothing in this change; a name that is in several namespaces needs its namespace")
	}
}

// conclude turns a verdict into the exit status, and tells stderr which reasons fail the run.
func (a *app) conclude(verdict gate.Verdict) error {
	for _, reason := range verdict.Reasons {
		switch reason.Status {
		case gate.Incomplete:
			a.console.error("the run cannot pass: " + report.Reason(reason))
		case gate.Fails:
			a.console.notice("the run fails", report.Reason(reason))
		}
	}
	if verdict.Status == gate.Passes {
		return nil
	}
	return status(verdict.Status)
}
