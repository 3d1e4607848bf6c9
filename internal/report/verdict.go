package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file words the gate's verdict. It decides nothing.

// levelStyle is how a level looks.
type levelStyle struct{ words, color, emoji string }

func styleOf(level gate.Level) levelStyle {
	return map[gate.Level]levelStyle{
		gate.Unchanged: {"No object changes", green, ":white_check_mark:"},
		gate.Clear:     {"Nothing stands in the way", green, ":white_check_mark:"},
		gate.Look:      {"Look before you merge", yellow, ":warning:"},
		gate.Block:     {"Do not merge", red, ":x:"},
	}[level]
}

// firstLine has no text from the repository.
func firstLine(verdict gate.Verdict) string {
	var parts []string
	for _, reason := range verdict.Reasons {
		parts = append(parts, Reason(reason))
	}
	end := ""
	switch {
	case verdict.Compared < 2 || verdict.Reached == 0:
	case verdict.Reached == verdict.Compared:
		end = fmt.Sprintf(", in all %d clusters", verdict.Compared)
	default:
		end = fmt.Sprintf(", in %d of %d clusters", verdict.Reached, verdict.Compared)
	}
	if verdict.Level == gate.Look && verdict.Status == gate.Incomplete {
		end += "; the review is incomplete, so it cannot pass"
	}
	for shown := len(parts); ; shown-- {
		line := strings.TrimSuffix(styleOf(verdict.Level).words+": "+phrase.FirstNames(parts, shown), ": ") + end
		if len(line) <= screenWidth || shown <= 1 {
			return line
		}
	}
}

// Reason words one reason of a verdict.
func Reason(reason gate.Reason) string {
	switch reason.Type {
	case gate.WrongBaseline:
		return "the merge was not compared with its target"
	case gate.Hidden:
		return "all its changes are hidden"
	case review.FluxVersion:
		return "changes Flux's version" + acceptedMark(reason.Accepted)
	case review.KubernetesVersion:
		return "changes Kubernetes' version" + acceptedMark(reason.Accepted)
	}
	type wording struct{ format, noun string }
	w := map[string]wording{
		gate.MissingResult:    {"no result for %s", "cluster"},
		gate.Error:            {"%s", "new error"},
		lifecycle.Refused:     {"%s refused", "object"},
		lifecycle.Deleted:     {"deletes %s", "object"},
		lifecycle.AtRisk:      {"may delete %s", "object"},
		lifecycle.Orphaned:    {"orphans %s", "object"},
		gate.Caveat:           {"a caveat for %s", "cluster"},
		gate.NotCompared:      {"%s not compared", "unit"},
		lifecycle.NotApplied:  {"will not apply %s", "object"},
		gate.Warning:          {"%s", "new warning"},
		review.Privilege:      {"more privilege for %s", "object"},
		review.StaleConfig:    {"stale config in %s", "workload"},
		review.Restart:        {"restarts %s", "workload"},
		gate.Downtime:         {"downtime for %s", "workload"},
		gate.Waits:            {"a rollout may hang in %s", "workload"},
		review.ClusterAdded:   {"adds %s", "cluster"},
		review.ClusterRetired: {"retires %s", "cluster"},
		review.Storage:        {"a volume cannot follow in %s", "object"},
		review.Replicas:       {"scales %s down to 1", "workload"},
		review.MajorStep:      {"%s", "major step"},
		review.Downgrade:      {"%s", "downgrade"},
		gate.Added:            {"adds %s", "object"},
		gate.Moved:            {"moves %s", "object"},
		gate.Changed:          {"changes %s", "object"},
	}[reason.Type]
	if w.format == "" { // from the result of a later release
		w = wording{"another risk to %s", "object"}
	}
	count := reason.Total
	if reason.Type == review.MajorStep || reason.Type == review.Downgrade { // a step is the same in each cluster
		count = reason.Count
	}
	return fmt.Sprintf(w.format, phrase.Count(count, w.noun)) + acceptedMark(reason.Accepted)
}

func acceptedMark(accepted bool) string {
	if accepted {
		return " (accepted)"
	}
	return ""
}

// Acceptances gives a line for each value that would lift a reason for which the run fails: as a flag, or as a commit's trailer.
func Acceptances(verdict gate.Verdict, asTrailers bool) []string {
	lead := "--accept "
	if asTrailers {
		lead = gate.Trailer + ": "
	}
	var lines []string
	for _, reason := range verdict.Reasons {
		for _, value := range reason.Accept {
			if !slices.Contains(lines[:min(len(lines), namesShown)], lead+value) {
				lines = append(lines, lead+value)
			}
		}
	}
	if len(lines) <= namesShown {
		return lines
	}
	more := fmt.Sprintf("and %d more, which review -o json lists; a glob such as delete=*/NAMESPACE/* covers many", len(lines)-namesShown)
	return append(lines[:namesShown], more)
}
