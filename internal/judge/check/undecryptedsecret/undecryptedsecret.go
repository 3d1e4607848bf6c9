// Package undecryptedsecret finds the encrypted objects that nothing decrypts.
package undecryptedsecret

import (
	_ "embed"
	"strings"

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
		if !object.IsEncrypted() || object.Marked(manifest.KustomizeGroup+"/decrypt", "disabled") || !lacksDecryption(c, u) {
			continue
		}
		at, fix := c.PlaceOf(u, object, "sops"), "add spec.decryption with provider: sops to "+u.ID.String()
		switch {
		case object.IsSecret():
			findings = append(findings, c.Finding(u, at, fix, "%s is encrypted, but %s does not decrypt, so Flux applies none of its objects", object.ID(), u.ID))
		case !strings.HasPrefix(object.Kind(), "Sops"): // its operator decrypts it
			findings = append(findings, c.Finding(u, at, fix, "%s is encrypted, but %s does not decrypt, so its values stay ciphertext", object.ID(), u.ID).As(check.Warning))
		}
	}
	return findings
}

func lacksDecryption(c check.Cluster, u *model.Unit) bool {
	specIsGuessed := u.Implicit && !c.FromInstance
	return u.Is(manifest.Kustomization) && !specIsGuessed && u.Manifest.Get("spec", "decryption") == nil
}
