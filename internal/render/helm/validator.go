package helm

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// This file has helm validate the values of many releases at once.

// validator is the schema of a chart or a subchart, and the path of the values that it applies to.
type validator struct {
	schema []byte
	path   []string
}

// validatorsOf is empty if some subchart cannot be read.
func (h *Renderer) validatorsOf(t Template) []validator {
	found, _ := h.validators.Do(t.ChartKey(), func() ([]validator, error) {
		all, isComplete := validatorsIn(source.NewTree(t.files()), nil)
		if !isComplete {
			return nil, nil
		}
		return all, nil
	})
	return found
}

// validatorsIn also lists those of subcharts that are switched off. They can only refuse more, and a release that is refused runs alone.
func validatorsIn(chart *source.Tree, keys []string) (all []validator, isComplete bool) {
	if chart == nil || len(keys) > deepestArchive {
		return nil, false
	}
	if chart.Has(schemaFile) {
		schema, _ := chart.ReadFile(schemaFile) // staging the chart reports it
		all = append(all, validator{schema, keys})
	}
	entries, _ := chart.ReadDir("charts") // it may have none
	for _, entry := range entries {
		inner := subchartAt(chart, "charts/"+entry.Name())
		if inner == nil {
			return nil, false
		}
		for _, key := range keysOf(fieldsOf(inner, chartFile).Text("name"), dependenciesIn(chart)) {
			own, isComplete := validatorsIn(inner, append(slices.Clip(keys), key))
			if !isComplete {
				return nil, false
			}
			all = append(all, own...)
		}
	}
	return all, true
}

// validate skips the values that are nil. Beside an error, it returns the indexes that helm's message names.
func (h *Renderer) validate(ctx context.Context, like Template, values []manifest.Object) (refused []int, err error) {
	dir, err := h.Kit.Workspace.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	if err := errors.Join(writeCopies(dir, like.schemas.copies), stageValidators(dir, h.validatorsOf(like), values)); err != nil {
		return nil, err
	}
	result, err := h.Kit.Helm.Render(ctx, dir.Path(), []string{"template", "--values=" + valuesFile, "--", "validators", "./chart"})
	for _, match := range regexp.MustCompile(`\breleases[./](\d+)`).FindAllSubmatch(result.Stderr, -1) {
		if index, _ := strconv.Atoi(string(match[1])); index < len(values) {
			refused = append(refused, index)
		}
	}
	return refused, err
}

// stageValidators writes a chart with a subchart for each schema, so that none can see the ids in another.
// The values lie in lists, where Helm neither merges nor drops anything. Each release has a list of one,
// or an empty one, so that an index in helm's message is that of the release.
func stageValidators(dir *tempfs.Dir, validators []validator, values []manifest.Object) error {
	metadata := func(name string) []byte { return []byte("{apiVersion: v2, name: " + name + ", version: 1.0.0}") }
	errs := []error{dir.WriteFile("chart/"+chartFile, metadata("validators"), 0o600)}
	all := map[string]any{}
	for i, v := range validators {
		name := "schema" + strconv.Itoa(i)
		forEach := `{"required": ["releases"], "properties": {"releases": {"items": {"items": {"$ref": "` + copiesURL + name + `.json"}}}}}`
		errs = append(errs,
			writeCopies(dir, map[string][]byte{name + ".json": v.schema}),
			dir.WriteFile(path.Join("chart/charts", name, chartFile), metadata(name), 0o600),
			dir.WriteFile(path.Join("chart/charts", name, schemaFile), pointedInto(dir, []byte(forEach)), 0o600))
		all[name] = map[string]any{"releases": v.instancesIn(values)}
	}
	return errors.Join(append(errs, dir.WriteFile(valuesFile, manifest.Encode(all), 0o600))...)
}

func (v validator) instancesIn(values []manifest.Object) []any {
	releases := make([]any, len(values))
	for i, own := range values {
		releases[i] = []any{}
		if instance := own.Map(v.path...); instance != nil {
			releases[i] = []any{map[string]any(instance)}
		}
	}
	return releases
}
