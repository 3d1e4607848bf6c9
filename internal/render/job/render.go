package job

import (
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Chart reads a chart as source-controller would package it. Its value is a ChartFacts.
type Chart struct {
	Source Artifact
	// Spec is zero for the artifact of a chartRef.
	Spec manifest.ChartSpec
	// AtPath is true if Spec.Chart is a path in the source. Otherwise the source is the packaged chart.
	AtPath bool
	// ValuesInSource is true if valuesFiles are paths in the source, and not in the chart.
	ValuesInSource bool
	// TracksDigest stamps the version with the artifact's digest, as helm-controller does.
	TracksDigest  bool
	SkipIfMissing bool
	// Repositories, if not nil, has the dependencies fetched that the chart lacks. One of a dependency's URL gives it its login.
	Repositories map[string]HelmRepository
}

// HelmRepository is how to reach the charts at one URL.
type HelmRepository struct {
	Spec  manifest.SourceSpec
	Login source.Login
}

// Identity decides the content of a remote chart.
func (c Chart) Identity() cache.Key {
	return cache.KeyOf("chart", c.Source.Identity, c.Spec, c.AtPath, c.ValuesInSource, c.TracksDigest)
}

// Key implements Spec.
func (c Chart) Key() cache.Key {
	return cache.KeyOf("load chart", c.Identity(), c.Source.key, c.SkipIfMissing, c.Repositories)
}

// ChartFacts is what a release has to know of its chart before it is rendered. It is zero if the chart cannot be read at all.
type ChartFacts struct {
	Name, Version string
	About         model.About
	Sum           cache.Key
	// Origins are the files of this repository that went into it, in order.
	Origins []string
	// LacksDependencies is true if some have to be fetched.
	LacksDependencies bool
	Traits            model.Traits
}

// Render runs helm, and does to its output what helm-controller does. Its value is a Rendered.
type Render struct {
	ID     manifest.ID
	Spec   manifest.ReleaseSpec
	Values Values
	Chart  Chart
	// KubeVersion and APIVersions are as much of the cluster as the chart may ask for.
	KubeVersion string
	APIVersions []string
	// Open are its questions that a chart which has not been read may answer. The render then tries whether the answers matter.
	Open []model.APIPattern
	// APIs gives the scopes of kinds.
	APIs *APIs
	// PostRenderStrategy applies if the spec names none.
	PostRenderStrategy string
	// WithVocabulary also reads what the chart says of its values.
	WithVocabulary bool
	Mode
}

// Mode is how a release is rendered. The zero value is a plain install.
type Mode struct {
	// Installed marks a release that exists, so that what only an upgrade applies counts too.
	Installed bool
	// Upgrade renders an upgrade, whatever the settings say. Unvalidated leaves the chart's schema out.
	Upgrade, Unvalidated bool
	// WithoutCRDs leaves out the files of crds/, which no value shapes.
	WithoutCRDs bool
	Chance      Chance
}

// Chance says what a chart gets from random functions and the clock.
type Chance int

// The kinds of Chance.
const (
	RealChance Chance = iota
	// OtherChance differs from any real render.
	OtherChance
	// FrozenChance is the same on every run.
	FrozenChance
)

// Key implements Spec.
func (r Render) Key() cache.Key {
	return cache.KeyOf("render", r.ID, r.Spec, r.Values.Map, r.Values.Incomplete, r.Values.Marks, r.Chart.Key(),
		r.KubeVersion, r.APIVersions, r.Open, r.APIs.scopesSum, r.PostRenderStrategy, r.WithVocabulary, r.Mode)
}

// Values are what helm-controller would hand to Helm.
type Values struct {
	Map map[string]any
	// Incomplete means that a whole entry of valuesFrom could not be known, so keys may be missing.
	Incomplete bool
	// Marks say which of them were made up, and which came from Secrets.
	secret.Marks
}

// APIs is what a chart can learn about its cluster, hashed once for all releases.
type APIs struct {
	model.Capabilities
	// VersionsSum is the hash of the API versions alone.
	VersionsSum cache.Key

	scopesSum cache.Key
}

// NewAPIs hashes capabilities.
func NewAPIs(capabilities model.Capabilities) *APIs {
	return &APIs{
		Capabilities: capabilities,
		VersionsSum:  cache.KeyOf("capabilities", capabilities.APIVersions),
		scopesSum:    cache.KeyOf("scopes", capabilities.Scopes),
	}
}

// Equal also holds for two that are nil.
func (a *APIs) Equal(other *APIs) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.VersionsSum == other.VersionsSum && a.scopesSum == other.scopesSum && a.KubeVersion == other.KubeVersion
}

// Rendered is what helm-controller would apply for a release. Only Objects is missing after a failure.
type Rendered struct {
	// NeedsAnswers is true if the answers to the Open questions may matter. It then has nothing else.
	NeedsAnswers bool

	Objects []model.Object
	// RecordSize is as in model.Chart.
	RecordSize int
	Notes      []model.Note
	// Volatile, ByAction and Vocabulary are as in a model.Chart.
	Volatile, ByAction bool
	Vocabulary         *model.Vocabulary
}
