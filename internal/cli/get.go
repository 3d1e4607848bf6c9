package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

func (a *app) getCommand() *cobra.Command {
	var output string
	kinds := []string{"ks", "hr", "sources", "images", "clusters", "values", "variables"}
	command := &cobra.Command{
		Use:   "get " + strings.Join(kinds, "|") + " [NAME]",
		Short: "List Kustomizations, releases, sources, images, clusters, or a unit's values or variables",
		Example: a.examples(
			"The Kustomizations, with their sources and parents", "get ks -o wide",
			"The clusters, for a CI matrix", "get clusters -o json"),
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeUnits(kinds...),
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "values" || args[0] == "variables" {
				return a.getInputs(command.Context(), args[0], strings.Join(args[1:], ""), &output)
			}
			if !slices.Contains(kinds, kindOf(args[0])) {
				return usagef("%q is not one of %s", args[0], strings.Join(kinds, ", "))
			}
			return a.get(command.Context(), kindOf(args[0]), strings.Join(args[1:], ""), &output)
		},
	}
	a.options.addRenderFlags(command.Flags())
	choiceFlag(command.Flags(), &output, "output", "o", "the format", report.TableFormats(), nil)
	a.options.addLegacyGetFlags(command.Flags())
	addLegacyFilterFlags(command.Flags())
	return command
}

// get takes the format by reference, since the config file may still set it.
func (a *app) get(ctx context.Context, kind, name string, output *string) error {
	wanted := request{kind: kind, name: name}
	if kind == "clusters" {
		wanted = request{kind: kind, cluster: name}
	}
	r, err := a.begin(ctx, wanted)
	if err != nil {
		return err
	}
	onlyImages := kind == "images" || a.options.legacy.onlyImages
	images := onlyImages || a.options.legacy.enableImages
	clusters, err := r.Get(ctx, images)
	if err == nil && kind != "sources" && wanted.name != "" {
		err = r.Selection.CheckFound(clusters)
	}
	if err != nil {
		return err
	}
	list := map[string]func([]*model.Snapshot, model.Selection) report.Table{
		"ks": report.Kustomizations, "hr": report.Releases, "sources": report.Sources, "images": report.Images, "clusters": report.Clusters,
	}[kind]
	table := list(clusters, r.Selection)
	if kind == "sources" && name != "" && len(table.Rows) == 0 {
		return usagef("no source is named %q", name)
	}
	if images && !onlyImages {
		table = report.WithImages(table, clusters, r.Selection)
	}
	printed, err := table.Print(*output)
	if onlyImages {
		printed, err = report.ImageList(report.Images(clusters, r.Selection), *output)
	}
	if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	if kind == "sources" {
		return a.reportUnits(clusters, model.Selection{Kind: manifest.Kustomization})
	}
	return a.reportUnits(clusters, r.Selection)
}
