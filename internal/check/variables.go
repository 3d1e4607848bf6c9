package check

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

func undefinedVariables(v view) []Finding {
	var findings []Finding
	for _, u := range v.units() {
		if u.Job == nil || len(u.Job.Variables) == 0 || u.Guessed || v.hasUnknownReference(u) {
			continue
		}
		for i, object := range u.Written {
			// The descriptions in a CRD, Flux's own among them, lose nothing that matters.
			if !kustomization.Substituted(object) || object.Kind() == manifest.CRD && !v.Flux.Strict() {
				continue
			}
			for _, name := range kustomization.RequiredVariables(object) {
				if _, defined := u.Job.Variables[name]; !defined {
					findings = append(findings, v.undefinedVariable(u, u.Origins[i], name))
				}
			}
		}
	}
	return findings
}

func (v view) hasUnknownReference(u *render.Unit) bool {
	for id, found := range u.References() {
		if !found && id.Group == "" && v.Assumed(id) == nil && v.Unknown(id, u) {
			return true
		}
	}
	return false
}

func (v view) undefinedVariable(u *render.Unit, origin, name string) Finding {
	at := v.placeOfUnit(u)
	for _, file := range append(append([]string{origin}, u.Files...), at.file) {
		if line := v.lineOfVariable(file, name); line > 0 {
			at = place{file, line}
			break
		}
	}
	fix := fmt.Sprintf("define it, give it a default as in ${%s:=value}, or write $${%s} to keep it as text", name, name)
	if nearest := manifest.Nearest(name, manifest.SortedKeys(u.Job.Variables)); nearest != "" {
		fix = fmt.Sprintf("rename it to %s, or define it", nearest)
	}
	finding := v.finding(u, at, fix, "${%s} has no value in %s, so Flux replaces it with nothing", name, u.ID)
	if v.Flux.Strict() {
		finding.Severity, finding.Message = Error, fmt.Sprintf("${%s} has no value in %s, which Flux %s refuses", name, u.ID, v.Flux)
	}
	return finding
}

func (v view) lineOfVariable(file, name string) int {
	return v.lineWhere(file, func(line []byte) bool {
		return bytes.Contains(line, []byte(name)) && slices.Contains(kustomization.RequiredVariables(string(line)), name)
	})
}
