package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const refusedBySchema = "values don't meet the specifications of the schema(s)"

// explain turns helm's message into one about the repository's own files.
func (r release) explain(stderr string) error {
	if _, cause, found := strings.Cut(stderr, "Error: "); found {
		stderr = cause
	}
	stderr, _, _ = strings.Cut(stderr, "Use --debug")
	if strings.Contains(stderr, refusedBySchema) {
		stderr = withOnlySlips(stderr)
	}
	message := strings.Join(strings.Fields(secret.Redact(stderr, r.Values.Secrets)), " ")
	message = strings.Replace(message, refusedBySchema+" in the following chart(s): "+r.chart.Name+": -", "its schema refuses the values", 1)
	if r.Values.Tainted {
		message = r.withoutComputedText(message)
	}
	mayLackValues := r.Values.Incomplete && !strings.Contains(message, "parse error")
	if mayLackValues || blamesStandIn(r.Values, message) {
		return model.Skip{Cause: model.ChartLacksValues, Name: r.chart.Name, Detail: message}
	}
	placed := &manifest.FileError{Err: fmt.Errorf("chart %s: %s", r.chart.Name, message)}
	if field := r.refusedValue(stderr); field != nil {
		return &model.FieldError{Field: field, Err: placed}
	}
	if match := regexp.MustCompile(regexp.QuoteMeta(r.chart.Name) + `/(templates/[^\s:)]+)(?::(\d+))?`).FindStringSubmatch(message); match != nil {
		if placed.File = r.chart.Origin(match[1]); placed.File != "" {
			_, _ = fmt.Sscan(match[2], &placed.Line) // not every message has a line
		}
	}
	return placed
}

// withoutPlace is a template's own message, which stays the same when its lines move.
func withoutPlace(message string) string {
	return regexp.MustCompile(`^.*?execution error at \([^)]*\): `).ReplaceAllString(message, "")
}

// withoutComputedText hides what a template may have made of a Secret: in its own message, or in that of a function
// that it calls, each word that the chart does not have. Elsewhere, a quoted value is hidden however short it is.
func (r release) withoutComputedText(message string) string {
	for _, value := range r.Values.Secrets {
		message = strings.NewReplacer("'"+value+"'", secret.Hidden, `"`+value+`"`, secret.Hidden).Replace(message)
	}
	start := regexp.MustCompile(`execution error at \([^)]*\): |^.*error calling \w+: `).FindStringIndex(message)
	if start == nil || regexp.MustCompile(`error calling (include|tpl): $`).MatchString(message[:start[1]]) {
		return message
	}
	word := regexp.MustCompile(`[\pL\pN]+`)
	known := map[string]bool{}
	for _, text := range append(textsOf(source.NewTree(r.chart.files), 0), r.ID.String(), r.namespace(), secret.Hidden) {
		for _, one := range word.FindAllString(text, -1) {
			known[one] = true
		}
	}
	parts := strings.Fields(message[start[1]:])
	for i, part := range parts {
		if slices.ContainsFunc(word.FindAllString(part, -1), func(one string) bool { return !known[one] }) {
			parts[i] = secret.Hidden
		}
	}
	return message[:start[1]] + strings.Join(parts, " ")
}

// textsOf lists the templates of a chart and of its subcharts.
func textsOf(chart *source.Tree, depth int) []string {
	var texts []string
	for _, file := range chart.Files("templates") {
		data, _ := file.Read() // helm has read it
		texts = append(texts, string(data))
	}
	entries, _ := chart.ReadDir("charts") // it may have none
	for _, entry := range entries {
		if inner := subchartAt(chart, "charts/"+entry.Name()); inner != nil && depth < deepestArchive {
			texts = append(texts, textsOf(inner, depth+1)...)
		}
	}
	return texts
}

// refusedValue finds the first value that the chart's schema refuses, as a field of the HelmRelease.
func (r release) refusedValue(stderr string) []string {
	match := regexp.MustCompile(`(?m)^(\S+):\n- (?:at '([^']*)'|(\S+)): (?i:additional propert(?:y|ies) '?([^\s',]+))?`).FindStringSubmatch(stderr)
	if match == nil {
		return nil
	}
	field := []string{"spec", "values"}
	if match[1] != r.chart.Name { // a subchart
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
