// Package helm renders a HelmRelease as helm-controller would, with the real helm binary.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Settings are the user's choices for every release.
type Settings struct {
	KubeVersion          string
	IsUpgrade            bool
	NoHooks              bool
	EnableDNS            bool
	SkipSchemaValidation bool
	Offline              bool
}

// Job is one release to render.
type Job struct {
	ID     manifest.ID
	Spec   manifest.ReleaseSpec
	Values Values
	Chart  *Chart
	// APIVersions and Scopes describe the cluster.
	APIVersions []string
	Scopes      manifest.Scopes
	// PostRenderStrategy applies if the spec names none.
	PostRenderStrategy string
	// Exists marks a release that is already installed, so that what only an upgrade applies counts too.
	Exists bool
	// Draws says what the chart gets from chance and the clock.
	Draws Draws
	// Upgrade renders an upgrade, whatever the settings say. Unvalidated leaves the chart's schema out.
	Upgrade, Unvalidated bool

	variant variant
	// withoutChecks turns the chart's calls of fail and required into nothing.
	withoutChecks bool
}

// Builder runs each distinct helm command once. It is safe for concurrent use.
type Builder struct {
	Kit       *tools.Kit
	Kustomize *kustomize.Builder
	Settings  Settings
	// Trust says which schemas may make helm fetch what they refer to.
	Trust *fetch.Trust

	results      cache.Memo[cache.Key, templated]
	traits       cache.Memo[fileKind, traits]
	vocabularies cache.Memo[cache.Key, *model.Vocabulary]
}

type fileKind struct {
	sum       cache.Key
	extension string
	isSchema  bool
}

// templated is what helm printed.
type templated struct {
	Documents   []document
	Unvalidated bool
}

type document struct {
	Object   manifest.Object
	Template string // its path in the chart
	// Fault is what Helm lets pass but kustomize, and so helm-controller, does not.
	Fault string `json:",omitempty"`
}

func (j Job) namespace() string { return cmp.Or(j.Spec.TargetNamespace, j.ID.Namespace) }

func (b *Builder) action(job Job) manifest.ReleaseAction {
	if b.Settings.IsUpgrade {
		return job.Spec.Upgrade
	}
	return job.Spec.Install
}

const skipValidation = "--skip-schema-validation"

func (b *Builder) flags(job Job, chart traits) []string {
	action := b.action(job)
	flags := []string{"--namespace=" + job.namespace(), "--kube-version=" + b.Settings.KubeVersion}
	add := func(flag string, wanted bool) {
		if wanted {
			flags = append(flags, flag)
		}
	}
	upgrade := job.Spec.Upgrade
	createsCRDs := action.CRDs != "Skip" && !action.SkipCRDs
	upgradeCreatesCRDs := job.Exists && strings.HasPrefix(upgrade.CRDs, "Create")
	upgradeRunsHooks := job.Exists && !upgrade.DisableHooks
	runsHooks := !action.DisableHooks || upgradeRunsHooks
	add("--include-crds", createsCRDs || upgradeCreatesCRDs)
	add("--skip-tests", !job.Spec.Test.Enable)
	add("--no-hooks", !runsHooks || b.Settings.NoHooks)
	add("--is-upgrade", b.Settings.IsUpgrade || job.Upgrade)
	add("--enable-dns", b.Settings.EnableDNS)
	unwanted := action.DisableSchemaValidation || b.Settings.SkipSchemaValidation || job.Unvalidated
	add(skipValidation, unwanted || b.cannotValidate(chart))
	if chart.capabilities {
		for _, api := range job.APIVersions {
			flags = append(flags, "--api-versions="+api)
		}
	}
	return append(flags, integerFlags(job.Values.Map, "")...)
}

func (b *Builder) cannotValidate(chart traits) bool {
	unreachable := chart.remoteSchema && b.Settings.Offline
	return chart.fileSchema || unreachable
}

// mayFetchSchema is false for a schema that an untrusted change brings, since helm would ask any host that it names.
func (b *Builder) mayFetchSchema(job Job, chart traits) bool {
	if b.Trust == nil || !chart.remoteSchema || slices.Contains(b.flags(job, chart), skipValidation) {
		return true
	}
	for name, file := range job.Chart.files {
		one := b.traitsOf(map[string]*source.File{name: file}, 0)
		sum := file.Sum()
		if one.remoteSchema && !b.Trust.Allows("schema "+hex.EncodeToString(sum[:])) {
			return false
		}
	}
	return true
}

func (b *Builder) template(ctx context.Context, job Job, values []byte, chart traits) (templated, error) {
	name := manifest.ReleaseNameOf(job.ID, job.Spec.ReleaseName, job.Spec.TargetNamespace)
	flags := b.flags(job, chart)
	key := cache.KeyOf("release", job.Chart.Sum(), cache.Sum(values), name, flags, job.variant, job.withoutChecks, job.Values.Incomplete)
	compute := func() (output templated, err error) {
		if manifest.FromJSON(b.Kit.Helm.Stored(ctx, key), &output) == nil {
			b.Kit.Log.Debug("reused", "unit", job.ID, "why", "the cache has its key", "key", key.String())
			return output, nil
		}
		b.Kit.Log.Debug("built", "unit", job.ID, "why", "no result has its key", "key", key.String())
		if output, err = b.runHelm(ctx, job, name, values, flags); err == nil {
			b.Kit.Helm.Remember(ctx, key, output)
		}
		return output, err
	}
	if b.Kit.NoShortcuts {
		return compute()
	}
	return b.results.Do(key, compute)
}

func (b *Builder) runHelm(ctx context.Context, job Job, name string, values []byte, flags []string) (output templated, err error) {
	dir, err := b.Kit.Workspace.NewDir()
	if err != nil {
		return output, err
	}
	defer dir.Remove()
	tree := source.NewTree(job.files())
	if err := errors.Join(dir.Copy("chart", tree, tree.Names()...), dir.WriteFile(valuesFile, values, 0o600)); err != nil {
		return output, err
	}
	run := func(extra ...string) (runner.Result, error) {
		args := append(append([]string{"template", "--values=" + valuesFile}, flags...), extra...)
		return b.Kit.Helm.Render(ctx, dir.Path(), append(args, "--", name, "./chart"))
	}
	result, err := run()
	stderr := string(result.Stderr)
	refusedBySchema := err != nil && strings.Contains(stderr, "specifications of the schema")
	if refusedBySchema && job.Values.mayBeBlamed(stderr) {
		output.Unvalidated = true
		result, err = run(skipValidation)
	}
	if exit, ok := errors.AsType[*runner.ExitError](err); ok && exit.Stderr != "" {
		return output, job.explain(strings.ReplaceAll(exit.Stderr, dir.Path()+"/", ""))
	} else if err != nil {
		return output, err
	}
	output.Documents, err = splitOutput(result.Stdout)
	return output, err
}

// mayBeBlamed reports whether a schema may have refused only what was guessed.
func (v Values) mayBeBlamed(stderr string) bool { return v.Incomplete || v.blamesStandIn(stderr) }

func (j Job) files() map[string]*source.File {
	files := maps.Clone(j.Chart.files)
	if kept := j.Chart.presentDependencies(); len(kept) < len(j.Chart.metadata.List("dependencies")) {
		metadata, _ := files[chartFile].DecodeMap() // it was read with the chart
		files[chartFile] = source.NewFile(manifest.Encode(metadata.With(kept, "dependencies")))
	}
	isRewritten := j.variant != asWritten || j.withoutChecks
	for name, file := range files {
		switch data, err := file.Read(); {
		case err != nil: // staging the chart reports it
		case manifest.InCRDsDir(name) && bytes.Contains(data, []byte("---\n# Source: ")):
			// Helm prints such a file as it is, and its comments would pass for Helm's own.
			files[name] = source.NewFile(bytes.ReplaceAll(data, []byte("---\n# Source: "), []byte("---\n# source: ")))
		case isRewritten && strings.Contains("/"+name, "/templates/"):
			files[name] = source.NewFile(rewriteCalls(data, j.rewrite))
		}
	}
	return files
}

// rewrite is what a word of a template becomes for this render.
func (j Job) rewrite(word string) string {
	switch {
	case j.withoutChecks && word == "fail":
		return "and ``"
	case j.withoutChecks && word == "required": // and gives its last argument
		return "and"
	case j.variant == asWritten:
		return word
	}
	return j.variant.rewrite(word)
}

// Origin returns the path in this repository of one of the chart's files, or "".
func (c *Chart) Origin(name string) string {
	if file := c.files[name]; file != nil {
		return file.Origin
	}
	return ""
}

// splitOutput reads helm's output one template at a time.
func splitOutput(stdout []byte) ([]document, error) {
	var documents []document
	for i, part := range bytes.Split(append([]byte("\n"), stdout...), []byte("\n---\n# Source: ")) {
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
