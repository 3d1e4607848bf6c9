package fluxv1

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// No content panics, a fault names the file, and a file that passes has a command for each generator.
func FuzzLoad(f *testing.F) {
	f.Add("version: 1\npatchUpdated:\n  generators:\n  - {command: cat a, timeout: 5s}\n  patchFile: p.yaml\n")
	f.Add("version: 1\ncommandUpdated: {generators: [1, null, []], updaters: [{policy: 1}, 2]}\nscanForFiles:\n")
	f.Add("- version")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := Load(source.NewTree(map[string]*source.File{manifest.FluxV1File: source.NewFile([]byte(text))}), manifest.FluxV1File)
		if err != nil && !strings.HasPrefix(err.Error(), manifest.FluxV1File+":") ||
			err == nil && slices.ContainsFunc(config.Generators, func(g Generator) bool { return g.Command == "" || g.Timeout < time.Second }) {
			t.Errorf("got %+v, %v", config, err)
		}
	})
}
