package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
)

// defaultKubeVersion matches the embedded schemas.
const defaultKubeVersion = "1.36.0"

// options are the flags that more than one command has.
type options struct {
	rehearse         bool
	logLevel, color  string
	concurrency      int
	timeout          time.Duration
	fluxBin, helmBin string
	cacheDir         string
	noCache, full    bool
	outputFile       string

	path, namespace, selector   string
	pathIsFlag                  bool
	clusters                    []string
	fleet                       string
	tenantSources               []string
	sources, mappedSources      []string
	offline, refresh, untrusted bool
	variables, assumeFiles      []string
	kubeVersion, fluxVersion    string
	render                      render.Options
	helm                        helm.Settings
	registryConfig              string

	standing standingOptions
	legacy   legacyOptions
}

// standingOptions are the settings of the config file that count even beside a flag.
type standingOptions struct {
	acceptances []gate.Acceptance
	// path and clusters are what the jobs of a matrix share out.
	path     string
	clusters []string
}

func (o *options) addGeneralFlags(flags *pflag.FlagSet) {
	choiceFlag(flags, &o.logLevel, "log-level", "", "what goes to stderr; debug adds each command line and why each unit was built",
		[]string{"info", "debug", "warning", "error"}, map[string]string{"warn": "warning", "critical": "error"})
	choiceFlag(flags, &o.color, "color", "", "when to use colour", []string{"auto", "always", "never"}, nil)
	flags.IntVarP(&o.concurrency, "concurrency", "j", 0, "subprocesses at once (default: one for each CPU)")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "limit on each subprocess and each download")
	flags.StringVar(&o.fluxBin, "flux-bin", "", "the flux program to run")
	flags.StringVar(&o.helmBin, "helm-bin", "", "the helm program to run")
	flags.StringVar(&o.cacheDir, "cache-dir", "", "where renders and downloads are kept (default: in the user's cache directory)")
}

// addRenderFlags adds the flags of every command that renders.
func (o *options) addRenderFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "path", "p", "", "a cluster's directory, a directory above several, or a subtree (default: the whole repository)")
	listFlag(flags, &o.clusters, "cluster", "", "only the clusters that have these names or globs in their directories")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "only the units in this namespace")
	flags.BoolP("all-namespaces", "A", false, "units in every namespace, which is the default")
	flags.StringVarP(&o.selector, "selector", "l", "", "only the units whose labels match")
	flags.StringVar(&o.outputFile, "output-file", "", "write the result to this file, whole or not at all")

	flags.StringVar(&o.fleet, "fleet", "", "DIR|URL[@REF]: the repository with the clusters, of which this one is a tenant")
	listFlag(flags, &o.tenantSources, "as", "", "[NAMESPACE/]NAME: the fleet's source that is this repository (default: by URL and branch)")
	listFlag(flags, &o.sources, "sources", "", "NAME[=DIR]: use only these sources for Kustomizations, each from this checkout or from DIR")
	listFlag(flags, &o.mappedSources, "map-source", "", "NAME=DIR: take one source from a directory")
	flags.BoolVar(&o.offline, "offline", false, "use no network; what is not cached is skipped and named")
	flags.BoolVar(&o.untrusted, "untrusted", false, "give the URLs that the baseline does not use no login and no private address (default: if CI says that the change is from a fork)")
	flags.BoolVar(&o.refresh, "refresh", false, "resolve every tag, range and branch again")
	flags.BoolVar(&o.noCache, "no-cache", false, "neither read nor write the cache")
	flags.BoolVar(&o.full, "full", false, "take no shortcut: build every unit, alone and afresh")
	flags.StringVar(&o.registryConfig, "registry-config", "", "a file of registry logins, as in Helm")

	flags.Var(&list{items: &o.variables, split: splitAssignments}, "var", "NAME=VALUE: a value for a variable that is otherwise unknown")
	listFlag(flags, &o.assumeFiles, "assume", "", "files of objects that exist in the cluster but not in Git")
	flags.StringVar(&o.kubeVersion, "kube-version", "", "the cluster's Kubernetes version (default: what Git states, or "+defaultKubeVersion+")")
	flags.StringVar(&o.fluxVersion, "flux-version", "", "the cluster's Flux version (default: the repository's, else the flux program's)")
	listFlag(flags, &o.render.Kubernetes.APIVersions, "api-versions", "a", "more APIs for a chart's capabilities")
	flags.BoolVar(&o.helm.IsUpgrade, "is-upgrade", false, "render charts as an upgrade")
	flags.BoolVar(&o.helm.NoHooks, "no-hooks", false, "leave out charts' hooks")
	flags.BoolVar(&o.helm.EnableDNS, "enable-dns", false, "let charts look up host names")
	flags.BoolVar(&o.render.AllowGenerators, "allow-generators", false, "run the shell commands in a Flux v1 .flux.yaml")
	o.addLegacyFlags(flags)
}

// kindOf returns the short name of a kind of thing, or "" if the word is none.
func kindOf(word string) string {
	switch strings.ToLower(word) {
	case "all":
		return "all"
	case "ks", "kustomization", "kustomizations":
		return "ks"
	case "hr", "helmrelease", "helmreleases":
		return "hr"
	case "image", "images":
		return "images"
	case "source", "sources":
		return "sources"
	case "cluster", "clusters":
		return "clusters"
	}
	return ""
}

// splitArgs reads "[KIND] [NAME]", where the kind is one of these and defaults to the first.
func splitArgs(args []string, kinds ...string) (kind, name string, err error) {
	kind = kinds[0]
	isKindAlone := len(args) == 1 && kindOf(args[0]) != ""
	if isKindAlone || len(args) > 1 {
		if kind = kindOf(args[0]); !slices.Contains(kinds, kind) {
			return "", "", usagef("%q is not one of %s", args[0], strings.Join(kinds, ", "))
		}
		args = args[1:]
	}
	return kind, strings.Join(args, ""), nil
}
