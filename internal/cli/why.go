package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

func (a *app) whyCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "why KIND/[NAMESPACE/]NAME [FIELD]",
		Short: "Show which lines give a field its value",
		Example: a.examples(
			"Why is this 3 replicas?", "why Deployment/shop/web spec.replicas",
			"The whole object, with each line's last writer", "why Deployment/web"),
		Args:              takes(1, 2),
		ValidArgsFunction: a.completeObjects,
		RunE: func(command *cobra.Command, args []string) error {
			return a.why(command.Context(), args[0], strings.Join(args[1:], ""), &output)
		},
	}
	a.options.addRenderFlags(command.Flags())
	choiceFlag(command.Flags(), &output, "output", "o", "the format", []string{"text", "json"}, nil)
	return command
}

// why takes the format by reference, since the config file may still set it.
func (a *app) why(ctx context.Context, subject, field string, output *string) error {
	r, err := a.begin(ctx, request{kind: "all", readsDefaults: true})
	if err != nil {
		return err
	}
	wanted, ok := parseObject(subject, r.Selection.Namespace)
	if !ok {
		return usagef("%q is not of the form KIND/[NAMESPACE/]NAME", subject)
	}
	answers, err := r.Why(ctx, wanted, strings.TrimPrefix(field, "."))
	if err != nil {
		return err
	}
	printed := report.Why(answers, field == "")
	if *output == "json" {
		printed, err = report.JSON(answers)
	}
	return cmp.Or(err, a.print(printed))
}

// completeObjects offers objects and then their fields, from what is at hand offline.
func (a *app) completeObjects(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	a.command = command
	a.options.logLevel = "error"
	r, err := a.begin(command.Context(), request{kind: "all", offline: true})
	if err != nil || len(args) > 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var wanted manifest.ID
	if len(args) == 1 {
		wanted, _ = parseObject(args[0], r.Selection.Namespace)
	}
	names, _ := r.Complete(command.Context(), wanted) // with none, there is nothing to offer
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name != manifest.Printable(name) }), cobra.ShellCompDirectiveNoFileComp
}
