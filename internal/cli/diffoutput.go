package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

func (a *app) formatDiff(ctx context.Context, r run, o *diffOptions, kind string, result diff.Result) ([]byte, error) {
	format := report.DiffFormats()[slices.IndexFunc(report.DiffFormats(), func(f report.DiffFormat) bool { return f.Name == o.output })]
	if format.Whole && o.maxBytes > 0 {
		a.console.notice("note", "--max-bytes has no effect on -o "+o.output+", which is never cut")
	}
	switch {
	case kind == "images" && o.output == "json":
		return report.JSON(report.GainedImages(result))
	case kind == "images" && o.output == "yaml":
		return report.YAML(report.GainedImages(result))
	case kind == "images" && o.output == "html":
		return nil, usagef("diff images has no html format")
	case kind == "images":
		return report.ImageChanges(result, o.output == "markdown"), nil
	}
	options := report.Options{Color: a.useColor(), Fold: !o.noFold, MaxBytes: o.maxBytes}
	if differ := os.Getenv("DIFF"); differ != "" && o.output == "diff" && result.HasChanges() {
		var err error
		if options.Outside, err = a.runDiffer(ctx, r.Tools.Runner, differ, result); err != nil {
			return nil, fmt.Errorf("$DIFF: %w", err)
		}
	}
	return format.Print(result, options)
}

// runDiffer hands both sides, masked, to the user's own differ.
func (a *app) runDiffer(ctx context.Context, processes *runner.Runner, differ string, result diff.Result) ([]byte, error) {
	dir, err := a.workspace.NewDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	before, after := report.Streams(result)
	if err := errors.Join(dir.WriteFile("before.yaml", before, 0o600), dir.WriteFile("after.yaml", after, 0o600)); err != nil {
		return nil, err
	}
	output, err := processes.Run(ctx, runner.Command{
		Path: "/bin/sh", Args: []string{"-c", differ + ` "$@"`, "sh", filepath.Join(dir.Path(), "before.yaml"), filepath.Join(dir.Path(), "after.yaml")},
	})
	if exit, ok := errors.AsType[*runner.ExitError](err); ok && exit.Code == 1 { // a differ's way to say that they differ
		err = nil
	}
	return append([]byte{}, strings.ReplaceAll(string(output.Stdout), dir.Path()+"/", "")...), err
}

// reportDiff tells stderr what the report does not. What was not compared is said there too, unless the report is on the same screen.
func (a *app) reportDiff(outcome engine.Diff, onStdout, onScreen bool) {
	if !onStdout {
		a.console.notice("note", outcome.Notices...)
	}
	if outcome.BaselineFault != "" && !onScreen {
		a.console.notice("warning", outcome.BaselineFault)
	}
	for _, cluster := range outcome.Clusters {
		named := func(lines []string) []string {
			for i := range lines {
				if len(outcome.Clusters) > 1 {
					lines[i] = cluster.Name + ": " + lines[i]
				}
			}
			return lines
		}
		if !onStdout {
			a.console.notice("warning", named(slices.Clone(cluster.Caveats))...)
			a.console.notice("note", named(slices.Clone(cluster.Notices))...)
		}
		if !onScreen {
			a.console.notice("warning", named(report.NotCompared(cluster, pairing.Skipped, pairing.BaselineFailed))...)
		}
		a.console.error(named(report.NotCompared(cluster, pairing.Failed))...)
	}
	a.console.notice("not rendered, but unchanged", outcome.Unrendered...)
}
