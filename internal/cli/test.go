package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

type testOptions struct {
	output   string
	strict   bool
	silences []string
}

func (a *app) testCommand() *cobra.Command {
	o := &testOptions{}
	command := &cobra.Command{
		Use:   "test [all|ks|hr] [NAME]",
		Short: "Render everything, and report the mistakes that Flux accepts in silence",
		Example: a.examples(
			"Check every cluster", "test",
			"In CI: annotations, and no warning allowed", "test --strict -o github",
			"Accept unlisted files in one directory", "test --silence 'unreferenced-file=archive/**'"),
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeUnits("all", "ks", "hr"),
		RunE:              func(command *cobra.Command, args []string) error { return a.test(command.Context(), o, args) },
	}
	flags := command.Flags()
	a.options.addRenderFlags(flags)
	var formats []string
	for _, format := range report.TestFormats() {
		formats = append(formats, format.Name)
	}
	choiceFlag(flags, &o.output, "output", "o", "the format", formats, nil)
	flags.BoolVar(&o.strict, "strict", false, "fail on warnings too")
	listFlag(flags, &o.silences, "silence", "", "CHECK[=GLOB]: silence a check, everywhere or for some files")
	addLegacyFilterFlags(flags)
	return command
}

func (o *testOptions) parseSilences() ([]check.Silence, error) {
	var silences []check.Silence
	for _, entry := range o.silences {
		name, glob, _ := strings.Cut(entry, "=")
		if !slices.Contains(check.Names(), name) {
			return nil, usagef("--silence: there is no check named %q%s", name, manifest.DidYouMean(name, check.Names()))
		} else if !doublestar.ValidatePattern(glob) {
			return nil, usagef("--silence: %q is not a valid glob", glob)
		}
		silences = append(silences, check.Silence{Check: name, Glob: strings.Trim(strings.TrimPrefix(glob, "./"), "/")})
	}
	return silences, nil
}

func (a *app) test(ctx context.Context, o *testOptions, args []string) error {
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err != nil {
		return err
	}
	r, err := a.render(ctx, kind, a.options.pathInPlaceOfName(kind, name), asSelected)
	if err == nil {
		err = r.traceAll(ctx)
	}
	if err == nil {
		err = r.check(nil)
	}
	if err != nil {
		return err
	}
	input := check.Input{
		Clusters: r.clusters, Selection: r.selection, Schemas: &schema.Catalog{},
		SourceExists: func(c *render.Cluster, id manifest.ID) bool { return c.Declares(ctx, id) },
	}
	if input.Silences, err = o.parseSilences(); err != nil {
		return err
	}
	if version, err := semver.NewVersion(a.options.kubeVersion); err == nil {
		input.KubeMinor = int(version.Minor()) //nolint:gosec // a small number
	}
	var noted []*render.Unit
	partial := r.repo.path != "." || len(a.options.clusters) > 0
	for _, c := range r.clusters {
		for _, u := range c.Units() {
			if u.State == render.Failed && !render.IsRepositoryFault(u.Err) {
				return u.Err
			} else if r.selection.Has(u) {
				noted = append(noted, u)
			}
			partial = partial || u.Unrendered() && u.MayEmit()
		}
	}
	if partial {
		input.ListedElsewhere = r.renderer.FilesListed(r.clusters[0].Side)
	}
	return a.reportTest(o, check.Run(input), noted)
}

func (a *app) reportTest(o *testOptions, result check.Result, noted []*render.Unit) error {
	format := report.TestFormats()[slices.IndexFunc(report.TestFormats(), func(f report.TestFormat) bool { return f.Name == o.output })]
	printed, err := format.Print(result, report.TestOptions{Color: a.useColor(), Strict: o.strict})
	if err != nil {
		return err
	}
	a.console.notice("note", render.Notes(noted)...)
	if err := a.print(printed); err != nil {
		return err
	}
	if result.Errors > 0 || o.strict && result.Warnings > 0 {
		return statusFindings
	}
	return nil
}

// traceAll renders the rest of the Kustomizations, since any may hold what another refers to, and finds each object's file.
func (r rendering) traceAll(ctx context.Context) error {
	return render.EachCluster(r.renderer, r.clusters, func(_ int, c *render.Cluster) error {
		if err := c.Build(ctx, func(*render.Unit) bool { return true }); err != nil {
			return err
		}
		render.ShareCapabilities(c)
		return c.Trace(ctx)
	})
}
