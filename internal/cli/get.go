package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
	if a.options.legacy.onlyImages {
		kind = "images"
	}
	listed, err := r.Get(ctx, kind, a.options.legacy.enableImages)
	if err != nil {
		return err
	}
	if kind == "sources" && name != "" && len(listed.Result.Rows) == 0 {
		return usagef("no source is named %q", name)
	}
	format := report.Table
	if kind == "images" {
		format = report.ImageList
	}
	printed, err := format(listed.Result, *output)
	return a.printListed(printed, err, listed.Remarks)
}

// getInputs serves get values and get variables.
func (a *app) getInputs(ctx context.Context, what, name string, output *string) error {
	r, err := a.begin(ctx, request{kind: map[string]string{"values": "hr", "variables": "ks"}[what], name: name})
	if err != nil {
		return err
	}
	if what == "values" {
		listed, err := r.Values(ctx)
		if err != nil {
			return err
		}
		printed, err := report.Values(listed.Result, *output == "json")
		return a.printListed(printed, err, listed.Remarks)
	}
	listed, err := r.Variables(ctx)
	if err != nil {
		return err
	}
	printed, err := report.Table(listed.Result, *output)
	return a.printListed(printed, err, listed.Remarks)
}
