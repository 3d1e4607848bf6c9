package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

type testOptions struct {
	output                               string
	strict                               bool
	silences                             []string
	schemaLocations, references, reports []string
	base                                 string
	staged, quiet, kyverno               bool
	policyDirs                           []string
}

func (a *app) testCommand() *cobra.Command {
	o := &testOptions{}
	command := &cobra.Command{
		Use:   "test [all|ks|hr] [NAME]",
		Short: "Render everything, and report the mistakes that Flux accepts in silence",
		Example: a.examples(
			"Check every cluster", "test",
			"What does this branch break?", "test --base main",
			"Ask a real API server too", "test --rehearse",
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
	o.addFlags(flags, &o.strict)
	flags.BoolVar(&o.staged, "staged", false, "judge what is staged, and not the working tree")
	flags.BoolVar(&a.options.rehearse, "rehearse", false, "also apply everything to a private API server")
	flags.StringVar(&o.base, "base", "", "report only what has changed since this revision")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print the findings alone")
	addLegacyFilterFlags(flags)
	return command
}

func (o *testOptions) addFlags(flags *pflag.FlagSet, strict *bool) {
	flags.BoolVar(strict, "strict", false, "fail on warnings too")
	listFlag(flags, &o.silences, "silence", "", "CHECK[=GLOB]: silence a check, everywhere or for some files")
	flags.StringArrayVar(&o.schemaLocations, "schema-location", nil, "a path or URL of JSON schemas, as a template in kubeconform's syntax")
	flags.StringArrayVar(&o.references, "reference", nil, "a row for the table of what makes and uses what: KIND.GROUP makes|uses TARGET PATH")
	flags.BoolVar(&o.kyverno, "kyverno", false, "run each cluster's own policies, with the kyverno program")
	listFlag(flags, &o.policyDirs, "policy", "", "directories of policies that only this check enforces; the baseline's are used")
	flags.StringArrayVar(&o.reports, "report", nil, "FORMAT=FILE: also write this format to a file")
}

func (o *testOptions) parseSilences() ([]check.Silence, error) {
	var silences []check.Silence
	for _, entry := range o.silences {
		name, glob, _ := strings.Cut(entry, "=")
		if !slices.Contains(all.Names(), name) {
			return nil, usagef("--silence: there is no check named %q%s", name, phrase.DidYouMean(name, all.Names()))
		} else if !doublestar.ValidatePattern(glob) {
			return nil, usagef("--silence: %q is not a valid glob", glob)
		}
		silences = append(silences, check.Silence{Check: name, Glob: strings.Trim(strings.TrimPrefix(glob, "./"), "/")})
	}
	return silences, nil
}

func (a *app) testSettings(o *testOptions) (settings engine.TestSettings, err error) {
	settings = engine.TestSettings{Kyverno: o.kyverno, SchemaLocations: o.schemaLocations, NoCharts: !a.options.legacy.enableHelm}
	if settings.Table, err = inventory.NewTable(o.references); err != nil {
		return settings, usagef("--reference: %v", err)
	}
	settings.Silences, err = o.parseSilences()
	return settings, err
}

// writeReports prints each format that --report names to its file.
func writeReports(entries []string, format func(name string) ([]byte, error)) error {
	for _, entry := range entries {
		name, file, _ := strings.Cut(entry, "=")
		printed, err := format(name)
		if errors.Is(err, errors.ErrUnsupported) || file == "" {
			return usagef("--report takes FORMAT=FILE with a format of --output, not %q", entry)
		}
		if err == nil {
			err = replaceFile(file, printed)
		}
		if err != nil {
			return fmt.Errorf("--report %s: %w", entry, err)
		}
	}
	return nil
}

func (a *app) test(ctx context.Context, o *testOptions, args []string) error {
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err != nil {
		return err
	}
	r, err := a.begin(ctx, a.withPathInPlaceOfName(request{kind: kind, name: name, traced: true, staged: o.staged, isCheck: true, base: o.base}))
	if err != nil {
		return err
	}
	settings, err := a.testSettings(o)
	if err != nil {
		return err
	}
	if o.base != "" {
		baseline, err := a.readBaseline(ctx, r.repo, &baselineOptions{base: o.base}, false)
		if err != nil {
			return err
		}
		if settings.Baseline, err = a.side(r.repo, baseline.Side.Tree, r.repo.path); err != nil {
			return err
		}
	}
	trusted := r.repo.configTree
	if settings.Baseline != nil {
		trusted = settings.Baseline.Own()
	}
	if settings.Policies, err = a.readPolicies(o.policyDirs, r.repo, trusted); err != nil {
		return err
	}
	tested, err := r.Test(ctx, settings)
	if err != nil {
		return err
	}
	a.console.notice("warning", tested.Remarks.Warnings...)
	for _, silence := range settings.Silences {
		if names := r.Work.Own().Names(); !slices.ContainsFunc(names, silence.Covers) {
			a.console.notice("warning", "--silence: no file matches "+silence.Glob+phrase.DidYouMean(silence.Glob, slices.Concat(names, r.Work.Own().Dirs())))
		}
	}
	return a.reportTest(o, tested.Result, tested.Remarks.Notes)
}

func (a *app) reportTest(o *testOptions, result check.Result, notes []string) error {
	format := func(name string, color bool) ([]byte, error) {
		for _, f := range report.TestFormats() {
			if f.Name == name {
				return f.Print(result, report.TestOptions{Color: color, Strict: o.strict, Quiet: o.quiet})
			}
		}
		return nil, errors.ErrUnsupported
	}
	printed, err := format(o.output, a.useColor())
	if err == nil {
		err = writeReports(o.reports, func(name string) ([]byte, error) { return format(name, false) })
	}
	if err != nil {
		return err
	}
	if !o.quiet {
		a.console.notice("note", slices.Concat(notes, result.Notices, result.Policies)...)
	}
	if err := a.print(printed); err != nil {
		return err
	}
	warned := o.strict && result.Warnings > 0
	if result.Errors > 0 || warned {
		return statusFindings
	}
	return nil
}
