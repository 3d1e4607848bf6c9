package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

func (a *app) getCommand() *cobra.Command {
	var output string
	kinds := []string{"ks", "hr", "sources", "images", "clusters"}
	command := &cobra.Command{
		Use:   "get " + strings.Join(kinds, "|") + " [NAME]",
		Short: "List Kustomizations, releases, sources, images or clusters",
		Example: a.examples(
			"The Kustomizations, with their sources and parents", "get ks -o wide",
			"The clusters, for a CI matrix", "get clusters -o json"),
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeUnits(kinds...),
		RunE: func(command *cobra.Command, args []string) error {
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
	legacy := a.options.legacy
	if kind == "clusters" && name != "" {
		a.options.clusters, name = []string{name}, ""
	}
	widen := allKustomizations
	if kind == "images" || legacy.enableImages || legacy.onlyImages {
		widen = asSelected
	}
	r, err := a.render(ctx, kind, name, widen)
	if err == nil && kind != "sources" && name != "" {
		err = r.check(nil)
	}
	if err != nil {
		return err
	}
	list := map[string]func([]*render.Cluster, render.Selection) report.Table{
		"ks": report.Kustomizations, "hr": report.Releases, "sources": report.Sources, "images": report.Images, "clusters": report.Clusters,
	}[kind]
	table := list(r.clusters, r.selection)
	if kind == "sources" && name != "" && len(table.Rows) == 0 {
		return usagef("no source is named %q", name)
	}
	printed, err := table.Print(*output)
	if kind == "images" || legacy.enableImages || legacy.onlyImages {
		printed, err = printImages(r, table, *output, kind == "images" || legacy.onlyImages)
	}
	if err == nil {
		err = a.print(printed)
	}
	if err != nil {
		return err
	}
	if kind == "sources" {
		r.selection = render.Selection{Kind: manifest.Kustomization}
	}
	return a.reportUnits(r)
}

// printImages gives programs the bare list that existing workflows read, or adds each cluster's images to its row.
func printImages(r rendering, table report.Table, format string, alone bool) ([]byte, error) {
	images := report.Images(r.clusters, r.selection)
	switch {
	case alone && format == "json":
		return report.JSON(report.ImageNames(images))
	case alone && format == "yaml":
		return report.YAML(report.ImageNames(images))
	case alone:
		return images.Print(format)
	}
	table.Columns = slices.Insert(table.Columns, table.Narrow, "images")
	for i, row := range table.Rows {
		own := slices.DeleteFunc(slices.Clone(r.clusters), func(c *render.Cluster) bool { return c.Dir != row[0] })
		table.Rows[i] = slices.Insert(row, table.Narrow, any(report.ImageNames(report.Images(own, r.selection))))
	}
	table.Narrow++
	return table.Print(format)
}
