package helm

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file tries whether a render depends on an API that a chart which has not been read may define.
// A guard stops the render at any such question but one, and that one is tried with both answers.

const (
	// questionMark is in each question that is understood, once.
	questionMark = "Capabilities.APIVersions"
	guardFile    = "templates/_flux-local.tpl"
	// guardCall has both kinds of quotes, so it is a syntax error inside any string.
	guardCall = "(include (print `flux-local` \".guard\") %s)"
	// guard gives back the name that it gets, unless that matches the pattern and is not in the list.
	guard = `{{- define "flux-local.guard" -}}
{{- if and (regexMatch %q .) (not (has . (splitList " " %q))) }}{{ fail (print "flux-local: asked for " . ";") }}{{ end }}{{ . }}
{{- end -}}`
)

// probe returns the output if no answer can change it. Any fault counts as a change, since an answer may mend it.
func (h *Renderer) probe(ctx context.Context, r release) (output Templated, isSettled bool) {
	if r.traits.Chance || !h.canGuard(r) {
		return output, false
	}
	output, askedFor, isSettled := h.tryBothAnswers(ctx, r, r.likelyQuestion())
	// A name that the chart put together may hold part of a Secret, and would stand in helm's arguments.
	mayBeSecret := r.Values.Tainted && !slices.Contains(r.Open, model.APIPattern(askedFor))
	if askedFor != "" && !mayBeSecret {
		output, _, isSettled = h.tryBothAnswers(ctx, r, askedFor)
	}
	return output, isSettled
}

// tryBothAnswers takes "" for no question at all. askedFor is another one, at which the guard stopped it.
func (h *Renderer) tryBothAnswers(ctx context.Context, r release, name string) (output Templated, askedFor string, isSettled bool) {
	if name == "" {
		output, err := h.template(ctx, h.withSchemas(ctx, r.guarded()))
		return output, output.AskedFor, err == nil && output.AskedFor == ""
	}
	served := r.guarded(name)
	served.APIVersions = append(slices.Clip(r.APIVersions), name)
	served.Unvalidated = true // so it runs while the schemas are fetched
	served.WithoutCRDs = true
	var other Templated
	var err, otherErr error
	parallel.Both(
		func() { output, err = h.template(ctx, h.withSchemas(ctx, r.guarded(name))) },
		func() { other, otherErr = h.template(ctx, served) },
	)
	isComplete := err == nil && otherErr == nil && output.AskedFor+other.AskedFor == ""
	return output, output.AskedFor, isComplete && isSameOutput(output, other)
}

// likelyQuestion is a guess that spares a render, or "". A template that asks for printf "x.io/v1/%s" $kind
// mostly quotes that kind earlier in the file.
func (r release) likelyQuestion() string {
	for _, ask := range lists.Without(r.Open, model.APIPattern.IsExact) {
		start := strings.TrimSuffix(string(ask), "*")
		for _, served := range r.APIVersions {
			kind := path.Base(served)
			if !slices.Contains(r.APIVersions, start+kind) && r.chart.hasInOrder(`"`+kind+`"`, `"`+start) {
				return start + kind
			}
		}
	}
	return ""
}

func (c *Chart) hasInOrder(first, second string) bool {
	for _, file := range c.files {
		data, _ := file.Read() // staging the chart reports it
		if before, _, found := bytes.Cut(data, []byte(second)); found && bytes.Contains(before, []byte(first)) {
			return true
		}
	}
	return false
}

// guarded lets through the questions that are settled, and those for these names.
func (r release) guarded(names ...string) release {
	var patterns []string
	for _, ask := range r.Open {
		start, isStart := strings.CutSuffix(string(ask), "*")
		pattern := "^" + regexp.QuoteMeta(start)
		if !isStart {
			pattern += "$"
		}
		patterns = append(patterns, pattern)
	}
	r.guard = fmt.Sprintf(guard, strings.Join(patterns, "|"), strings.Join(slices.Concat(r.APIVersions, names), " "))
	return r
}

// stoppedAt is the name at which the guard stopped helm, or "".
func stoppedAt(stderr string) string {
	match := regexp.MustCompile(`flux-local: asked for ([\w./-]+);`).FindStringSubmatch(stderr)
	if match == nil {
		return ""
	}
	return match[1]
}

// isSameOutput ignores crds/, which no answer shapes, and the order, which a chart may take from a map.
func isSameOutput(a, b Templated) bool {
	sorted := func(output Templated) []document {
		templated := lists.Without(output.documents(), func(d document) bool { return manifest.InCRDsDir(d.Template) })
		return slices.SortedStableFunc(slices.Values(templated), func(a, b document) int { return a.Object.ID().Compare(b.Object.ID()) })
	}
	return a.IgnoresAction == b.IgnoresAction && reflect.DeepEqual(sorted(a), sorted(b))
}

// canGuard holds if every open question stands in a template, in a form that is understood.
func (h *Renderer) canGuard(r release) bool {
	if slices.Contains(r.Open, model.AnyAPI) || r.asksOpenly(model.TraitsOfValues(r.Values.Map)) {
		return false
	}
	for name, file := range r.chart.files {
		data, _ := file.Read() // staging the chart reports it
		mayAsk := bytes.Contains(data, []byte(questionMark)) || path.Ext(name) == ".tgz"
		if !mayAsk || !r.asksOpenly(h.traitsOfOne(name, file).Traits) {
			continue
		}
		if _, isComplete := withGuardCalls(data); !isComplete || !isTemplate(name) {
			return false
		}
	}
	return true
}

func (r release) asksOpenly(traits model.Traits) bool {
	return slices.ContainsFunc(traits.Asks, func(ask model.APIPattern) bool { return slices.Contains(r.Open, ask) })
}

// addGuard changes the files.
func addGuard(files map[string]*source.File, guard string) {
	for name, file := range files {
		if data, _ := file.Read(); isTemplate(name) && bytes.Contains(data, []byte(questionMark)) { // staging the chart reports a fault
			guarded, _ := withGuardCalls(data) // the rest are settled
			files[name] = source.NewFile(guarded)
		}
	}
	files[guardFile] = source.NewFile([]byte(guard))
}

// askedFirst matches "if and (QUESTION) FIELD…". With the question last, it is asked only where its answer decides.
var askedFirst = sync.OnceValue(func() *regexp.Regexp {
	const question, field = `\(\s*[$\w.]*\.Capabilities\.APIVersions\.Has\s+"[^"]*"\s*\)`, `[$.][\w.]*`
	return regexp.MustCompile(`^(\{\{-?\s*(?:else\s+)?if\s+and)\s+(` + question + `)((?:\s+` + field + `|\s+\(\s*` + field + `\s*\))+)(\s*-?\}\})$`)
})

// withGuardCalls passes each question's name through the guard. isComplete is false if one is left, be it only in plain text.
func withGuardCalls(template []byte) (guarded []byte, isComplete bool) {
	left := bytes.Count(template, []byte(questionMark))
	action, _ := templatePatterns()
	guarded = action.ReplaceAllFunc(template, func(code []byte) []byte {
		if !bytes.Contains(code, []byte(questionMark)) {
			return code
		}
		code = askedFirst().ReplaceAll(code, []byte("$1$3 $2$4"))
		for _, at := range slices.Backward(model.ArgumentsIn(code)) {
			code = slices.Concat(code[:at.Start], fmt.Appendf(nil, guardCall, code[at.Start:at.End]), code[at.End:])
			left--
		}
		return code
	})
	return guarded, left == 0
}
