package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/bootstrap"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// request is what a command's arguments, and the command itself, add to the options.
type request struct {
	kind, name string
	// path and cluster come from arguments, and win over any setting.
	path, cluster string
	// traced commands name the file of each object.
	traced bool
	// readsDefaults is true for a command that is not traced, but names the values of charts.
	readsDefaults bool
	// isCheck has the config file read from a pull request's target, so that a change cannot silence its own findings.
	isCheck bool
	// base is the revision that test is to compare with, or "".
	base string
	// compares is true for a command with two sides, which shows whatever the change reaches.
	compares bool
	// isReview makes the command a gate, whatever its flags.
	isReview bool
	// judgesReleases has the releases of the selected Kustomizations judged too, since a gate must see what they delete.
	judgesReleases bool
	// isGate is true if the user relies on the exit status.
	isGate  bool
	offline bool
	staged  bool
	// revealsSecrets is true if the values of Secrets will be printed.
	revealsSecrets bool
}

// settings reads the options, once.
func (a *app) settings(repo *repository, r request) (engine.Settings, error) {
	o := a.options
	s := engine.Settings{
		Fetch:          engine.Network{Offline: o.offline || r.offline, Refresh: o.refresh, Timeout: o.timeout, Untrusted: a.isUntrusted()},
		Clusters:       slices.Clone(o.clusters),
		RegistryConfig: o.registryConfig, Full: o.full,
	}
	if r.cluster != "" {
		s.Clusters = []string{r.cluster}
	}
	var err error
	if s.Tools, err = a.equip(!o.noCache); err != nil {
		return s, err
	}
	if s.Work, err = a.workingSide(repo); err != nil {
		return s, err
	}
	if s.Selection, err = o.selection(r.kind, r.name); err != nil {
		return s, err
	}
	s.Selection.WithReleases = r.judgesReleases
	s.Selection.OfTenant = s.Work.Tenant != nil && !r.compares
	if err := a.checkLegacy(); err != nil {
		return s, err
	}
	if s.Render, err = o.renderOptions(); err != nil {
		return s, err
	}
	s.IsGate = r.isGate
	s.Rehearse = o.rehearse
	s.Render.Trace = r.traced
	s.Render.Vocabularies = r.traced || r.readsDefaults
	s.Render.NoCharts = !o.legacy.enableHelm
	s.Render.RevealAssumed = r.revealsSecrets
	s.Helm = o.helm
	revealsAssumed := r.revealsSecrets && len(s.Render.Assumed) > 0
	s.Tools.Forgetful = s.Helm.EnableDNS || revealsAssumed
	return s, nil
}

// isUntrusted lets the flag, in either direction, win over what CI says.
func (a *app) isUntrusted() bool {
	if a.command.Flags().Changed("untrusted") {
		return a.options.untrusted
	}
	return a.job.IsFork
}

func (o *options) selection(kind, name string) (model.Selection, error) {
	selection := model.Selection{Namespace: o.namespace, Name: name}
	switch {
	case kind == "hr" && !o.legacy.enableHelm:
		return selection, usagef("--no-enable-helm leaves no HelmRelease to show")
	case kind == "hr":
		selection.Kind = manifest.HelmRelease
	case kind == "ks" || !o.legacy.enableHelm:
		selection.Kind = manifest.Kustomization
	}
	var err error
	if selection.Labels, err = manifest.ParseSelector(o.selector); err != nil {
		return selection, usageError{err}
	}
	return selection, nil
}

// renderOptions checks the flags and reads the files that they name.
func (o *options) renderOptions() (render.Options, error) {
	options := o.render
	statedIn := ""
	if o.kubeVersion != "" {
		statedIn = "--kube-version"
	}
	var err error
	if options.Kubernetes.Version, err = parseKubeVersion(cmp.Or(o.kubeVersion, defaultKubeVersion), statedIn); err != nil {
		return options, err
	}
	if o.fluxVersion != "" {
		if options.FluxVersion, err = bootstrap.ParseFluxVersion(o.fluxVersion); err != nil {
			return options, usagef("--flux-version %s is not a version such as 2.8 or 2.8.8", o.fluxVersion)
		}
	}
	if options.Variables, err = parseVariables(o.variables); err != nil {
		return options, err
	}
	assumed, err := readAssumed(o.assumeFiles)
	if err != nil {
		return options, err
	}
	options.Assumed = slices.Concat(assumed, options.Assumed)
	if _, err := os.Stat(o.registryConfig); o.registryConfig != "" && err != nil {
		return options, fmt.Errorf("--registry-config: %w", err)
	}
	return options, nil
}

func parseKubeVersion(text, statedIn string) (model.KubeVersion, error) {
	version, ok := model.ParseKubeVersion(text, statedIn)
	if !ok {
		return version, usagef("--kube-version %s is not a version such as 1.34", text)
	}
	return version, nil
}

func parseVariables(assignments []string) (map[string]string, error) {
	variables := map[string]string{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found || !substitute.IsName(name) {
			return nil, usagef("--var takes NAME=VALUE, and %q is no variable's name", name)
		}
		variables[name] = value
	}
	return variables, nil
}

func readAssumed(files []string) (model.Assumed, error) {
	var assumed model.Assumed
	for _, name := range files {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("--assume: %w", err)
		}
		objects, err := manifest.Decode(data)
		if err != nil {
			return nil, fmt.Errorf("--assume %w", manifest.InFile(name, err))
		}
		assumed = append(assumed, objects...)
	}
	return assumed, nil
}
