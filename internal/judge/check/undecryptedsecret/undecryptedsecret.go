// Package undecryptedsecret finds the encrypted Secrets that nothing decrypts.
package undecryptedsecret

import (
	_ "embed"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "undecrypted-secret", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for u, object := range c.SelectedObjects() {
		needsKey := object.IsSecret() && object.IsEncrypted() && !object.Marked(manifest.KustomizeGroup+"/decrypt", "disabled")
		if needsKey && lacksDecryption(c, u) {
			findings = append(findings, c.Finding(u, c.PlaceOf(u, object, "sops"), "add spec.decryption with provider: sops to "+u.ID.String(),
				"%s is encrypted, but %s does not decrypt, so Flux applies none of its objects", object.ID(), u.ID))
		}
	}
	return findings
}

func lacksDecryption(c check.Cluster, u *model.Unit) bool {
	specIsGuessed := u.Implicit && !c.FromInstance
	return u.Is(manifest.Kustomization) && !specIsGuessed && u.Manifest.Get("spec", "decryption") == nil
}
