package cli

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

type buildOptions struct {
	output                string
	skipKinds, showOnly   []string
	skipSecrets, skipCRDs bool
}

func (a *app) buildCommand() *cobra.Command {
	o := &buildOptions{}
	command := &cobra.Command{
		Use:   "build [all|ks|hr] [NAME]",
		Short: "Print the objects that Flux would apply",
		Example: a.examples(
			"Everything in one cluster", "build --path clusters/prod",
			"One release, with its CRDs", "build hr cert-manager --no-skip-crds",
			"Kustomizations only, which fetches no chart", "build ks"),
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeUnits("all", "ks", "hr"),
		RunE:              func(command *cobra.Command, args []string) error { return a.build(command.Context(), o, args) },
	}
	flags := command.Flags()
	a.options.addRenderFlags(flags)
	choiceFlag(flags, &o.output, "output", "o", "the format", []string{"yaml", "json"}, nil)
	listFlag(flags, &o.skipKinds, "skip-kinds", "", "kinds to leave out")
	listFlag(flags, &o.showOnly, "show-only", "s", "of a chart, print only the objects from these templates")
	switchFlag(flags, &o.skipSecrets, "skip-secrets", true, "leave Secrets out", "print Secrets, with their values")
	switchFlag(flags, &o.skipCRDs, "skip-crds", true, "leave CRDs out", "print CRDs")
	return command
}

func (a *app) build(ctx context.Context, o *buildOptions, args []string) error {
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err != nil {
		return err
	}
	a.options.render.RevealAssumed = !o.skipSecrets && !a.options.legacy.wipeSecrets
	r, err := a.render(ctx, kind, a.options.pathInPlaceOfName(kind, name), asSelected)
	if err == nil {
		err = r.check(o.showOnly)
	}
	if err != nil {
		return err
	}
	filter := report.Filter{
		Selection: r.selection, SkipKinds: o.skipKinds, ShowOnly: templateFilter(o.showOnly),
		RevealSecrets: a.options.render.RevealAssumed, WipeSecrets: a.options.legacy.wipeSecrets,
	}
	if o.skipSecrets {
		filter.SkipKinds = append(filter.SkipKinds, manifest.Secret)
	}
	if o.skipCRDs {
		filter.SkipKinds = append(filter.SkipKinds, manifest.CRD)
	}
	printed, leftOut, err := report.Objects(r.clusters, filter, o.output == "json")
	if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	for _, kind := range manifest.SortedKeys(leftOut) {
		flag := map[string]string{manifest.Secret: "; --no-skip-secrets prints them", manifest.CRD: "; --no-skip-crds prints them"}[kind]
		a.console.notice("note", "left out "+manifest.Count(leftOut[kind], kind)+flag)
	}
	return a.reportUnits(r)
}

// check refuses a name, or a template, that matches nothing.
func (r rendering) check(showOnly []string) error {
	if err := render.CheckFound(r.selection, r.clusters); err != nil {
		return err
	}
	for _, template := range showOnly {
		if !slices.ContainsFunc(r.clusters, func(c *render.Cluster) bool {
			return slices.ContainsFunc(c.Units(), func(u *render.Unit) bool {
				return u.Unrendered() || slices.ContainsFunc(u.Templates, templateFilter([]string{template}))
			})
		}) {
			return fmt.Errorf("--show-only %s: no chart gives an object from such a template", template)
		}
	}
	return nil
}

// templateFilter matches as Helm's --show-only does. With no patterns it is nil.
func templateFilter(patterns []string) func(template string) bool {
	if len(patterns) == 0 {
		return nil
	}
	return func(template string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(strings.TrimPrefix(pattern, "./"), template) // a bad pattern matches nothing
			return matched
		})
	}
}
