package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

func (a *app) toolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tools",
		Short: "Show which flux, helm, git, etcd, kube-apiserver and kyverno are used",
		Example: a.examples(
			"Do they suit this repository's Flux?", "tools",
			"Get flux and helm from their makers", "tools install"),
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return a.showTools(command.Context()) },
	}
	a.options.addRenderFlags(command.Flags())
	command.AddCommand(a.installCommand())
	return command
}

func (a *app) showTools(ctx context.Context) error {
	equipment, err := a.equip(false)
	if err != nil {
		return err
	}
	kit := tools.NewKit(equipment)
	table := listing.Table{Columns: []string{"name", "version", "path"}, Narrow: 3}
	var missing []string
	for _, tool := range kit.Tools() {
		path, _ := tool.Path() // asking for the version gives the same error
		neededFor := map[*tools.Tool]string{kit.Etcd: "--rehearse", kit.APIServer: "--rehearse", kit.Kyverno: "--kyverno or --policy"}
		switch version, err := tool.SemVer(ctx); {
		case err == nil:
			table.Rows = append(table.Rows, listing.Row{tool.Name, version.String(), path})
			if oldest := oldestVersion(tool.Name); version.LessThan(oldest) {
				a.console.notice("warning", fmt.Sprintf("%s %s is older than %s, the oldest that is known to work", tool.Name, version, oldest))
			}
		case neededFor[tool] != "":
			table.Rows = append(table.Rows, listing.Row{tool.Name, "missing", "only " + neededFor[tool] + " needs it"})
		default:
			table.Rows = append(table.Rows, listing.Row{tool.Name, "missing", path})
			missing = append(missing, err.Error())
		}
	}
	printed, err := report.Table(table, "table")
	if err == nil {
		err = a.print(printed)
	}
	a.console.error(missing...)
	if err != nil {
		return err
	} else if len(missing) > 0 {
		return statusIncomplete
	}
	// Outside a Flux repository there is nothing to suit.
	var clusters []*model.Snapshot
	if r, err := a.begin(ctx, request{kind: "ks", offline: true}); err == nil {
		clusters, _, _ = r.Build(ctx)
	}
	for _, c := range clusters {
		a.console.notice("warning", mismatches(ctx, kit, c)...)
	}
	return context.Cause(ctx)
}

func oldestVersion(tool string) *semver.Version {
	return semver.MustParse(cmp.Or(map[string]string{"flux": "2.8.0", "helm": "3.16.0", "git": "2.31.0", "kyverno": "1.17.0"}[tool], "0.0.0"))
}

func mismatches(ctx context.Context, kit *tools.Kit, c *model.Snapshot) []string {
	var warnings []string
	if flux, err := kit.Flux.SemVer(ctx); err == nil && c.Flux.Given && flux.Minor() != c.Flux.Minor {
		warnings = append(warnings, fmt.Sprintf("%s runs Flux %s, but flux is %s, whose kustomize may differ", c.Dir, c.Flux, flux))
	}
	if helm, err := kit.Helm.SemVer(ctx); err == nil && c.Flux.Given && helm.Major() != c.Flux.HelmMajor() {
		warnings = append(warnings, fmt.Sprintf("%s runs Flux %s, which renders with Helm %d, but helm is %s", c.Dir, c.Flux, c.Flux.HelmMajor(), helm))
	}
	return warnings
}
