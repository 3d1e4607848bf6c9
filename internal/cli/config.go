package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// A flag beats a FLUX_LOCAL_* variable, which beats the config file.

const configFile = ".flux-local.yaml"

// configKeys are the flags that the file may set. None runs a command, chooses
// a binary, reaches outside the repository, or reveals a Secret.
func configKeys() []string {
	return strings.Fields(`accept accept-trailers all-namespaces api-versions assume check-images cluster color concurrency exit-code fail-on flux-version full ignore-field is-upgrade kube-version kyverno
		limit-bytes log-level max-bytes namespace no-cache no-fold no-hooks no-skip-crds objects offline output path platform policy reference refresh rehearse selector
		show-only silence skip-crds skip-kinds skip-secrets sources strict strip-attrs timeout unified var`)
}

// isSet reports whether a flag was given under any of its spellings.
func isSet(flags *pflag.FlagSet, name string) bool {
	base := func(flag *pflag.Flag) string {
		if _, negates := flag.Value.(negation); negates {
			return strings.TrimPrefix(flag.Name, "no-")
		}
		return append(slices.Clone(flag.Annotations[aliasOf]), flag.Name)[0]
	}
	if name == "" {
		return false
	}
	set := false
	flags.Visit(func(flag *pflag.Flag) { set = set || base(flag) == base(flags.Lookup(name)) })
	return set
}

func applyVariables(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "FLUX_LOCAL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || flag.Name == "version" || flag.Name == "help" {
			return
		}
		rival := map[string]string{"base": "path-orig", "path-orig": "base"}[flag.Name]
		if isSet(flags, flag.Name) || isSet(flags, rival) {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(errs...)
}

// applyConfig sets the flags that are still unset from the tree's config file.
func (a *app) applyConfig(tree *source.Tree, root string) error {
	data, err := tree.ReadFile(configFile)
	if errors.Is(err, fs.ErrNotExist) {
		if why := tree.WhyLeftOut(configFile); why != "" {
			a.console.notice("note", configFile+" is not read: "+why)
		}
		return nil
	} else if err != nil {
		return err
	}
	settings, err := manifest.DecodeMap(data)
	if err != nil {
		return manifest.InFile(configFile, err)
	}
	var faults []error
	positions := manifest.Locate(data)
	for _, key := range manifest.SortedKeys(settings) {
		value := manifest.MapLeaves(settings[key], func(field []string, leaf any) any {
			if _, isNumber := leaf.(json.Number); isNumber {
				return cmp.Or(positions.Written(append([]string{key}, field...)...), manifest.Scalar(leaf))
			}
			return leaf
		})
		if err := a.applySetting(key, value, tree, root); err != nil {
			line, _ := positions.Line(manifest.ID{}, key)
			faults = append(faults, &manifest.FileError{File: configFile, Line: line, Err: err})
		}
	}
	return errors.Join(faults...)
}

func (a *app) applySetting(key string, value any, tree *source.Tree, root string) error {
	switch {
	case !slices.Contains(configKeys(), key) && anyCommandHas(a.command.Root(), key, ""), key == "skip-secrets" && value != true:
		return fmt.Errorf("%s cannot be set in this file, which a pull request can edit; pass --%s instead", key, key)
	case !slices.Contains(configKeys(), key):
		return fmt.Errorf("unknown key %s%s", key, phrase.DidYouMean(key, configKeys()))
	}
	texts := settingTexts(value)
	standing := &a.options.standing
	switch key {
	case "assume":
		return a.assumeFromTree(texts, tree)
	case "accept":
		var err error
		standing.acceptances, err = parseAcceptances(splitOutsideBraces(strings.Join(texts, ",")))
		return err
	case "path":
		standing.path = strings.Join(texts, "")
	case "cluster":
		standing.clusters = slices.DeleteFunc(splitOutsideBraces(strings.Join(texts, ",")), func(name string) bool { return name == "" })
	}
	for i, text := range texts {
		_, dir, _ := strings.Cut(text, "=")
		if key == "policy" {
			dir = text
		}
		if key == "path" {
			dir = text
			texts[i] = filepath.Join(root, text)
		}
		// The tree holds no links, so a directory in it cannot lead outside.
		namesDir := key == "path" || key == "sources" || key == "policy"
		inTree := !strings.Contains(dir, ",") && tree.IsDir(path.Clean(dir))
		if namesDir && !inTree {
			return fmt.Errorf("%s: %s is not a directory of this repository", key, dir)
		}
	}
	flags := a.command.Flags()
	if flags.Lookup(key) == nil || flags.Lookup(key).Hidden || isSet(flags, key) {
		return nil
	}
	for _, text := range texts {
		err := flags.Set(key, text)
		// One output format cannot suit every command.
		suitsAnother := err != nil && key == "output" && anyCommandHas(a.command.Root(), key, text)
		if err != nil && !suitsAnother {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// assumeFromTree reads the files from the config file's own tree, which holds no links and nothing outside the repository.
func (a *app) assumeFromTree(names []string, tree *source.Tree) error {
	if a.command.Flags().Changed("assume") {
		return nil
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		data, err := tree.ReadFile(path.Clean(name))
		if err != nil {
			return fmt.Errorf("assume: %s is not a file of this repository", name)
		}
		objects, err := manifest.Decode(data)
		if err != nil {
			return fmt.Errorf("assume: %w", manifest.InFile(name, err))
		}
		a.options.render.Assumed = append(a.options.render.Assumed, objects...)
	}
	return nil
}

// settingTexts gives a value as it would stand on the command line: once for each item of a list or map.
func settingTexts(value any) []string {
	var texts []string
	switch value := value.(type) {
	case nil:
	case []any:
		texts = []string{""}
		for _, item := range value {
			texts = append(texts, settingTexts(item)...)
		}
	case map[string]any:
		for _, name := range manifest.SortedKeys(value) {
			texts = append(texts, name+"="+manifest.Scalar(value[name]))
		}
	default:
		texts = []string{manifest.Scalar(value)}
	}
	return texts
}

// anyCommandHas reports whether some command has this flag and, if a word is given, offers it as a choice.
func anyCommandHas(command *cobra.Command, name, word string) bool {
	if flag := command.Flag(name); flag != nil {
		choices, isChoice := flag.Value.(*choice)
		offered := isChoice && slices.Contains(choices.allowed, word)
		if word == "" || offered {
			return true
		}
	}
	return slices.ContainsFunc(command.Commands(), func(inner *cobra.Command) bool { return anyCommandHas(inner, name, word) })
}
