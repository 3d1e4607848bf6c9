package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// explain turns helm's message into one about the repository's own files.
func (j Job) explain(stderr string) error {
	if _, cause, found := strings.Cut(stderr, "Error: "); found {
		stderr = cause
	}
	stderr, _, _ = strings.Cut(stderr, "Use --debug")
	message := strings.Join(strings.Fields(manifest.Redact(stderr, j.Values.Secrets)), " ")
	mayLackValues := j.Values.Incomplete && !strings.Contains(message, "parse error")
	if mayLackValues || j.Values.blamesStandIn(message) {
		return model.Skip{Cause: model.ChartLacksValues, Name: j.Chart.Name, Detail: message}
	}
	placed := &manifest.FileError{Err: fmt.Errorf("chart %s: %s", j.Chart.Name, message)}
	if field := j.refusedValue(stderr); field != nil {
		return &model.FieldError{Field: field, Err: placed}
	}
	if match := regexp.MustCompile(regexp.QuoteMeta(j.Chart.Name) + `/(templates/[^\s:)]+)(?::(\d+))?`).FindStringSubmatch(message); match != nil {
		if placed.File = j.Chart.Origin(match[1]); placed.File != "" {
			_, _ = fmt.Sscan(match[2], &placed.Line) // not every message has a line
		}
	}
	return placed
}

// refusedValue finds the first value that the chart's schema refuses, as a field of the HelmRelease.
func (j Job) refusedValue(stderr string) []string {
	match := regexp.MustCompile(`(?m)^(\S+):\n- (?:at '([^']*)'|(\S+)): (?i:additional propert(?:y|ies) '?([^\s',]+))?`).FindStringSubmatch(stderr)
	if match == nil {
		return nil
	}
	field := []string{"spec", "values"}
	if match[1] != j.Chart.Name { // a subchart
		field = append(field, match[1])
	}
	steps := slices.Concat(strings.Split(match[2], "/"), strings.Split(strings.TrimPrefix(match[3], "(root)"), "."), match[4:])
	for _, step := range steps {
		if step != "" {
			field = append(field, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return field
}
