package check

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// This file has the checks on files that nothing reads.

func unmanagedFlux(v view) []Finding {
	read, dir := render.FilesRead([]*render.Cluster{v.Cluster}), path.Join(v.Dir, manifest.FluxSystem)
	if v.Root.Job == nil || v.Root.Unrendered() || v.Side.Tree.File(path.Join(dir, "gotk-sync.yaml")) == nil ||
		slices.ContainsFunc(v.Units(), func(u *render.Unit) bool { return u.Unrendered() && u.Job != nil && u.MayEmit() }) {
		return nil
	}
	for _, base := range []string{"gotk-sync.yaml", "gotk-components.yaml"} {
		name := path.Join(dir, base)
		if v.Side.Tree.File(name) == nil || read[name] || base == "gotk-components.yaml" && v.FromInstance {
			continue
		}
		at, fix := place{v.Root.Survey().Kustomization, 1}, "add flux-system to its resources"
		if own := path.Join(dir, "kustomization.yaml"); read[own] {
			at.file, fix = own, "add "+base+" to its resources"
		} else if why := v.Root.Survey().Tree.WhyLeftOut(name); why != "" {
			at.file, fix = name, "bring it back into the artifact: "+why
		}
		at.line = max(1, v.lineOf(at.file, "resources"))
		return []Finding{v.finding(v.Root, at, fix, "no Kustomization applies %s, so Flux no longer manages or upgrades itself", name)}
	}
	return nil
}

func unreferencedFiles(in *inspection) []Finding {
	var findings []Finding
	read, seen := render.FilesRead(in.Clusters), map[string]bool{}
	for _, cluster := range in.Clusters {
		v := view{in, cluster}
		for _, u := range v.units() {
			for _, list := range u.Files {
				if !manifest.IsKustomizationFile(list) || seen[list] || u.State != render.Rendered || !u.Is(manifest.Kustomization) {
					continue
				}
				seen[list] = true
				siblings, _ := v.Side.Tree.ReadDir(path.Dir(list)) // it holds the kustomization file
				for _, sibling := range siblings {
					name := path.Join(path.Dir(list), sibling.Name())
					isBootstrap := strings.Contains("/"+name, "/flux-system/gotk-") // another check has those
					if !manifest.IsYAMLFile(name) && path.Ext(name) != ".json" || read[name] || in.ListedElsewhere[name] || isBootstrap ||
						!v.Side.IsManifest(name) || inComment(v.text(list), sibling.Name()) {
						continue
					}
					findings = append(findings, v.finding(u, place{name, 1}, "list it in "+list+", name it in a comment there, or delete it",
						"no build reads this file, so Flux never applies it"))
				}
			}
		}
	}
	return findings
}

func inComment(text []byte, name string) bool {
	for line := range bytes.Lines(text) {
		_, comment, _ := bytes.Cut(line, []byte("#"))
		for _, word := range bytes.FieldsFunc(comment, func(r rune) bool { return bytes.ContainsRune([]byte(" \t\r\n#\"',[]=:"), r) }) {
			if path.Base(string(bytes.TrimRight(bytes.TrimLeft(word, "-"), ".;)"))) == name {
				return true
			}
		}
	}
	return false
}

func leftoverFluxV1(v view) []Finding {
	var findings []Finding
	for _, name := range v.Side.Tree.Names() {
		if path.Base(name) != fluxv1.FileName {
			continue
		}
		if at := slices.IndexFunc(v.units(), func(u *render.Unit) bool {
			return u.Job != nil && len(u.Files) > 0 && manifest.Within(name, u.Survey().Dir)
		}); at >= 0 {
			findings = append(findings, v.finding(v.units()[at], place{name, 1}, "move its patches into a kustomization.yaml, then delete it",
				"Flux 2 ignores this file, so its generators do not run and its patches are not applied"))
		}
	}
	return findings
}
