package generator

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Spec is the spec of an ArtifactGenerator.
type Spec struct {
	Sources        []AliasedSource         `json:"sources"`
	PathPattern    string                  `json:"pathPattern"`
	CommonMetadata manifest.CommonMetadata `json:"commonMetadata"`
	Artifacts      []struct {
		Name     string `json:"name"`
		Revision string `json:"revision"`
		Copy     []Copy `json:"copy"`
	} `json:"artifacts"`
}

// AliasedSource is a source of an ArtifactGenerator.
type AliasedSource struct {
	manifest.Reference
	Alias string `json:"alias"`
}

// Copy is one step in the making of an artifact.
type Copy struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// The strategies of a Copy, besides overwriting.
const (
	merge   = "Merge"
	extract = "Extract"
)

// Alias names the source that the step copies from.
func (c Copy) Alias() string {
	alias, _, _ := strings.Cut(strings.TrimPrefix(c.From, "@"), "/")
	return alias
}

// Artifact is one ExternalArtifact that a generator makes.
type Artifact struct {
	Steps  []Copy
	Labels map[string]any
}

// PatternAlias names the source in which the pathPattern is matched. It is "" if there is none.
func (g Spec) PatternAlias() string { return Copy{From: g.PathPattern}.Alias() }

// Plan returns the artifacts by name. matchedIn is the source of PatternAlias. A fault in any of them fails them all.
func (g Spec) Plan(matchedIn *source.Tree) (map[string]Artifact, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	matches := []match{{}}
	if g.PathPattern != "" {
		var err error
		if matches, err = g.matches(matchedIn); err != nil {
			return nil, fmt.Errorf("pathPattern: %w", err)
		}
	}
	artifacts := map[string]Artifact{}
	madeFrom := map[string]string{}
	for _, m := range matches {
		for _, written := range g.Artifacts {
			name, err := m.lowered().fill(written.Name)
			if err != nil {
				return nil, err
			}
			if other, taken := madeFrom[name]; taken {
				return nil, fmt.Errorf("pathPattern: %s and %s both give an artifact named %s", other, m.dir, name)
			}
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				return nil, fmt.Errorf("the artifact name %q is not valid", name)
			}
			steps, err := m.fillSteps(written.Copy)
			if err != nil {
				return nil, err
			}
			madeFrom[name] = m.dir
			artifacts[name] = Artifact{Steps: steps, Labels: g.labelsOf(m)}
		}
	}
	return artifacts, nil
}

func (g Spec) check() error {
	aliases := map[string]bool{}
	for _, from := range g.Sources {
		if aliases[from.Alias] {
			return fmt.Errorf("two sources have the alias %s", from.Alias)
		}
		aliases[from.Alias] = true
	}
	names := map[string]bool{}
	for _, artifact := range g.Artifacts {
		if names[artifact.Name] {
			return fmt.Errorf("two artifacts are named %s", artifact.Name)
		}
		if artifact.Revision != "" && !aliases[strings.TrimPrefix(artifact.Revision, "@")] {
			return fmt.Errorf("the revision of %s is %s, but no source has that alias", artifact.Name, artifact.Revision)
		}
		names[artifact.Name] = true
	}
	return nil
}

func (g Spec) labelsOf(m match) map[string]any {
	labels := map[string]any{}
	for name, value := range g.CommonMetadata.Labels {
		labels[name] = value
	}
	for name, value := range m.lowered().captures {
		labels[name] = value
	}
	labels["app.kubernetes.io/managed-by"] = "source-watcher"
	return labels
}
