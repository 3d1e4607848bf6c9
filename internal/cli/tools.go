package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/install"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

func (a *app) toolsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tools",
		Short: "Show which flux, helm and git are used",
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
	table := report.Table{Columns: []string{"name", "version", "path"}, Narrow: 3}
	var missing []string
	for _, tool := range []*tools.Tool{kit.Flux, kit.Helm, kit.Git} {
		path, _ := tool.Path() // asking for the version gives the same error
		if version, err := tool.SemVer(ctx); err == nil {
			table.Rows = append(table.Rows, report.Row{tool.Name, version.String(), path})
		} else {
			table.Rows = append(table.Rows, report.Row{tool.Name, "missing", path})
			missing = append(missing, err.Error())
		}
	}
	printed, err := table.Print("table")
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
		clusters, _ = r.Get(ctx, false)
	}
	for _, c := range clusters {
		a.console.notice("warning", mismatches(ctx, kit, c)...)
	}
	return context.Cause(ctx)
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

func (a *app) installCommand() *cobra.Command {
	var dir, mirror, fluxVersion, helmVersion string
	command := &cobra.Command{
		Use:   "install [flux|helm]",
		Short: "Download flux and helm from their makers' releases, and check their checksums",
		Example: a.examples(
			"Both, in the versions that this plugin is tested with", "tools install",
			"Helm 3, for a cluster on Flux 2.7", "tools install helm --helm-version 3.19.0"),
		Args:      takes(0, 1),
		ValidArgs: []string{"flux", "helm"},
		RunE: func(command *cobra.Command, args []string) error {
			releases := slices.DeleteFunc([]install.Release{install.Flux(fluxVersion, mirror), install.Helm(helmVersion, mirror)},
				func(release install.Release) bool { return len(args) > 0 && args[0] != release.Name })
			if len(releases) == 0 {
				return usagef("%q is neither flux nor helm", args[0])
			}
			return a.install(command.Context(), dir, releases)
		},
	}
	flags := command.Flags()
	flags.StringVar(&dir, "dir", "", "where to put them (default: in the user's data directory)")
	flags.StringVar(&mirror, "mirror", "", "a URL that holds the makers' archives and checksum files under their own names")
	flags.StringVar(&fluxVersion, "flux-version", install.FluxVersion, "the version of flux")
	flags.StringVar(&helmVersion, "helm-version", install.HelmVersion, "the version of helm")
	return command
}

func (a *app) install(ctx context.Context, dir string, releases []install.Release) error {
	equipment, err := a.equip(false)
	kit := tools.NewKit(equipment)
	if err == nil && dir == "" {
		dir, err = tools.InstallDir()
	}
	if err == nil {
		err = install.Into(ctx, &fetch.Client{Kit: kit, Timeout: a.options.timeout}, dir, releases)
	}
	if err != nil {
		return err
	}
	var out []byte
	for _, release := range releases {
		installed, _ := filepath.Abs(filepath.Join(dir, release.Name)) // only for the message
		out = fmt.Appendf(out, "installed %s %s at %s\n", release.Name, release.Version, installed)
		if used, err := map[string]*tools.Tool{"flux": kit.Flux, "helm": kit.Helm}[release.Name].Path(); err == nil && used != installed {
			a.console.notice("note", fmt.Sprintf("%s comes first; pass --%s-bin to use the new one", used, release.Name))
		}
	}
	return a.print(out)
}
