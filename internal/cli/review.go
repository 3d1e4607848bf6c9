package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

type reviewOptions struct {
	diffOptions
	test        testOptions
	matrix      bool
	checkImages bool
	platforms   []string
	merge       []string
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
	o.test.addFlags(flags, &o.Strict)
	var formats []string
	for _, format := range report.ReviewFormats() {
		formats = append(formats, format.Name)
	}
	choiceFlag(flags, &o.output, "output", "o", "the format", formats, nil)
	listFlag(flags, &o.FailOn, "fail-on", "", "also exit with 1 on these: "+strings.Join(gate.Names(), ", "))
	flags.BoolVar(&o.checkImages, "check-images", false, "ask the registries for the images that the change adds")
	listFlag(flags, &o.platforms, "platform", "", "OS/ARCH: the platforms of your nodes, for --check-images")
	flags.BoolVar(&o.matrix, "matrix", false, "only list the clusters of either side, as JSON")
	listFlag(flags, &o.merge, "merge", "", "render nothing, and merge these results of -o json")
	return command
}

func (a *app) review(ctx context.Context, o *reviewOptions, args []string) error {
	if len(o.merge) > 0 {
		return a.mergeReviews(ctx, o, slices.Concat(o.merge, args))
	}
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err = cmp.Or(err, o.check()); err != nil {
		return err
	}
	r, baseline, err := a.beginBoth(ctx, request{kind: kind, name: name, traced: !o.matrix, isReview: true}, &o.diffOptions)
	if err = cmp.Or(err, o.check()); err != nil { // again, since the config file has had its say
		return err
	}
	if o.matrix {
		names, err := r.Matrix(ctx, baseline.Baseline)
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
	if settings.Policies, err = a.readPolicies(o.test.policyDirs, r.repo, baseline.Side.Own()); err != nil {
		return err
	}
	settings.CheckImages = o.checkImages
	for _, platform := range o.platforms {
		if steps := strings.Split(platform, "/"); len(steps) < 2 || len(steps) > 3 || slices.Contains(steps, "") {
			return usagef("--platform takes OS/ARCH[/VARIANT], such as linux/arm64, not %q", platform)
		}
		settings.Platforms = append(settings.Platforms, model.Platform(platform))
	}
	a.console.notice("baseline", baseline.Description)
	result, err := r.Review(ctx, baseline.Baseline, o.Options, settings, a.fleetFor(o))
	if err != nil {
		return err
	}
	a.accept(&result, &o.gateOptions, baseline.trailers)
	return a.reportReview(ctx, o, gate.OfReview(result, o.Policy), r.topic())
}

// fleetFor is nil unless the result may be merged with others, since finding the other clusters can take builds.
func (a *app) fleetFor(o *reviewOptions) *engine.Fleet {
	isJSON := func(entry string) bool {
		return strings.HasPrefix(entry, "json=") || strings.HasPrefix(entry, "compact=")
	}
	if o.output != "json" && o.output != "compact" && !slices.ContainsFunc(o.test.reports, isJSON) {
		return nil
	}
	return &engine.Fleet{Path: path.Clean(a.options.standing.path), Clusters: a.options.standing.clusters}
}

// mergeReviews judges the results of several jobs as one, under its own gates and theirs.
func (a *app) mergeReviews(ctx context.Context, o *reviewOptions, files []string) error {
	if err := o.check(); err != nil {
		return err
	}
	var parts []gate.Review
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("--merge: %w", err)
		}
		decoded, err := gate.Decode(data)
		if err != nil {
			return fmt.Errorf("--merge %s: %w", name, err)
		}
		parts = append(parts, decoded...)
	}
	result, policy := gate.Merge(parts, func(cluster string) bool { return render.IsNamed(cluster, a.options.clusters) })
	for _, name := range a.options.clusters {
		isNamed := func(cluster string) bool { return render.IsNamed(cluster, []string{name}) }
		if !slices.ContainsFunc(slices.Concat(result.Clusters.Expected, result.Clusters.Covered), isNamed) {
			result.Clusters.Missing = append(result.Clusters.Missing, name)
			result.Class = review.Structure
		}
	}
	a.accept(&result, &o.gateOptions, nil)
	return a.reportReview(ctx, o, gate.OfReview(result, policy.And(o.Policy)), "")
}

func (a *app) reportReview(ctx context.Context, o *reviewOptions, result gate.Review, topic string) error {
	format := func(name string, color bool) ([]byte, error) {
		for _, f := range report.ReviewFormats() {
			if f.Name == name {
				return f.Print(result, report.Options{Color: color, Fold: !o.noFold, MaxBytes: o.maxBytes, AcceptsTrailers: o.acceptTrailers})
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
		var text []byte
		if text, err = report.ReviewMarkdown(result, o.commentOptions()); err == nil {
			err = a.post(ctx, topic, text, result.Verdict.Level != gate.Unchanged)
		}
	}
	if err != nil {
		return err
	}
	if fault := result.Diff.BaselineFault; fault != "" {
		a.console.notice("warning", fault)
	}
	return a.conclude(result.Verdict)
}
