package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/forge"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/review"
)

type reviewOptions struct {
	diffOptions
	test         testOptions
	post, matrix bool
	merge        []string
}

func (a *app) reviewCommand() *cobra.Command {
	o := &reviewOptions{}
	command := &cobra.Command{
		Use:   "review [all|ks|hr] [NAME]",
		Short: "Say whether a change can be merged: what it destroys, breaks and restarts",
		Example: a.examples(
			"What does my branch do?", "review",
			"In CI: one comment, and a gate", "review --post --fail-on delete,privilege",
			"One comment for the jobs of a matrix", "review --post --merge prod.json,staging.json"),
		Args: func(command *cobra.Command, args []string) error {
			if len(o.merge) > 0 { // as a shell gives them for --merge *.json
				return nil
			}
			return takes(0, 2)(command, args)
		},
		ValidArgsFunction: a.completeUnits("all", "ks", "hr"),
		RunE:              func(command *cobra.Command, args []string) error { return a.review(command.Context(), o, args) },
	}
	flags := command.Flags()
	a.options.addRenderFlags(flags)
	a.addDiffFlags(flags, &o.diffOptions)
	o.test.addFlags(flags)
	var formats []string
	for _, format := range report.ReviewFormats() {
		formats = append(formats, format.Name)
	}
	choiceFlag(flags, &o.output, "output", "o", "the format", formats, nil)
	listFlag(flags, &o.failOn, "fail-on", "", "also exit with 1 on these: "+strings.Join(gates(), ", "))
	flags.BoolVar(&o.post, "post", false, "keep one comment on the pull request up to date")
	flags.BoolVar(&o.matrix, "matrix", false, "only list the clusters of either side, as JSON")
	listFlag(flags, &o.merge, "merge", "", "render nothing, and merge these results of -o json")
	return command
}

func (a *app) review(ctx context.Context, o *reviewOptions, args []string) error {
	if len(o.merge) > 0 {
		result, err := mergeResults(slices.Concat(o.merge, args))
		if err = cmp.Or(o.check(), err); err != nil {
			return err
		}
		return a.reportReview(ctx, o, result, "")
	}
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err = cmp.Or(err, o.check()); err != nil {
		return err
	}
	r, baseline, err := a.beginBoth(ctx, request{kind: kind, name: name, traced: !o.matrix}, &o.baselineOptions)
	if err = cmp.Or(err, o.check()); err != nil { // again, since the config file has had its say
		return err
	}
	if o.matrix {
		names, err := r.Matrix(ctx, baseline)
		if err != nil {
			return err
		}
		printed, err := json.Marshal(names)
		return cmp.Or(err, a.print(append(printed, '\n')))
	}
	settings, err := a.testSettings(&o.test)
	if err != nil {
		return err
	}
	a.console.notice("baseline", baseline.Description)
	result, err := r.Review(ctx, baseline, o.Options, settings)
	if err != nil {
		return err
	}
	// Jobs that review different parts keep a comment each.
	return a.reportReview(ctx, o, result, fmt.Sprintln(r.repo.path, r.Clusters, r.Selection.Kind, r.Selection.Namespace, name))
}

func mergeResults(files []string) (review.Result, error) {
	parts := make([]review.Result, len(files))
	for i, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return review.Result{}, fmt.Errorf("--merge: %w", err)
		}
		if manifest.FromJSON(manifest.UTF8(data), &parts[i]) != nil || parts[i].Version != 1 || parts[i].Diff.Version != diff.Version {
			return review.Result{}, fmt.Errorf("--merge: %s is not a result of review -o json", name)
		}
	}
	return review.Merge(parts), nil
}

func (a *app) reportReview(ctx context.Context, o *reviewOptions, result review.Result, topic string) error {
	format := func(name string, color bool) ([]byte, error) {
		for _, f := range report.ReviewFormats() {
			if f.Name == name {
				return f.Print(result, report.Options{Color: color, Fold: !o.noFold, MaxBytes: o.maxBytes, FailOn: o.failOn})
			}
		}
		return nil, errors.ErrUnsupported
	}
	printed, err := format(o.output, a.useColor())
	if err == nil {
		err = a.print(printed)
	}
	if err == nil {
		err = writeReports(o.test.reports, func(name string) ([]byte, error) { return format(name, false) })
	}
	if err == nil && o.post {
		err = a.post(ctx, o, result, topic)
	}
	if err != nil {
		return err
	}
	return a.gateReview(o, result)
}

func (a *app) post(ctx context.Context, o *reviewOptions, result review.Result, topic string) error {
	text, err := report.ReviewMarkdown(result, report.Options{Fold: !o.noFold, MaxBytes: min(cmp.Or(o.maxBytes, forge.MaxBytes), forge.MaxBytes), FailOn: o.failOn})
	if err != nil {
		return err
	}
	isUnknown := result.Diff.HasOutcome(pairing.Failed, pairing.Skipped, pairing.BaselineFailed)
	hasNews := result.Diff.Differs() || isUnknown || len(result.Test.Findings) > 0
	pull, err := forge.Find(os.Getenv)
	if err == nil {
		err = pull.Post(ctx, topic, string(text), hasNews)
	}
	if errors.Is(err, forge.ErrReadOnly) || errors.Is(err, forge.ErrNoRequest) {
		a.console.notice("warning", "no comment was posted: "+err.Error())
		return nil
	}
	return err
}

func (a *app) gateReview(o *reviewOptions, result review.Result) error {
	warned := o.test.strict && result.Test.Warnings > 0
	if result.Test.Errors > 0 {
		return statusFindings
	}
	if err := a.gate(&o.diffOptions, result.Diff); err != nil {
		return err
	}
	if at := slices.IndexFunc(o.failOn, result.Has); at >= 0 {
		a.console.notice("--fail-on "+o.failOn[at], "this change has that effect")
		return statusFindings
	}
	if warned {
		return statusFindings
	}
	return nil
}
