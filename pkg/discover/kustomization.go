package discover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// kustomizationFile is decoded the way kustomize decodes it, keys in any case
// included, so that no spelling can hide a reference from us.
type kustomizationFile struct {
	Resources             []string
	Bases                 []string
	Components            []string
	Crds                  []string
	Configurations        []string
	Patches               []patchEntry
	PatchesJSON6902       []patchEntry
	PatchesStrategicMerge []string
	ConfigMapGenerator    []generatorEntry
	SecretGenerator       []generatorEntry
	Replacements          []replacementEntry
	Generators            []string
	Transformers          []string
	Validators            []string
	OpenAPI               map[string]string
	NamePrefix            string
	NameSuffix            string
	Vars                  []any

	HelmCharts                  []any
	HelmChartInflationGenerator []any
}

type patchEntry struct {
	Path    string
	Patch   string
	Target  map[string]any
	Options map[string]bool
}

type generatorEntry struct {
	Name      string
	Namespace string
	Literals  []string
	Files     []string
	Envs      []string
	Env       string
}

type replacementEntry struct {
	Path    string
	Source  struct{ Kind string }
	Targets []struct{ FieldPaths []string }
}

func isKnownKey(key string) bool {
	const known = " apiversion kind metadata resources bases components crds configurations patches patchesjson6902" +
		" patchesstrategicmerge configmapgenerator secretgenerator generatoroptions replacements generators transformers" +
		" validators openapi nameprefix namesuffix namespace vars labels commonlabels commonannotations images imagetags" +
		" replicas sortoptions buildmetadata helmglobals helmcharts helmchartinflationgenerator "
	return strings.Contains(known, " "+strings.ToLower(key)+" ")
}

// kustomizationsIn returns the kustomization files of a directory, the one that Flux takes first.
func kustomizationsIn(fsys fs.FS, dir string) []string {
	var names []string
	for _, base := range paths.KustomizationFiles() {
		if info, err := fs.Stat(fsys, path.Join(dir, base)); err == nil && !info.IsDir() {
			names = append(names, path.Join(dir, base))
		}
	}
	return names
}

func (w *walker) directory(from place, dir string) {
	if w.dirs[dir] {
		return
	}
	w.dirs[dir] = true
	if k, here := w.kustomization(from, dir); k != nil {
		w.follow(k, here)
	}
}

func (w *walker) kustomization(from place, dir string) (*kustomizationFile, place) {
	names := kustomizationsIn(w.fsys, dir)
	if len(names) == 0 {
		w.failAt(from, path.Base(dir), fmt.Errorf("%s has no kustomization.yaml", dir))
		return nil, place{}
	}
	here := place{file: names[0], dir: dir}
	data, ok := w.read(here.file)
	if len(names) > 1 {
		w.fail(here.file, fmt.Errorf("%s stands beside it, and kustomize takes only one", path.Base(names[1])))
	}
	if !ok {
		return nil, here
	}
	documents, err := w.index.parse(data)
	isUnusable := len(documents) == 0 || errors.Is(err, manifest.ErrLimit)
	if err != nil && isUnusable {
		w.fail(here.file, err)
		return nil, here
	}
	k, err := w.index.kustomizations.do(data, func() (*kustomizationFile, error) {
		k := &kustomizationFile{}
		return k, yaml.Unmarshal(data, k)
	})
	if err != nil {
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		w.fail(here.file, fmt.Errorf("not a valid kustomization file: %s", strings.ReplaceAll(cause, "Go struct field ", "")))
		return nil, here
	}
	if len(documents) > 0 {
		w.Documents = append(w.Documents, Document{Role: RoleSettings, File: here.file, Content: documents[0]})
		fields, _ := documents[0].(map[string]any)
		w.whole = w.whole || slices.ContainsFunc(manifest.SortedKeys(fields), func(key string) bool { return !isKnownKey(key) })
	}
	return k, here
}

func (w *walker) follow(k *kustomizationFile, here place) {
	if len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		w.failAt(here, "helmChart", errors.New("helmCharts is switched off in Flux; use a HelmRelease"))
	}
	for _, reference := range slices.Concat(k.Resources, k.Bases, k.Components) {
		w.resource(here, reference)
	}
	for _, reference := range append(slices.Clip(k.Crds), k.OpenAPI["path"]) {
		w.file(here, reference)
	}
	for _, reference := range k.Configurations {
		if name, data, ok := w.file(here, reference); ok {
			w.fieldSpecs(w.documents(name, data))
		}
	}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJSON6902) {
		w.patch(here, patch)
	}
	w.mergePatches(here, k.PatchesStrategicMerge)
	for _, generator := range k.ConfigMapGenerator {
		w.generator(here, manifest.ConfigMap, generator)
	}
	for _, generator := range k.SecretGenerator {
		w.generator(here, manifest.Secret, generator)
	}
	w.replacements(here, k.Replacements)
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		w.plugins(here, entry)
	}
	if len(k.Vars) > 0 {
		w.ReadsSecrets = w.ReadsSecrets || bytes.Contains(manifest.Encode(k.Vars), []byte("kind: "+manifest.Secret))
		w.Rewrites = append(w.Rewrites, "/metadata/name", "/spec")
	}
	w.Affixes = w.Affixes || k.NamePrefix != "" || k.NameSuffix != ""
	w.CustomSchema = w.CustomSchema || len(k.OpenAPI) > 0
}

func (w *walker) remote(from place, reference string, onlyFile bool) {
	w.Remotes = append(w.Remotes, Remote{File: from.file, URL: reference, FileOnly: onlyFile})
}

func isHTTP(reference string) bool {
	parsed, err := url.Parse(reference)
	return err == nil && slices.Contains([]string{"http", "https"}, parsed.Scheme)
}

// isRemote covers every form that kustomize would hand to git or fetch.
func isRemote(reference string) bool {
	lower := strings.ToLower(reference)
	first, _, _ := strings.Cut(lower, "/")
	hasUser := strings.Index(first, "@") > 0 && first != lower
	return strings.Contains(first, ":") || first == "github.com" || hasUser
}
