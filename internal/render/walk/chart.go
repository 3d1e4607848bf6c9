package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/helm"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// localRevision stands for a commit or digest of this repository. The real one
// is not made yet, and a different one on each side would change every label.
const localRevision = "000000000000"

// It is compiled on first use, to keep start-up short.
var chartName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-a-z0-9]+/?\.?)+$`) })

// chartSource is a chart whose references are resolved.
type chartSource struct {
	identity any
	local    bool
	// byVersion is true if Flux repackages the chart only when its version changes.
	byVersion bool
	// namespace is where HelmRepositories lend their logins to dependencies.
	namespace string
	load      func(context.Context) (*helm.Chart, error)
}

func (a asker) releaseChart(ctx context.Context, spec manifest.ReleaseSpec) (chartSource, error) {
	namespace := a.unit.ID.Namespace
	switch {
	case (spec.ChartRef == nil) == (spec.Chart.Spec == nil):
		return chartSource{}, errors.New("it must have either spec.chart or spec.chartRef")
	case spec.ChartRef == nil:
		if err := checkChartSource(spec.Chart.Spec.SourceRef.Source(namespace)); err != nil {
			return chartSource{}, a.atField(err, "spec", "chart", "spec", "sourceRef")
		}
		return a.chartFromSpec(ctx, *spec.Chart.Spec, namespace, 0)
	}
	id := spec.ChartRef.Source(namespace)
	if err := checkReference(id, "spec.chartRef", manifest.OCIRepository, manifest.HelmChart, manifest.ExternalArtifact); err != nil {
		return chartSource{}, a.atField(err, "spec", "chartRef")
	}
	if id.Kind == manifest.HelmChart && a.side.mapping(id) == nil {
		return a.chartFromObject(ctx, id, a.object(id), 0)
	}
	artifact, err := a.artifact(ctx, id, 0)
	tracksDigest := !a.flux.Gates["DisableChartDigestTracking"] && id.Kind != manifest.HelmChart
	return chartSource{identity: []any{artifact.identity, tracksDigest}, local: artifact.local, load: func(ctx context.Context) (*helm.Chart, error) {
		tree, err := artifact.open(ctx)
		if err != nil {
			return nil, err
		}
		chart, err := helm.PackagedChart(tree)
		if err != nil || !tracksDigest {
			return chart, err
		}
		return chart, errors.Join(chart.CheckTag(tree.Tag), chart.Stamp(shortRevision(tree)))
	}}, err
}

func checkChartSource(id manifest.ID) error {
	return checkReference(id, "the chart's sourceRef", manifest.HelmRepository, manifest.GitRepository, manifest.Bucket)
}

func shortRevision(tree *source.Tree) string {
	return (tree.Revision + localRevision)[:len(localRevision)]
}

func (a asker) chartFromObject(ctx context.Context, id manifest.ID, object manifest.Object, depth int) (chartSource, error) {
	if object == nil {
		return chartSource{}, a.undeclared(id)
	}
	spec, err := manifest.Spec[manifest.ChartSpec](object)
	if err == nil {
		err = checkChartSource(spec.SourceRef.Source(id.Namespace))
	}
	if err != nil {
		return chartSource{}, fmt.Errorf("%s: %w", id, err)
	}
	return a.chartFromSpec(ctx, spec, id.Namespace, depth)
}

func (a asker) chartFromSpec(ctx context.Context, spec manifest.ChartSpec, namespace string, depth int) (chartSource, error) {
	id := spec.SourceRef.Source(namespace)
	mapping := a.side.mapping(id)
	fromDirectory := mapping != nil && !mapping.Exclusive
	if id.Kind == manifest.HelmRepository && !fromDirectory {
		return a.chartFromRepository(id, spec)
	}
	if id.Kind == manifest.HelmRepository {
		a.recordMapped(mapping, id, a.object(id), spec.Chart+" "+cmp.Or(spec.Version, "*"))
	}
	artifact, err := a.artifact(ctx, id, depth+1)
	byRevision := spec.ReconcileStrategy == "Revision"
	return chartSource{
		identity: []any{artifact.identity, spec}, local: artifact.local, byVersion: !byRevision, namespace: id.Namespace,
		load: func(ctx context.Context) (*helm.Chart, error) {
			tree, err := artifact.open(ctx)
			if err != nil {
				return nil, err
			}
			if _, err := tree.Stat(paths.Clean(spec.Chart)); err != nil && a.walker.options.SkipMissingCharts {
				return nil, model.Skip{Cause: model.ChartMissing, Name: spec.Chart}
			}
			chart, err := helm.ChartAt(tree, spec.Chart)
			if err != nil {
				return chart, err
			}
			var stamp []string
			if byRevision {
				stamp = append(stamp, shortRevision(tree))
			}
			if id.Kind == manifest.HelmRepository { // a mapped one, whose values files are in the chart
				tree = nil
			}
			return chart, finishChart(chart, spec, tree, stamp)
		},
	}, err
}

func finishChart(chart *helm.Chart, spec manifest.ChartSpec, valuesIn *source.Tree, stamp []string) error {
	replaced, err := chart.UseValuesFiles(spec, valuesIn)
	if replaced {
		stamp = append(stamp, "1") // the HelmChart's generation, which only a cluster knows
	}
	if err != nil || len(stamp) == 0 {
		return err
	}
	return chart.Stamp(strings.Join(stamp, "."))
}

func (a asker) chartFromRepository(id manifest.ID, spec manifest.ChartSpec) (chartSource, error) {
	object := a.object(id)
	if object == nil {
		return chartSource{}, a.undeclared(id)
	}
	repository, err := manifest.Spec[manifest.SourceSpec](object)
	if err != nil {
		return chartSource{}, fmt.Errorf("%s: %w", id, err)
	}
	if strings.HasPrefix(repository.URL, "oci://") && object.Text("spec", "type") != "oci" {
		return chartSource{}, &manifest.FileError{File: a.fileOf(object), Err: fmt.Errorf("%s has an oci:// URL, so it needs type: oci", id)}
	}
	if !chartName().MatchString(spec.Chart) {
		err := fmt.Errorf("source-controller refuses the chart name %q: it takes only small letters, digits, dashes, slashes and dots", spec.Chart)
		return chartSource{}, a.atField(err, "spec", "chart", "spec", "chart")
	}
	login := a.login(id, repository)
	address := repository.URL
	if strings.HasPrefix(address, "oci://") {
		address = strings.TrimRight(address, "/") + "/" + spec.Chart
	}
	unknown := a.checkAddress(address, spec.Chart, spec.Version)
	return chartSource{identity: []any{repository.Content(), spec}, load: func(ctx context.Context) (*helm.Chart, error) {
		if unknown != nil {
			return nil, unknown
		}
		chart, err := a.fetchChart(ctx, repository, login, spec.Chart, spec.Version)
		if err != nil {
			return nil, err
		}
		return chart, finishChart(chart, spec, nil, nil)
	}}, nil
}

func (c *Cluster) fetchChart(ctx context.Context, repository manifest.SourceSpec, login fetch.Login, name, version string) (*helm.Chart, error) {
	tree, err := c.walker.charts.Chart(ctx, repository, login, name, version)
	if err != nil {
		return nil, err
	}
	return helm.PackagedChart(tree)
}

// dependencyFetcher returns a function that completes a chart. A HelmRepository
// of a dependency's URL lends it its login.
func (a asker) dependencyFetcher(namespace string) func(context.Context, *helm.Chart) error {
	specs := map[string]manifest.SourceSpec{}
	logins := map[string]fetch.Login{}
	for _, object := range a.all(manifest.SourceGroup, manifest.HelmRepository, namespace) {
		if spec, err := manifest.Spec[manifest.SourceSpec](object); err == nil {
			address := strings.TrimRight(spec.URL, "/")
			specs[address] = spec
			logins[address] = a.login(object.ID(), spec)
		}
	}
	return func(ctx context.Context, chart *helm.Chart) error {
		for _, dependency := range chart.Missing {
			address := strings.TrimRight(dependency.Repository, "/")
			repository := specs[address]
			repository.URL = address
			inner, err := a.fetchChart(ctx, repository, logins[address], dependency.Name, dependency.Version)
			if err != nil {
				return fmt.Errorf("dependency %s of chart %s: %w", dependency.Name, chart.Name, err)
			}
			chart.Add(inner)
		}
		return nil
	}
}

// chartArtifact is a HelmChart as an ArtifactGenerator sees it.
func (a asker) chartArtifact(ctx context.Context, object manifest.Object, depth int) (artifact, error) {
	from, err := a.chartFromObject(ctx, object.ID(), object, depth)
	if err != nil {
		return artifact{}, err
	}
	complete := a.dependencyFetcher(object.ID().Namespace)
	return a.newArtifact(nil, []artifact{{identity: from.identity, local: from.local}}, func(ctx context.Context) (*source.Tree, error) {
		chart, err := from.load(ctx)
		if err == nil {
			err = complete(ctx, chart)
		}
		if err != nil {
			return nil, err
		}
		return chart.Tree(), nil
	}), nil
}
