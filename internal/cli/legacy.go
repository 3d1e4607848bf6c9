package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// This file has the flags that are kept only so that scripts for flux-local and flate go on working.

type legacyOptions struct {
	enableHelm, enableOCI    bool
	wipeSecrets              bool
	enableImages, onlyImages bool
	noProgress               bool
	buildFlags               string
}

// aliasOf is the annotation by which a flag names the one that it spells differently.
const aliasOf = "alias-of"

func alias(flags *pflag.FlagSet, name, target string) {
	flag := flags.VarPF(flags.Lookup(target).Value, name, "", "")
	flag.Hidden, flag.Annotations = true, map[string][]string{aliasOf: {target}}
}

func addHidden(flags *pflag.FlagSet, define func(hidden *pflag.FlagSet)) {
	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(hidden)
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}

func (o *options) addLegacyFlags(flags *pflag.FlagSet) {
	alias(flags, "label-selector", "selector")
	addHidden(flags, func(hidden *pflag.FlagSet) {
		switchFlag(hidden, &o.legacy.enableHelm, "enable-helm", true, "", "")
		switchFlag(hidden, &o.legacy.enableOCI, "enable-oci", true, "", "")
		switchFlag(hidden, &o.legacy.wipeSecrets, "wipe-secrets", false, "", "")
		switchFlag(hidden, &o.render.SkipMissingPaths, "skip-invalid-kustomization-paths", false, "", "")
		switchFlag(hidden, &o.render.SkipMissingCharts, "skip-invalid-helm-release-paths", false, "", "")
		hidden.StringVar(&o.legacy.buildFlags, "kustomize-build-flags", "", "")
		hidden.BoolVar(&o.helm.SkipSchemaValidation, "skip-schema-validation", false, "")
		hidden.BoolVar(&o.legacy.noProgress, "no-progress", false, "")
		// These ask for what always happens.
		hidden.CountP("verbose", "v", "")
		hidden.Int("verbosity", 0, "")
		hidden.Bool("allow-missing-secrets", false, "")
	})
}

func addLegacyDiffFlags(flags *pflag.FlagSet) {
	alias(flags, "branch-orig", "base")
	alias(flags, "strip-attr", "strip-attrs")
}

func legacyDiffFormats() map[string]string {
	return map[string]string{"human": "diff", "github": "diff", "gitlab": "diff", "gitea": "diff"}
}

func (o *options) addLegacyGetFlags(flags *pflag.FlagSet) {
	addHidden(flags, func(hidden *pflag.FlagSet) {
		switchFlag(hidden, &o.legacy.enableImages, "enable-images", false, "", "")
		switchFlag(hidden, &o.legacy.onlyImages, "only-images", false, "", "")
	})
}

// addLegacyFilterFlags lets a command that prints no objects take the flags that would hide some.
func addLegacyFilterFlags(flags *pflag.FlagSet) {
	addHidden(flags, func(hidden *pflag.FlagSet) {
		switchFlag(hidden, new(bool), "skip-secrets", true, "", "")
		switchFlag(hidden, new(bool), "skip-crds", true, "", "")
		listFlag(hidden, new([]string), "skip-kinds", "", "")
	})
}

// checkLegacy refuses, or owns up to, what it cannot honour.
func (a *app) checkLegacy() error {
	o := a.options.legacy
	flags := a.command.Flags()
	words := strings.NewReplacer("=", " ", "_", "-").Replace(strings.Join(strings.Fields(o.buildFlags), " "))
	if !slices.Contains([]string{"", "--load-restrictor LoadRestrictionsNone", "--load-restrictor none"}, words) {
		return usagef("--kustomize-build-flags %q cannot be honoured: Flux takes no such flags, and its load restrictor is always off", o.buildFlags)
	}
	if !o.enableHelm {
		a.console.notice("note", "--no-enable-helm leaves out what every HelmRelease renders")
	}
	if !o.enableOCI {
		a.console.notice("note", "--no-enable-oci has no effect: OCI sources are always rendered; --offline skips what is not cached")
	}
	if flags.Changed("no-wipe-secrets") && a.command.Name() == "diff" {
		a.console.notice("note", "--no-wipe-secrets has no effect: a diff never prints a Secret's value")
	}
	if skip := flags.Lookup("skip-kinds"); skip != nil && skip.Hidden && skip.Value.String() != "" {
		a.console.notice("note", "--skip-kinds has no effect on "+a.command.Name())
	}
	return nil
}

// withPathInPlaceOfName reads "build all PATH" as flux-local does. A unit's name wins over a directory's.
func (a *app) withPathInPlaceOfName(r request) request {
	if a.options.pathIsFlag || r.kind != "all" {
		return r
	}
	info, err := os.Stat(r.name)
	isDir := err == nil && info.IsDir() && !a.declaresUnit(r.name)
	if isDir || strings.HasPrefix(r.name, ".") || strings.HasPrefix(r.name, "/") {
		r.path, r.name = r.name, ""
	}
	return r
}

func (a *app) declaresUnit(name string) bool {
	if strings.Contains(name, "/") {
		return false
	}
	repo, err := a.openRepository(a.command.Context(), "")
	if err != nil {
		return false
	}
	side, err := a.workingSide(repo)
	return err == nil && slices.Contains(unitNames(side, "all"), name)
}
