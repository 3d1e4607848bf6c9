package cli

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// kubectlCompleter is the program that kubectl looks for on PATH to complete our arguments.
const kubectlCompleter = "kubectl_complete-flux_local"

//go:embed kubectl_complete-flux_local
var completerScript string

func (a *app) addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.AddCommand(&cobra.Command{
				Use: "kubectl", Short: "Print the helper through which kubectl completes this plugin", Args: takes(0, 0),
				Example: a.examples("Put it on PATH", "completion kubectl > ~/.local/bin/"+kubectlCompleter+" && chmod +x ~/.local/bin/"+kubectlCompleter),
				RunE:    func(*cobra.Command, []string) error { return a.print([]byte(completerScript)) },
			})
		}
		a.completeFlags(command, command.Flags())
	}
	a.completeFlags(root, root.PersistentFlags())
}

func (a *app) completeFlags(command *cobra.Command, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if complete := a.completionOf(command, flag); complete != nil {
			_ = command.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has none yet
		}
	})
}

func (a *app) completionOf(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	offer := func(words []string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	choices, isChoice := flag.Value.(*choice)
	switch {
	case isChoice:
		return offer(choices.allowed)
	case flag.Name == "cluster":
		return a.completeClusters
	case flag.Name == "silence":
		return offer(all.Names())
	case flag.Name == "fail-on" && command.Name() == "diff":
		return offer(gate.DiffNames())
	case flag.Name == "fail-on":
		return offer(gate.Names())
	}
	return nil
}

// sideForCompletion returns nil where there is nothing to offer. Completion only reads files, and never builds.
func (a *app) sideForCompletion(command *cobra.Command) *source.Side {
	repo, err := a.openRepository(command.Context(), "")
	if err != nil {
		return nil
	}
	side, _ := a.workingSide(repo)
	return side
}

func (a *app) completeClusters(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if side := a.sideForCompletion(command); side != nil {
		roots, _ := new(discover.Index).Roots(side.Tree, side.Path)
		for _, root := range roots {
			names = append(names, manifest.Printable(root.Dir))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeUnits offers a kind first, if there are any, and then the names of that kind.
func (a *app) completeUnits(kinds ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		kind := "all"
		switch {
		case len(args) == 0 && len(kinds) > 0:
			return kinds, cobra.ShellCompDirectiveNoFileComp
		case len(args) > min(1, len(kinds)):
			return nil, cobra.ShellCompDirectiveNoFileComp
		case len(args) == 1:
			if kind = cmp.Or(map[string]string{"values": "hr", "variables": "ks"}[args[0]], kindOf(args[0])); kind == "clusters" {
				return a.completeClusters(command, nil, "")
			}
		}
		return unitNames(a.sideForCompletion(command), kind), cobra.ShellCompDirectiveNoFileComp
	}
}

func isOfKind(id manifest.ID, kind string) bool {
	switch kind {
	case "sources":
		return id.Group == manifest.SourceGroup
	case "ks", "hr":
		return id.IsUnit() && kindOf(id.Kind) == kind
	}
	return id.IsUnit()
}

func unitNames(side *source.Side, kind string) []string {
	if side == nil {
		return nil
	}
	var names []string
	for _, file := range slices.DeleteFunc(side.Tree.Names(), func(name string) bool { return !paths.IsYAMLFile(name) }) {
		if data, _ := side.Tree.ReadFile(file); bytes.Contains(data, []byte("toolkit.fluxcd.io/v")) {
			objects, _ := manifest.Decode(data)
			for _, object := range objects {
				id := object.ID()
				if isOfKind(id, kind) && manifest.IsName(id.Name) {
					names = append(names, id.Name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
