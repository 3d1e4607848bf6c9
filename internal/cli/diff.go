package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

type diffOptions struct {
	diff.Options
	baselineOptions
	gateOptions
	output, against string
	noFold, post    bool
	maxBytes        int
}

func (a *app) diffCommand() *cobra.Command {
	o := &diffOptions{}
	command := &cobra.Command{
		Use:   "diff [all|ks|hr|images] [NAME]",
		Short: "Show what changes between the baseline and the working tree",
		Example: a.examples(
			"Compare with the merge base of the default branch", "diff",
			"One release, against a revision", "diff hr podinfo --base HEAD~1",
			"For a pull request: a comment, and a gate on deletions", "diff -o markdown --fail-on delete"),
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeUnits("all", "ks", "hr", "images"),
		RunE:              func(command *cobra.Command, args []string) error { return a.diff(command.Context(), o, args) },
	}
	flags := command.Flags()
	a.options.addRenderFlags(flags)
	var formats []string
	for _, format := range report.DiffFormats() {
		formats = append(formats, format.Name)
	}
	choiceFlag(flags, &o.output, "output", "o", "the format", formats, legacyDiffFormats())
	listFlag(flags, &o.FailOn, "fail-on", "", "exit with 1 if an object will be deleted or may be (delete), or cannot be applied (rejected)")
	flags.StringVar(&o.against, "against", "", "compare --cluster with this other cluster, and not with a baseline")
	a.addDiffFlags(flags, o)
	return command
}

func (a *app) addDiffFlags(flags *pflag.FlagSet, o *diffOptions) {
	flags.StringVar(&o.base, "base", "", "the baseline revision (default: the merge base with the default branch)")
	flags.StringVarP(&o.pathOrig, "path-orig", "P", "", "the baseline as a second checkout, at the place that matches --path")
	flags.IntVarP(&o.Context, "unified", "u", 3, "lines of context")
	o.StripAttrs = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}
	listFlag(flags, &o.StripAttrs, "strip-attrs", "", "labels and annotations whose changes are hidden")
	listFlag(flags, &o.Filter.SkipKinds, "skip-kinds", "", "kinds whose changes are hidden")
	listFlag(flags, &o.Filter.ShowOnly, "show-only", "s", "of a chart, show only the objects from these templates")
	switchFlag(flags, &o.BriefSecrets, "skip-secrets", true, "give a changed Secret one line", "show a changed Secret in full, with its values masked")
	switchFlag(flags, &o.BriefCRDs, "skip-crds", true, "give a changed CRD one line", "show a changed CRD in full")
	flags.BoolVar(&o.noFold, "no-fold", false, "show a repeated change on every object")
	flags.IntVar(&o.LimitBytes, "limit-bytes", 0, "cap one object's diff")
	flags.IntVar(&o.maxBytes, "max-bytes", 0, "cap the whole report, but never its summary (default for markdown: 60000)")
	o.addGateFlags(flags)
	flags.BoolVar(&o.post, "post", false, "keep one comment on the pull request up to date")
	flags.BoolVar(&a.options.rehearse, "rehearse", false, "apply the baseline and then the change to a private API server")
	flags.StringVar(&o.head, "head", "", "a revision that takes the place of the working tree")
	listFlag(flags, &o.IgnoreFields, "ignore-field", "", "KIND:PATH: a field whose changes are hidden")
	addLegacyDiffFlags(flags)
}

func (o *diffOptions) check() error {
	switch {
	case o.base != "" && o.pathOrig != "":
		return usagef("--base and --path-orig each name the baseline; give one")
	case o.Context < 0 || o.LimitBytes < 0 || o.maxBytes < 0:
		return usagef("--unified, --limit-bytes and --max-bytes cannot be negative")
	case slices.ContainsFunc(o.IgnoreFields, func(entry string) bool { return !strings.Contains(entry, ":") }):
		return usagef("--ignore-field takes KIND:PATH, such as Deployment:spec.replicas")
	}
	return o.gateOptions.check()
}

func (a *app) diff(ctx context.Context, o *diffOptions, args []string) error {
	kind, name, err := splitArgs(args, "all", "ks", "hr", "images")
	if err = cmp.Or(err, o.check()); err != nil {
		return err
	}
	// The config file serves review too, so only a gate that was asked for here is an error.
	if at := slices.IndexFunc(o.FailOn, func(name string) bool { return !slices.Contains(gate.DiffNames(), name) }); at >= 0 {
		return usagef("--fail-on %s needs the command review", o.FailOn[at])
	}
	// A diff renders too little to judge the config file's entries.
	o.NamesUnmatched = len(o.IgnoreFields) > 0
	r, outcome, err := a.compare(ctx, o, request{kind: kind, name: name})
	if err != nil {
		return err
	}
	printed, err := a.formatDiff(ctx, r, o, kind, outcome.Result)
	if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	if o.post {
		if err := a.post(ctx, "diff "+r.topic(), report.DiffComment(outcome.Result, o.commentOptions()), report.HasSummary(outcome.Result)); err != nil {
			return err
		}
	}
	onStdout := kind != "images" && a.options.outputFile == "" && len(printed) > 0
	a.reportDiff(outcome, onStdout, onStdout && o.output == "diff" && isTerminal(a.console.stdout))
	verdict := gate.OfDiff(outcome.Result, o.Policy)
	err = a.conclude(verdict)
	a.console.notice("if that is meant", report.Acceptances(verdict, o.acceptTrailers)...)
	return err
}

func (a *app) compare(ctx context.Context, o *diffOptions, wanted request) (r run, outcome engine.Diff, err error) {
	var baseline baseline
	switch {
	case o.against == "":
		r, baseline, err = a.beginBoth(ctx, wanted, o)
	case o.baselineOptions != baselineOptions{}:
		err = usagef("--against compares two clusters of the working tree, so it takes no baseline")
	default:
		r, err = a.begin(ctx, wanted)
	}
	if err = cmp.Or(err, o.check()); err != nil { // again, since the config file has had its say
		return r, outcome, err
	}
	if o.against != "" {
		outcome, err = r.Against(ctx, o.against, o.Options)
		return r, outcome, err
	}
	a.console.notice("baseline", baseline.Description)
	if outcome, err = r.Diff(ctx, baseline.Baseline, o.Options); err == nil {
		a.accept(&review.Result{Diff: outcome.Result}, &o.gateOptions, baseline.trailers)
	}
	return r, outcome, err
}
