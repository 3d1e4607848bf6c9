// Package helm renders a HelmRelease as helm-controller would, with the real helm binary.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Settings are the user's choices for every release.
type Settings struct {
	IsUpgrade            bool
	NoHooks              bool
	EnableDNS            bool
	SkipSchemaValidation bool
}

// release is one render of a chart.
type release struct {
	job.Render
	chart   *Chart
	schemas schemas
	variant variant
	// withoutChecks turns the chart's calls of fail and required into nothing.
	withoutChecks bool
}

// Renderer renders releases. Set its exported fields before the first use. It is safe for concurrent use.
type Renderer struct {
	Kit *tools.Kit
	// Runner gets each helm command and each post-renderer as a job, so that equal ones can be shared.
	Runner   job.Runner
	Settings Settings
	// Fetcher gets what a chart's schemas refer to.
	Fetcher *fetch.Client

	traits       cache.Memo[fileKind, traits]
	schemas      cache.Memo[cache.Key, schemas]
	vocabularies cache.Memo[cache.Key, *model.Vocabulary]
}

// Templated is what helm printed.
type Templated struct {
	Documents []document
	// Unvalidated is true if the schema refused what was guessed. Unfetched says why it could not be applied at all.
	Unvalidated bool
	Unfetched   string
	RecordSize  int
}

type document struct {
	Object   manifest.Object
	Template string // its path in the chart
	// Fault is what Helm lets pass but kustomize, and so helm-controller, does not.
	Fault string `json:",omitempty"`
}

func (r release) namespace() string { return cmp.Or(r.Spec.TargetNamespace, r.ID.Namespace) }

func (h *Renderer) action(r release) manifest.ReleaseAction {
	if h.Settings.IsUpgrade {
		return r.Spec.Upgrade
	}
	return r.Spec.Install
}

const skipValidation = "--skip-schema-validation"

func (h *Renderer) validates(r release) bool {
	return !h.action(r).DisableSchemaValidation && !h.Settings.SkipSchemaValidation && !r.Unvalidated
}

func (h *Renderer) flags(r release) []string {
	action := h.action(r)
	flags := []string{"--namespace=" + r.namespace()}
	add := func(flag string, wanted bool) {
		if wanted {
			flags = append(flags, flag)
		}
	}
	upgrade := r.Spec.Upgrade
	createsCRDs := action.CRDs != "Skip" && !action.SkipCRDs
	upgradeCreatesCRDs := r.Installed && strings.HasPrefix(upgrade.CRDs, "Create")
	upgradeRunsHooks := r.Installed && !upgrade.DisableHooks
	runsHooks := !action.DisableHooks || upgradeRunsHooks
	add("--include-crds", (createsCRDs || upgradeCreatesCRDs) && !r.WithoutCRDs)
	add("--skip-tests", !r.Spec.Test.Enable)
	add("--no-hooks", !runsHooks || h.Settings.NoHooks)
	add("--is-upgrade", h.Settings.IsUpgrade || r.Upgrade)
	add("--enable-dns", h.Settings.EnableDNS)
	add(skipValidation, !h.validates(r) || r.schemas.readsFiles)
	add("--kube-version="+r.KubeVersion, r.KubeVersion != "")
	for _, api := range r.APIVersions {
		flags = append(flags, "--api-versions="+api)
	}
	return append(flags, integerFlags(r.Values.Map, "")...)
}

// Template is one helm command. Its value is a Templated.
type Template struct {
	release
	name   string
	values []byte
	flags  []string
}

// Key holds across runs too, beside the identity of the tools.
func (t Template) Key() cache.Key {
	return cache.KeyOf("release", t.chart.sum, t.schemas.sum, cache.Sum(t.values), t.name, t.flags,
		t.variant, t.withoutChecks, t.Values.Incomplete, t.Values.Tainted, fmt.Sprint(t.schemas.unfetched))
}

func (h *Renderer) template(ctx context.Context, r release, values []byte) (Templated, error) {
	name := manifest.ReleaseNameOf(r.ID, r.Spec.ReleaseName, r.Spec.TargetNamespace)
	return job.Do[Templated](ctx, h.Runner, Template{release: r, name: name, values: values, flags: h.flags(r)})
}

// Template runs helm in a private directory.
func (h *Renderer) Template(ctx context.Context, t Template) (output Templated, err error) {
	r := t.release
	dir, err := h.Kit.Workspace.NewDir()
	if err != nil {
		return output, err
	}
	defer dir.Remove()
	tree := source.NewTree(r.files())
	if err := errors.Join(dir.Copy("chart", tree, tree.Names()...), dir.WriteFile(valuesFile, t.values, 0o600), r.schemas.write(dir)); err != nil {
		return output, err
	}
	run := func(extra ...string) (runner.Result, error) {
		args := append(append([]string{"template", "--values=" + valuesFile}, t.flags...), extra...)
		return h.Kit.Helm.Render(ctx, dir.Path(), append(args, "--", t.name, "./chart"))
	}
	result, err := run()
	stderr := string(result.Stderr)
	isRefused := err != nil && strings.Contains(stderr, refusedBySchema)
	if err != nil {
		output.Unfetched = r.schemas.missedIn(stderr)
	}
	output.Unvalidated = output.Unfetched == "" && isRefused && mayBeBlamed(r.Values, stderr)
	if output.Unvalidated || output.Unfetched != "" {
		result, err = run(skipValidation)
	}
	if exit, ok := errors.AsType[*runner.ExitError](err); ok && exit.Stderr != "" {
		return output, r.explain(strings.ReplaceAll(exit.Stderr, dir.Path()+"/", ""))
	} else if err != nil {
		return output, err
	}
	output.RecordSize = recordSize(r.chart.files, r.Values.Map, result.Stdout)
	output.Documents, err = splitOutput(result.Stdout)
	return output, err
}

// mayBeBlamed reports whether a schema may have refused only what was guessed.
func mayBeBlamed(v job.Values, stderr string) bool { return v.Incomplete || blamesStandIn(v, stderr) }

func (r release) files() map[string]*source.File {
	files := maps.Clone(r.chart.files)
	if r.schemas.chart != nil {
		files = maps.Clone(r.schemas.chart)
		maps.DeleteFunc(files, func(name string, _ *source.File) bool { return r.schemas.texts["chart/"+name] != nil })
	}
	if kept := r.chart.presentDependencies(); len(kept) < len(r.chart.metadata.List("dependencies")) {
		metadata, _ := files[chartFile].DecodeMap() // it was read with the chart
		files[chartFile] = source.NewFile(manifest.Encode(metadata.With(kept, "dependencies")))
	}
	isRewritten := r.variant != asWritten || r.withoutChecks
	for name, file := range files {
		switch data, err := file.Read(); {
		case err != nil: // staging the chart reports it
		case manifest.InCRDsDir(name) && bytes.Contains(data, []byte("---\n# Source: ")):
			// Helm prints such a file as it is, and its comments would pass for Helm's own.
			files[name] = source.NewFile(bytes.ReplaceAll(data, []byte("---\n# Source: "), []byte("---\n# source: ")))
		case isRewritten && strings.Contains("/"+name, "/templates/"):
			files[name] = source.NewFile(rewriteCalls(data, r.rewrite))
		}
	}
	return files
}

// rewrite is what a word of a template becomes for this render.
func (r release) rewrite(word string) string {
	switch {
	case r.withoutChecks && word == "fail":
		return "and ``"
	case r.withoutChecks && word == "required": // and gives its last argument
		return "and"
	case r.variant == asWritten:
		return word
	}
	return r.variant.rewrite(word)
}

// Origin returns the path in this repository of one of the chart's files, or "".
func (c *Chart) Origin(name string) string {
	if file := c.files[name]; file != nil {
		return file.Origin
	}
	return ""
}

// sourceMark starts the output of each template.
const sourceMark = "\n---\n# Source: "

// splitOutput reads helm's output one template at a time.
func splitOutput(stdout []byte) ([]document, error) {
	var documents []document
	for i, part := range bytes.Split(append([]byte("\n"), stdout...), []byte(sourceMark)) {
		header, text, _ := bytes.Cut(part, []byte("\n"))
		_, template, _ := strings.Cut(string(header), "/")
		if i == 0 {
			continue
		}
		text = append(bytes.Clone(text), '\n')
		fault := ""
		parsed, err := manifest.StrictDocuments(text)
		if err != nil {
			if !bytes.Contains(text, []byte("<<:")) { // strict decoding also refuses a legal override of a merge key
				fault = err.Error()
			}
			parsed, err = manifest.Documents(text)
		}
		objects, objectsErr := manifest.Objects(parsed)
		if err = cmp.Or(err, objectsErr); err != nil {
			return nil, fmt.Errorf("the output of %s: %s", template, err.Error())
		}
		for _, object := range objects {
			documents = append(documents, document{object, template, fault})
		}
	}
	return documents, nil
}
