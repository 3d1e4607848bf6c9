package helm

import (
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// vocabulary reads what a chart says of its values. It is kept by the chart's hash, since a large chart takes a while.
func (h *Renderer) vocabulary(chart *Chart) *model.Vocabulary {
	key := h.Kit.OwnKey(cache.KeyOf("vocabulary", chart.sum))
	vocabulary, _ := h.vocabularies.Do(key, func() (*model.Vocabulary, error) {
		v := model.NewVocabulary(nil)
		if !h.Kit.Recall(key, v) {
			v.Defaults, _ = readVocabulary(v, source.NewTree(chart.files), 0)
			h.Kit.Remember(key, v)
		}
		return v, nil
	})
	return vocabulary
}

// readVocabulary returns a chart's defaults and its Chart.yaml. Helm reports any file that cannot be read.
func readVocabulary(v *model.Vocabulary, tree *source.Tree, depth int) (defaults, metadata manifest.Object) {
	decode := func(name string) manifest.Object {
		data, _ := tree.ReadFile(name)
		v.Read(string(data)) // values may be templates
		return fieldsOf(tree, name)
	}
	defaults, metadata = decode("values.yaml"), decode(chartFile)
	for _, name := range tree.Names() {
		if !strings.HasPrefix(name, "charts/") && !manifest.InCRDsDir(name) && path.Ext(name) != ".md" {
			data, _ := tree.ReadFile(name)
			v.Read(string(data))
		}
	}
	dependencies := dependenciesIn(tree)
	for _, dependency := range dependencies {
		for condition := range strings.SplitSeq(dependency.Text("condition"), ",") {
			v.Read("{{ .Values." + strings.TrimSpace(condition) + " }}")
		}
	}
	entries, _ := tree.ReadDir("charts")
	for _, entry := range entries {
		inner := subchartAt(tree, "charts/"+entry.Name())
		if inner == nil || depth == deepestArchive {
			continue
		}
		own, about := readVocabulary(v, inner, depth+1)
		if about["type"] == "library" { // its templates run on this chart's values
			defaults = manifest.Merge(own, defaults)
		}
		for _, key := range keysOf(about.Text("name"), dependencies) {
			v.Subcharts = append(v.Subcharts, key)
			defaults = defaults.With(manifest.Merge(own, defaults.Map(key)), key)
		}
	}
	return defaults, metadata
}
