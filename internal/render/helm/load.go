package helm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// localRevision stands for a commit or digest of this repository. The real one
// is not made yet, and a different one on each side would change every label.
const localRevision = "000000000000"

// Load reads a chart from its source as the controllers would package it. Beside an error, it returns as much as it has read, or nil.
func Load(spec job.Chart, tree *source.Tree, fetch func(Dependency) (*source.Tree, error)) (*Chart, error) {
	chart, err := read(spec, tree)
	if err == nil {
		err = chart.finish(spec, tree)
	}
	if err == nil && spec.Repositories != nil {
		err = chart.addMissing(fetch)
	}
	if chart != nil {
		chart.sum = chart.hash()
		slices.Sort(chart.Origins)
	}
	return chart, err
}

func read(spec job.Chart, tree *source.Tree) (*Chart, error) {
	if !spec.AtPath {
		return packagedChart(tree, spec.Source.IsDirectory())
	}
	if _, err := tree.Stat(paths.Clean(spec.Spec.Chart)); err != nil && spec.SkipIfMissing {
		return nil, model.Skip{Cause: model.ChartMissing, Name: spec.Spec.Chart}
	}
	return chartAt(tree, spec.Spec.Chart)
}

// finish applies the values files, and stamps the version.
func (c *Chart) finish(spec job.Chart, tree *source.Tree) error {
	revision := (tree.Revision + localRevision)[:len(localRevision)]
	if spec.TracksDigest {
		return errors.Join(c.checkTag(tree.Tag), c.stamp(revision))
	}
	var stamp []string
	if spec.AtPath && spec.Spec.ReconcileStrategy == "Revision" {
		stamp = append(stamp, revision)
	}
	if !spec.ValuesInSource {
		tree = nil
	}
	replaced, err := c.useValuesFiles(spec.Spec, tree)
	if replaced {
		stamp = append(stamp, "1") // the HelmChart's generation, which only a cluster knows
	}
	if err != nil || len(stamp) == 0 {
		return err
	}
	return c.stamp(strings.Join(stamp, "."))
}

func (c *Chart) addMissing(fetch func(Dependency) (*source.Tree, error)) error {
	for _, dependency := range c.Missing {
		var inner *Chart
		tree, err := fetch(dependency)
		if err == nil {
			inner, err = packagedChart(tree, false)
		}
		if err != nil {
			return fmt.Errorf("dependency %s of chart %s: %w", dependency.Name, c.Name, err)
		}
		c.add(inner)
	}
	return nil
}

// Facts are zero for a nil chart.
func (h *Renderer) Facts(c *Chart) job.ChartFacts {
	if c == nil {
		return job.ChartFacts{}
	}
	return job.ChartFacts{
		Name: c.Name, Version: c.Version, Sum: c.sum, Origins: c.Origins,
		About: model.About{
			AppVersion: manifest.Scalar(c.metadata["appVersion"]), IsDeprecated: c.metadata.Bool("deprecated"),
			Changes: c.metadata.Text("annotations", "artifacthub.io/changes"),
		},
		LacksDependencies: len(c.Missing) > 0, Traits: h.traitsOfChart(c).Traits,
	}
}
