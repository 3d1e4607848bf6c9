// Package helm renders a HelmRelease as helm-controller would, with the real helm binary.
package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	// Tripwires is a shortcut: it spares the render of an upgrade where an install never asks which it is.
	Tripwires bool
}

// release is one render of a chart.
type release struct {
	job.Render
	chart  *Chart
	values []byte
	// traits are those of both.
	traits  traits
	schemas schemas
	variant variant
	// withoutChecks turns the chart's calls of fail and required into nothing.
	withoutChecks bool
	// hasTripwires makes the render fail where it asks whether it is an install.
	hasTripwires bool
	// guard, if set, is a template that stops the render at an open question.
	guard string
}

// Renderer renders releases. Set its exported fields before the first use. It is safe for concurrent use.
type Renderer struct {
	Kit *tools.Kit
	// Runner gets each helm command and each post-renderer as a job, so that equal ones can be shared.
	Runner   job.Runner
	Settings Settings
	// Fetcher gets what a chart's schemas refer to.
	Fetcher *fetch.Client

	traits                   cache.Memo[fileKind, traits]
	schemas                  cache.Memo[cache.Key, schemas]
	vocabularies             cache.Memo[cache.Key, *model.Vocabulary]
	validators               cache.Memo[cache.Key, []validator]
	parsedParts, storedParts cache.Memo[string, []document]
}

// Templated is what helm printed.
type Templated struct {
	Parts []parsed
	// Unvalidated is true if the schema refused what was guessed. Unfetched says why it could not be applied at all.
	Unvalidated bool
	Unfetched   string
	RecordSize  int
	// IgnoresAction is true if the chart can ask whether it is an install, and did not with these values.
	IgnoresAction bool
	// AskedFor is the API at which a guard stopped it. It then has no documents.
	AskedFor string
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
	name  string
	flags []string
}

// Key holds across runs too, beside the identity of the tools.
func (t Template) Key() cache.Key {
	return cache.KeyOf("release", t.chart.sum, t.chart.isPackaged, t.schemas.sum, cache.Sum(t.values), t.name, t.flags,
		t.variant, t.withoutChecks, t.hasTripwires, t.guard, t.Unvalidated, t.Values.Incomplete, t.Values.Tainted, fmt.Sprint(t.schemas.unfetched))
}

func (h *Renderer) command(r release) Template {
	name := manifest.ReleaseNameOf(r.ID, r.Spec.ReleaseName, r.Spec.TargetNamespace)
	return Template{release: r, name: name, flags: h.flags(r)}
}

func (h *Renderer) template(ctx context.Context, r release) (Templated, error) {
	return job.Do[Templated](ctx, h.Runner, h.command(r))
}

// Template runs helm in a private directory.
func (h *Renderer) Template(ctx context.Context, t Template) (Templated, error) {
	output, parts, err := h.run(ctx, t, t.files())
	if err != nil {
		return output, err
	}
	return h.read(t, output, parts)
}

// run tries the chart with tripwires first. If it gets past them all, its output is that of the chart as written.
func (h *Renderer) run(ctx context.Context, t Template, files map[string]*source.File) (Templated, []part, error) {
	if t.hasTripwires {
		if wired, isComplete := h.withTripwires(files); isComplete {
			output, parts, err := h.runOn(ctx, t, wired)
			if err == nil || !isOwnRefusal(err) {
				output.IgnoresAction = true
				return output, parts, err
			}
		}
	}
	return h.runOn(ctx, t, files)
}

func (h *Renderer) runOn(ctx context.Context, t Template, files map[string]*source.File) (output Templated, parts []part, err error) {
	dir, err := h.Kit.Workspace.NewDir()
	if err != nil {
		return output, nil, err
	}
	defer dir.Remove()
	chart, err := t.stage(dir, files)
	if err != nil {
		return output, nil, err
	}
	run := func(extra ...string) (runner.Result, error) {
		args := slices.Concat([]string{"template", "--values=" + valuesFile}, t.flags, extra, []string{"--", t.name, chart})
		return h.Kit.Helm.Render(ctx, dir.Path(), args)
	}
	result, err := run()
	stderr := string(result.Stderr)
	if err != nil && t.guard != "" && stoppedAt(stderr) != "" {
		return Templated{AskedFor: stoppedAt(stderr)}, nil, nil
	}
	isRefused := err != nil && strings.Contains(stderr, refusedBySchema)
	if err != nil {
		output.Unfetched = t.schemas.missedIn(stderr)
	}
	output.Unvalidated = output.Unfetched == "" && isRefused && mayBeBlamed(t.Values, stderr)
	if output.Unvalidated || output.Unfetched != "" {
		result, err = run(skipValidation)
	}
	if exit, ok := errors.AsType[*runner.ExitError](err); ok && exit.Stderr != "" {
		err = t.explain(strings.ReplaceAll(exit.Stderr, dir.Path()+"/", ""))
	}
	return output, partsOf(result.Stdout), err
}

// isOwnRefusal holds for what explain makes of helm's message.
func isOwnRefusal(err error) bool {
	_, isPlaced := errors.AsType[*manifest.FileError](err)
	_, isSkip := errors.AsType[model.Skip](err)
	return isPlaced || isSkip
}

// read completes the output with what helm printed.
func (h *Renderer) read(t Template, output Templated, parts []part) (_ Templated, err error) {
	if !t.Unvalidated { // such values are never installed
		output.RecordSize = recordSize(t.chart.files, t.Values.Map, parts)
	}
	output.Parts, err = h.parse(parts)
	return output, err
}

// mayBeBlamed reports whether a schema may have refused only what was guessed.
func mayBeBlamed(v job.Values, stderr string) bool { return v.Incomplete || blamesStandIn(v, stderr) }
