package helm

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file renders many releases of one chart, whose schemas helm would compile again for each.
// Each is rendered without them, and prints the values that Helm made of its own and the chart's. One more process validates them all.

// Starting helm takes about as long as compiling this many bytes of schemas.
const schemaBytesPerStart = 60_000

const (
	// valuesTemplate lies deeper than any real one. Helm runs the deepest first, so no other has changed the values yet.
	valuesTemplate = "templates/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/z/values.yaml"
	// printsValues has the kind that Helm prints first.
	printsValues = "{kind: PriorityClass, json: '{{ toJson .Values | b64enc }}'}"
)

// ChartKey is the same for commands that can be rendered together. It is zero for one that validates nothing, or has to be alone.
func (t Template) ChartKey() cache.Key {
	if slices.Contains(t.flags, skipValidation) || len(t.schemas.unfetched) > 0 {
		return cache.Key{}
	}
	return cache.KeyOf("schemas of", t.chart.sum, t.schemas.sum)
}

// GainsTogether reports whether this many commands like t save clearly more than the extra process costs.
func (h *Renderer) GainsTogether(t Template, count int) bool {
	if count < 2 || t.ChartKey() == (cache.Key{}) {
		return false
	}
	size := 0
	for _, v := range h.validatorsOf(t) {
		size += len(v.schema)
	}
	for _, text := range t.schemas.copies {
		size += len(text)
	}
	return len(h.validatorsOf(t)) > 0 && (count-1)*size > 2*schemaBytesPerStart
}

// TemplateTogether takes commands of one ChartKey. It has nil for each that fails in any way, which then has to run alone.
func (h *Renderer) TemplateTogether(ctx context.Context, commands []Template) []*Templated {
	outputs := make([]*Templated, len(commands))
	values := make([]manifest.Object, len(commands))
	// With a longer queue than other jobs have, these end first. The others then keep the processes busy during validation.
	queued := 4 * h.Kit.Runner.Concurrency()
	parallel.Each(queued, commands, func(i int, t Template) { outputs[i], values[i] = h.templateUnchecked(ctx, t) })
	refused, err := h.validate(ctx, commands[0], values)
	if len(refused) > 0 { // the message only picks which to leave out
		for _, i := range refused {
			outputs[i], values[i] = nil, nil
		}
		_, err = h.validate(ctx, commands[0], values)
	}
	if err != nil {
		clear(outputs)
	}
	return outputs
}

// templateUnchecked returns the output, and the values that helm would have validated. Both are nil after any fault.
func (h *Renderer) templateUnchecked(ctx context.Context, t Template) (*Templated, manifest.Object) {
	t.flags = append(slices.Clip(t.flags), skipValidation)
	t.schemas = schemas{}
	files := t.files()
	files[valuesTemplate] = source.NewFile([]byte(printsValues))
	output, parts, err := h.run(ctx, t, files)
	if err != nil {
		return nil, nil
	}
	isValues := func(p part) bool { return p.template == valuesTemplate }
	values := valuesIn(lists.Filter(parts, isValues))
	if values == nil || displacesLast(parts, slices.IndexFunc(parts, isValues)) {
		return nil, nil
	}
	if output, err = h.read(t, output, lists.Without(parts, isValues)); err != nil {
		return nil, nil
	}
	return &output, values
}

// displacesLast reports whether the part at this index took another's place as the last before the hooks.
// helm trims the blank lines of that one alone, and a block of text may keep them.
func displacesLast(parts []part, index int) bool {
	isLast := index == len(parts)-1 || bytes.Contains(parts[index+1].text, []byte("helm.sh/hook"))
	return isLast && index > 0
}

// valuesIn is nil unless there is one part, with what printsValues makes.
func valuesIn(parts []part) manifest.Object {
	if len(parts) != 1 {
		return nil
	}
	printed, _ := manifest.DecodeMap(parts[0].text) // what follows fails without it
	text, _ := base64.StdEncoding.DecodeString(printed.Text("json"))
	var values manifest.Object
	if manifest.FromJSON(text, &values) != nil {
		return nil
	}
	return values
}
