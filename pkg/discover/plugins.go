package discover

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// pluginConfig has every field through which a built-in generator or transformer reads a file.
type pluginConfig struct {
	patchEntry
	generatorEntry
	Metadata       struct{ Name, Namespace string }
	JSONOp         string
	Paths          []string
	Patches        string
	Replacements   []replacementEntry
	TargetFilePath string
}

// plugins follows an entry of generators, transformers or validators.
func (w *walker) plugins(here place, entry string) {
	if w.isInline(here, entry) {
		w.pluginConfigs(here, here.file, []byte(entry))
	} else {
		w.pluginSource(here, here, entry, 0)
	}
}

// pluginSource reads configurations from a file, or from a kustomization that lists them.
// Files that they name are found from root, the kustomization that uses them.
func (w *walker) pluginSource(root, from place, reference string, depth int) {
	const deepest = 8
	if isRemote(reference) || depth > deepest {
		w.failAt(from, reference, unconfined("is remote or nested too deeply"))
		return
	}
	name, isDir, ok := w.resolve(from, reference)
	if !ok {
		return
	}
	if !isDir {
		if data, ok := w.read(name); ok {
			w.pluginConfigs(root, name, data)
		}
		return
	}
	k, here := w.kustomization(from, name)
	if k == nil {
		return
	}
	if len(k.Components)+len(k.Patches)+len(k.PatchesJSON6902)+len(k.PatchesStrategicMerge)+len(k.Replacements)+len(k.Vars)+
		len(k.Generators)+len(k.Transformers)+len(k.Validators)+len(k.Configurations)+len(k.Crds)+len(k.OpenAPI)+
		len(k.ConfigMapGenerator)+len(k.SecretGenerator) > 0 {
		w.fail(here.file, unconfined("is itself generated or patched"))
		return
	}
	for _, listed := range slices.Concat(k.Resources, k.Bases) {
		if w.err == nil { // a cycle has failed by now, and must not multiply
			w.pluginSource(root, here, listed, depth+1)
		}
	}
}

func unconfined(how string) error {
	return fmt.Errorf("a transformer or generator whose configuration %s is not supported: "+
		"the files that it reads cannot be confined to the source", how)
}

func (w *walker) pluginConfigs(root place, file string, data []byte) {
	if _, err := w.index.parse(data); err != nil {
		w.fail(file, err)
		return
	}
	// Strict, since parsers disagree on which of two equal keys wins.
	documents, err := manifest.StrictDocuments(data)
	objects, listErr := manifest.Objects(documents)
	if err = errors.Join(err, listErr); err != nil {
		w.fail(file, err)
		return
	}
	remotes := len(w.Remotes)
	for _, object := range objects {
		w.Documents = append(w.Documents, Document{Role: RoleSettings, File: file, Content: map[string]any(object)})
		w.plugin(place{file: file, dir: root.dir}, object)
	}
	if len(w.Remotes) > remotes {
		w.Remotes = w.Remotes[:remotes]
		w.fail(file, unconfined("names a URL"))
	}
}

func (w *walker) plugin(here place, object manifest.Object) {
	if object.APIVersion() != "builtin" || object.Kind() == "HelmChartInflationGenerator" {
		w.fail(here.file, fmt.Errorf("%s is a kustomize plugin, and Flux runs none", object.Kind()))
		return
	}
	var config pluginConfig
	if err := yaml.Unmarshal(manifest.Encode(object), &config); err != nil {
		w.fail(here.file, fmt.Errorf("the configuration of %s has a field of the wrong type", object.Kind()))
		return
	}
	w.patch(here, config.patchEntry)
	w.patch(here, patchEntry{Patch: config.JSONOp + config.Patches, Target: config.Target})
	w.mergePatches(here, config.Paths)
	w.replacements(here, config.Replacements)
	w.file(here, config.TargetFilePath)
	w.fieldSpecs([]any{object["fieldSpecs"], object["targets"]})
	generated := config.generatorEntry
	generated.Name, generated.Namespace = config.Metadata.Name, config.Metadata.Namespace

	switch object.Kind() {
	case "ConfigMapGenerator":
		w.generator(here, manifest.ConfigMap, generated)
	case "SecretGenerator":
		w.generator(here, manifest.Secret, generated)
	case "PrefixTransformer", "SuffixTransformer", "PrefixSuffixTransformer", "NamespaceTransformer", "HashTransformer":
		w.Affixes = true
		w.rewrite("metadata")
	case "PatchTransformer", "PatchJson6902Transformer", "PatchStrategicMergeTransformer", "ReplacementTransformer",
		"LabelTransformer", "AnnotationsTransformer", "ImageTagTransformer", "ReplicaCountTransformer":
	default:
		w.whole = true
	}
}
