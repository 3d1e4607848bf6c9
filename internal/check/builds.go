package check

import (
	"errors"
	"path"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render"
)

// onlyNeedsConsent marks a valid Flux v1 target whose generators were not run.
func onlyNeedsConsent(u *render.Unit) bool { return errors.Is(u.Err, fluxv1.ErrNeedsConsent) }

func failedBuilds(v view) []Finding {
	var findings []Finding
	for _, u := range v.Units() {
		if u.State != render.Failed || !v.Selection.Concerns(u) || onlyNeedsConsent(u) {
			continue
		}
		faults := []error{u.Err}
		if joined, ok := u.Err.(interface{ Unwrap() []error }); ok { // only a join at the top lists separate faults
			faults = joined.Unwrap()
		}
		for _, fault := range faults {
			at, cause := v.placeOfUnit(u), fault.Error()
			if placed, ok := errors.AsType[*manifest.FileError](fault); ok && placed.File != "" {
				at, cause = place{placed.File, max(placed.Line, 1)}, placed.Err.Error()
			} else if sync := path.Join(v.Dir, manifest.FluxSystem, "gotk-sync.yaml"); u == v.Root && v.lineOf(sync, "path:") > 0 {
				at = place{sync, v.lineOf(sync, "path:")}
			}
			fix := "correct the cause; until then Flux applies nothing of " + u.ID.String()
			if at := strings.LastIndex(cause, "; "); at > 0 && u.Is(render.FluxV1) {
				cause, fix = cause[:at], cause[at+2:]
			}
			findings = append(findings, v.finding(u, at, fix, "%s does not render: %s", u.ID, cause))
		}
	}
	return findings
}
