package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// It is compiled on first use, to keep start-up short.
var chartName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-a-z0-9]+/?\.?)+$`) })

// chart is a release's chart, whose references are resolved.
type chart struct {
	job.Chart
	// namespace is that of its source. The HelmRepositories there give their logins to its dependencies.
	namespace string
}

func (r *reconciler) chartOfRelease(spec manifest.ReleaseSpec) (chart, error) {
	namespace := r.unit.ID.Namespace
	switch {
	case (spec.ChartRef == nil) == (spec.Chart.Spec == nil):
		return chart{}, errors.New("it must have either spec.chart or spec.chartRef")
	case spec.ChartRef == nil:
		if err := checkChartSource(spec.Chart.Spec.SourceRef.Source(namespace)); err != nil {
			return chart{}, r.atField(err, "spec", "chart", "spec", "sourceRef")
		}
		if err := r.checkAccess(spec.Chart.Spec.SourceRef.Source(namespace), "spec", "chart", "spec", "sourceRef"); err != nil {
			return chart{}, err
		}
		return r.chartOfSpec(*spec.Chart.Spec, namespace, hop{}.through(r.unit.ID))
	}
	id := spec.ChartRef.Source(namespace)
	if err := checkReference(id, "spec.chartRef", manifest.OCIRepository, manifest.HelmChart, manifest.ExternalArtifact); err != nil {
		return chart{}, r.atField(err, "spec", "chartRef")
	}
	if err := r.checkAccess(id, "spec", "chartRef"); err != nil {
		return chart{}, err
	}
	if id.Kind == manifest.HelmChart && r.Side.Mapping(id) == nil {
		return r.chartOfObject(id, r.object(id), hop{})
	}
	artifact, err := r.artifact(id, hop{})
	tracksDigest := !r.Flux.Gates["DisableChartDigestTracking"] && id.Kind != manifest.HelmChart
	return chart{Chart: job.Chart{Source: artifact, TracksDigest: tracksDigest}}, err
}

func checkChartSource(id manifest.ID) error {
	return checkReference(id, "the chart's sourceRef", manifest.HelmRepository, manifest.GitRepository, manifest.Bucket)
}

// chartOfObject resolves a HelmChart, which is nil if it was not found.
func (r *reconciler) chartOfObject(id manifest.ID, object manifest.Object, at hop) (chart, error) {
	if object == nil {
		return chart{}, r.undeclared(id)
	}
	spec, err := manifest.Spec[manifest.ChartSpec](object)
	if err == nil {
		err = checkChartSource(spec.SourceRef.Source(id.Namespace))
	}
	if err != nil {
		return chart{}, fmt.Errorf("%s: %w", id, err)
	}
	return r.chartOfSpec(spec, id.Namespace, at.through(id))
}

func (r *reconciler) chartOfSpec(spec manifest.ChartSpec, namespace string, at hop) (chart, error) {
	id := spec.SourceRef.Source(namespace)
	isRepository := id.Kind == manifest.HelmRepository
	mapping := r.Side.Mapping(id)
	isMapped := mapping != nil && !mapping.Exclusive
	if isRepository && !isMapped {
		return r.chartInRepository(id, spec)
	}
	if isRepository {
		r.recordMapped(mapping, id, r.object(id), spec.Chart+" "+cmp.Or(spec.Version, "*"))
	}
	artifact, err := r.artifact(id, at)
	inDirectory := job.Chart{Source: artifact, Spec: spec, AtPath: true, ValuesInSource: !isRepository, SkipIfMissing: r.SkipMissingCharts}
	return chart{Chart: inDirectory, namespace: id.Namespace}, err
}

func (r *reconciler) chartInRepository(id manifest.ID, spec manifest.ChartSpec) (chart, error) {
	object := r.object(id)
	if object == nil {
		return chart{}, r.undeclared(id)
	}
	repository, err := r.Specs.sourceSpec(object)
	if err != nil {
		return chart{}, fmt.Errorf("%s: %w", id, err)
	}
	isOCI := strings.HasPrefix(repository.URL, "oci://")
	if isOCI && object.Text("spec", "type") != "oci" {
		return chart{}, r.inFileOf(id, fmt.Errorf("%s has an oci:// URL, so it needs type: oci", id))
	}
	if !chartName().MatchString(spec.Chart) {
		err := fmt.Errorf("source-controller refuses the chart name %q: it takes only small letters, digits, dashes, slashes and dots", spec.Chart)
		return chart{}, r.atField(err, "spec", "chart", "spec", "chart")
	}
	address := repository.URL
	if isOCI {
		address = strings.TrimRight(address, "/") + "/" + spec.Chart
	}
	fetch := job.Fetch{Kind: id.Kind, Spec: repository, Chart: spec.Chart, Version: spec.Version, Login: r.login(id, repository)}
	fetch.Withheld = r.withheld(address, spec.Chart, spec.Version)
	return chart{Chart: job.Chart{Source: job.NewArtifact(fetch), Spec: spec}}, nil
}

// helmRepositories has those of a namespace by their URLs, with their logins.
func (r *reconciler) helmRepositories(namespace string) map[string]job.HelmRepository {
	repositories := map[string]job.HelmRepository{}
	for _, supplied := range r.refer(manifest.ID{Group: manifest.SourceGroup, Kind: manifest.HelmRepository, Namespace: namespace}).Objects {
		if spec, err := r.Specs.sourceSpec(supplied.Object); err == nil {
			repositories[strings.TrimRight(spec.URL, "/")] = job.HelmRepository{Spec: spec, Login: r.login(supplied.Object.ID(), spec)}
		}
	}
	return repositories
}

// chartArtifact is a HelmChart as an ArtifactGenerator sees it.
func (r *reconciler) chartArtifact(id manifest.ID, object manifest.Object, at hop) (job.Artifact, error) {
	found, err := r.chartOfObject(id, object, at)
	if err != nil {
		return job.Artifact{}, err
	}
	found.Repositories = r.helmRepositories(id.Namespace)
	return job.NewArtifact(job.Package{Chart: found.Chart}), nil
}
