package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/install"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

type installOptions struct{ dir, mirror, fluxVersion, helmVersion, kyvernoVersion, kubeVersion string }

func (a *app) installCommand() *cobra.Command {
	o := &installOptions{}
	command := &cobra.Command{
		Use:   "install [flux|helm|kyverno|envtest]",
		Short: "Download programs from their makers' releases, and check their checksums",
		Example: a.examples(
			"flux and helm, in the versions that this plugin is tested with", "tools install",
			"Helm 3, for a cluster on Flux 2.7", "tools install helm --helm-version 3.19.0",
			"etcd and kube-apiserver, for --rehearse", "tools install envtest --kube-version 1.35"),
		Args:      takes(0, 1),
		ValidArgs: []string{"flux", "helm", "kyverno", "envtest"},
		RunE: func(command *cobra.Command, args []string) error {
			return a.install(command.Context(), o, strings.Join(args, ""))
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.dir, "dir", "", "where to put them (default: in the user's data directory)")
	flags.StringVar(&o.mirror, "mirror", "", "a URL that holds the makers' archives and checksum files under their own names")
	flags.StringVar(&o.fluxVersion, "flux-version", install.FluxVersion, "the version of flux")
	flags.StringVar(&o.helmVersion, "helm-version", install.HelmVersion, "the version of helm")
	flags.StringVar(&o.kyvernoVersion, "kyverno-version", install.KyvernoVersion, "the version of kyverno")
	flags.StringVar(&o.kubeVersion, "kube-version", defaultKubeVersion, "the minor version of kube-apiserver")
	return command
}

func (o *installOptions) releases(ctx context.Context, fetcher *fetch.Client, name string) ([]install.Release, error) {
	flux, helm := install.Flux(o.fluxVersion, o.mirror), install.Helm(o.helmVersion, o.mirror)
	switch name {
	case "":
		return []install.Release{flux, helm}, nil
	case "flux":
		return []install.Release{flux}, nil
	case "helm":
		return []install.Release{helm}, nil
	case "kyverno":
		return []install.Release{install.Kyverno(o.kyvernoVersion, o.mirror)}, nil
	case "envtest", "etcd", "kube-apiserver":
		version, err := parseKubeVersion(o.kubeVersion, "")
		if err != nil {
			return nil, err
		}
		release, err := install.Envtest(ctx, fetcher, semver.MustParse(version.Text), o.mirror)
		return []install.Release{release}, err
	}
	return nil, usagef("%q is not one of flux, helm, kyverno and envtest", name)
}

func (a *app) install(ctx context.Context, o *installOptions, name string) error {
	equipment, err := a.equip(false)
	if err != nil {
		return err
	}
	kit := tools.NewKit(equipment)
	fetcher := &fetch.Client{Kit: kit, Timeout: a.options.timeout}
	releases, err := o.releases(ctx, fetcher, name)
	if err == nil && o.dir == "" {
		o.dir, err = tools.InstallDir()
	}
	if err == nil {
		err = install.Into(ctx, fetcher, o.dir, releases)
	}
	if err != nil {
		return err
	}
	var out []byte
	for _, release := range releases {
		for _, tool := range kit.Tools() {
			if !slices.Contains(release.Programs, tool.Name) {
				continue
			}
			installed, _ := filepath.Abs(filepath.Join(o.dir, tool.Name)) // only for the message
			out = fmt.Appendf(out, "installed %s %s at %s\n", release.Name, release.Version, installed)
			if used, err := tool.Path(); err == nil && used != installed {
				a.console.notice("note", used+" comes first; "+howToChoose(tool, release)+" to use the new one")
			}
		}
	}
	return a.print(out)
}

func howToChoose(tool *tools.Tool, release install.Release) string {
	if tool.Name == "kyverno" {
		return "put its directory first on PATH"
	}
	if tool.Name == release.Name {
		return "pass --" + tool.Name + "-bin"
	}
	return "set KUBEBUILDER_ASSETS"
}
