package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

func (a *app) treeCommand() *cobra.Command {
	var output string
	var objects bool
	command := &cobra.Command{
		Use:   "tree [NAME]",
		Short: "Show what applies what",
		Example: a.examples(
			"Clusters, Kustomizations and releases", "tree",
			"Down to the objects, below one Kustomization", "tree apps --objects",
			"As a diagram, with dependsOn", "tree -o mermaid"),
		Args:              takes(0, 2),
		ValidArgsFunction: a.completeUnits(),
		RunE: func(command *cobra.Command, args []string) error {
			kind, name, err := splitArgs(args, "all", "ks", "hr")
			if err != nil {
				return err
			}
			r, err := a.begin(command.Context(), request{kind: kind, name: name})
			if err != nil {
				return err
			}
			listed, err := r.Tree(command.Context(), objects)
			draw := map[string]func([]*listing.Node) []byte{"text": report.Tree, "mermaid": report.Mermaid}[output]
			return a.printListed(draw(listed.Result), err, listed.Remarks)
		},
	}
	a.options.addRenderFlags(command.Flags())
	choiceFlag(command.Flags(), &output, "output", "o", "the format", []string{"text", "mermaid"}, nil)
	command.Flags().BoolVar(&objects, "objects", false, "go down to the objects, which renders the charts")
	return command
}
