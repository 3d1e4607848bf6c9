package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

type buildOptions struct {
	output, outputDir     string
	filter                model.Filter
	skipSecrets, skipCRDs bool
	noStandIns            bool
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
	flags.StringVar(&o.outputDir, "output-dir", "", "write a YAML file for each object there, by cluster and unit")
	listFlag(flags, &o.filter.SkipKinds, "skip-kinds", "", "kinds to leave out")
	listFlag(flags, &o.filter.ShowOnly, "show-only", "s", "of a chart, print only the objects from these templates")
	switchFlag(flags, &o.skipSecrets, "skip-secrets", true, "leave Secrets out", "print Secrets, with their values")
	switchFlag(flags, &o.skipCRDs, "skip-crds", true, "leave CRDs out", "print CRDs")
	flags.BoolVar(&o.noStandIns, "no-stand-ins", false, "print nothing and fail, if a value would be made up or a unit left out")
	return command
}

func (a *app) build(ctx context.Context, o *buildOptions, args []string) error {
	kind, name, err := splitArgs(args, "all", "ks", "hr")
	if err != nil {
		return err
	}
	wipes := a.options.legacy.wipeSecrets
	reveals := !o.skipSecrets && !wipes // the config file cannot ask for that
	r, err := a.begin(ctx, a.withPathInPlaceOfName(request{kind: kind, name: name, revealsSecrets: reveals}))
	if err != nil {
		return err
	}
	clusters, remarks, err := r.Build(ctx)
	if err == nil {
		err = o.filter.CheckFound(clusters)
	}
	if err != nil {
		return err
	}
	options := report.ObjectOptions{Selection: r.Selection, Filter: o.filter, JSON: o.output == "json", RevealSecrets: reveals, WipeSecrets: wipes}
	if o.skipSecrets {
		options.Filter.SkipKinds = append(options.Filter.SkipKinds, manifest.Secret)
	}
	if o.skipCRDs {
		options.Filter.SkipKinds = append(options.Filter.SkipKinds, manifest.CRD)
	}
	if o.noStandIns && len(remarks.Guessed)+len(remarks.Skipped)+len(remarks.Failed) > 0 {
		a.console.error(remarks.Guessed...)
		a.console.error("nothing is printed under --no-stand-ins, since the objects are not all as Flux would apply them")
		return cmp.Or(a.remark(remarks), error(statusIncomplete))
	}
	printed, leftOut, err := report.Objects(clusters, options)
	if err == nil && o.outputDir != "" {
		err = writeDirectory(o.outputDir, report.ObjectFiles(clusters, options))
	} else if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	for _, kind := range manifest.SortedKeys(leftOut) {
		flag := map[string]string{manifest.Secret: "; --no-skip-secrets prints them", manifest.CRD: "; --no-skip-crds prints them"}[kind]
		a.console.notice("note", "left out "+phrase.Count(leftOut[kind], kind)+flag)
	}
	return a.remark(remarks)
}
