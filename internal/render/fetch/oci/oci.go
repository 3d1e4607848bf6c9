// Package oci pulls artifacts and charts from OCI registries.
package oci

import (
	"cmp"
	"context"
	_ "crypto/sha512" // for digests that name it
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
	maxManifestSize  = 4 << 20
	maxTagPages      = 10_000
)

// Client talks to registries. Set its exported fields before the first use.
type Client struct {
	*fetch.Client
	RegistryConfig string // a file of registry logins, tried before the user's others

	registries cache.Memo[cache.Key, *auth.Client]
	logins     cache.Memo[string, auth.Credential]
}

// Artifact returns the artifact of an OCIRepository.
func (c *Client) Artifact(ctx context.Context, spec manifest.SourceSpec, login source.Login) (*source.Tree, error) {
	return c.artifact(ctx, spec, login, spec.LayerSelector.MediaType)
}

// artifact takes the first layer of one of these types. "" stands for any.
func (c *Client) artifact(ctx context.Context, spec manifest.SourceSpec, login source.Login, mediaTypes ...string) (*source.Tree, error) {
	login.SkipVerify = spec.Insecure && login.CA == ""
	request := []any{"oci", spec.Ref, spec.LayerSelector, spec.Ignore, spec.Insecure, mediaTypes}
	return c.Once(ctx, spec.URL, login, request, func(login source.Login) (*source.Tree, error) {
		tree, err := c.pull(ctx, spec, login, mediaTypes)
		if err != nil || spec.LayerSelector.Operation == "copy" {
			return tree, describeRegistry(err)
		}
		return tree.Artifact(manifest.OCIRepository, spec, nil)
	})
}

// describeRegistry leaves out what the server wrote, which could echo a login.
func describeRegistry(err error) error {
	if refused, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return fmt.Errorf("the registry answered %d %s", refused.StatusCode, http.StatusText(refused.StatusCode))
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return errors.New("the registry answered 401 Unauthorized, and no login for it was found")
	}
	return fetch.WithoutRequest(err)
}

func (c *Client) pull(ctx context.Context, spec manifest.SourceSpec, login source.Login, mediaTypes []string) (_ *source.Tree, err error) {
	repository, err := c.repository(spec, login)
	if err != nil {
		return nil, err
	}
	tag, sum := "", digest.Digest(spec.Ref.Digest)
	if sum == "" {
		if tag, err = c.chooseTag(ctx, repository, spec, login); err != nil {
			return nil, err
		}
		question := cache.KeyOf("oci tag", spec.URL, tag)
		defer func() { c.Retract(question, login, err) }()
		found, err := c.Resolve(question, login, fetch.Lifetime(tag), func() (string, error) {
			data, sum, err := fetchManifest(ctx, repository, tag)
			if err == nil {
				c.Keep(cache.KeyOf("oci content", spec.URL, sum), login, data)
			}
			return sum.String(), err
		})
		if err != nil {
			return nil, err
		}
		sum = digest.Digest(found)
	}
	read := func(sum digest.Digest) ([]byte, error) {
		return c.Content(cache.KeyOf("oci content", spec.URL, sum), login, func() ([]byte, error) {
			data, _, err := fetchManifest(ctx, repository, sum.String())
			return data, err
		})
	}
	data, err := read(sum)
	if inner := imageInIndex(data); inner != "" {
		data, err = read(inner)
	}
	if err != nil {
		return nil, err
	}
	layer, err := chooseLayer(data, mediaTypes...)
	if err != nil {
		return nil, err
	}
	tree, err := c.Archive(cache.KeyOf("oci content", spec.URL, layer.Digest), login, func() ([]byte, error) {
		c.Kit.Log.Debug("download", "url", spec.URL, "layer", layer.Digest)
		return fetchBlob(ctx, repository, layer, source.MaxArchiveSize)
	})
	if err != nil {
		return nil, err
	}
	tree.Revision, tree.Tag = sum.Encoded(), tag
	return tree, nil
}

func (c *Client) repository(spec manifest.SourceSpec, login source.Login) (*remote.Repository, error) {
	address, isOCI := strings.CutPrefix(spec.URL, "oci://")
	reference, err := registry.ParseReference(strings.TrimRight(address, "/"))
	if !isOCI || err != nil || reference.Reference != "" {
		return nil, errors.New("the URL must be oci://HOST/PATH, with no tag")
	}
	if err := digest.Digest(spec.Ref.Digest).Validate(); spec.Ref.Digest != "" && err != nil {
		return nil, fmt.Errorf("ref.digest: %w", err)
	}
	client, err := c.registries.Do(cache.KeyOf("registry", login, spec.Insecure), func() (*auth.Client, error) {
		plain, err := c.HTTP(login)
		if err != nil {
			return nil, err
		}
		if spec.Insecure {
			fallback := *plain
			fallback.Transport = orPlainHTTP{plain.Transport}
			plain = &fallback
		}
		return &auth.Client{
			Client: plain, Cache: auth.NewCache(), Header: http.Header{"User-Agent": {fetch.UserAgent}},
			Credential: func(ctx context.Context, host string) (auth.Credential, error) {
				return c.registryLogin(ctx, login, host)
			},
		}, nil
	})
	return &remote.Repository{Client: client, Reference: reference, TagListMaxPages: maxTagPages, MaxMetadataBytes: source.MaxFileSize}, err
}

// orPlainHTTP tries TLS first, since "insecure" allows either.
type orPlainHTTP struct{ http.RoundTripper }

func (t orPlainHTTP) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil || request.URL.Scheme != "https" || request.Body != nil {
		return response, err
	}
	plain := request.Clone(request.Context())
	plain.URL.Scheme = "http"
	if response, err = t.RoundTripper.RoundTrip(plain); err == nil {
		response.Request = request // so that the challenge counts as the registry's own
	}
	return response, err
}

func (c *Client) chooseTag(ctx context.Context, repository *remote.Repository, spec manifest.SourceSpec, login source.Login) (string, error) {
	if spec.Ref.SemVer == "" {
		return cmp.Or(spec.Ref.Tag, "latest"), nil
	}
	filter, err := regexp.Compile(spec.Ref.SemVerFilter)
	if err != nil {
		return "", fmt.Errorf("ref.semverFilter: %w", err)
	}
	listing, err := c.Resolve(cache.KeyOf("oci tags", spec.URL), login, fetch.ThisRun, func() (string, error) {
		tags, err := registry.Tags(ctx, repository)
		return strings.Join(tags, " "), err
	})
	if err != nil {
		return "", err
	}
	tags := slices.DeleteFunc(strings.Fields(listing), func(tag string) bool { return !filter.MatchString(tag) })
	versions := slices.Clone(tags)
	for i, tag := range tags {
		if spec.LayerSelector.MediaType == chartLayer { // Helm writes a version's + as _
			versions[i] = strings.ReplaceAll(tag, "_", "+")
		}
	}
	at, err := fetch.Highest(versions, spec.Ref.SemVer)
	if err != nil {
		return "", err
	}
	return tags[at], nil
}

func fetchManifest(ctx context.Context, repository *remote.Repository, reference string) ([]byte, digest.Digest, error) {
	described, body, err := repository.FetchReference(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, "", fetch.NotFound(reference + " was not found in the registry (404)")
	} else if err != nil {
		return nil, "", err
	}
	defer body.Close()
	data, err := fetch.ReadAtMost(body, described.Size, maxManifestSize)
	if err != nil {
		return nil, "", err
	}
	return data, described.Digest, fetch.Verify(data, described.Digest)
}

func fetchBlob(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor, limit int64) ([]byte, error) {
	if err := layer.Digest.Validate(); err != nil {
		return nil, fmt.Errorf("the layer's digest: %w", err)
	}
	body, err := repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := fetch.ReadAtMost(body, layer.Size, limit)
	if err != nil {
		return nil, err
	}
	return data, fetch.Verify(data, layer.Digest)
}

// imageInIndex picks from an image index what source-controller would. It is "" for a plain manifest.
func imageInIndex(data []byte) digest.Digest {
	var index ocispec.Index
	_ = json.Unmarshal(data, &index) // chooseLayer reports a corrupt one
	for _, image := range index.Manifests {
		if image.Platform == nil || image.Platform.OS+"/"+image.Platform.Architecture == "linux/amd64" {
			return image.Digest
		}
	}
	return ""
}

func chooseLayer(data []byte, mediaTypes ...string) (ocispec.Descriptor, error) {
	var parsed ocispec.Manifest
	if err := json.Unmarshal(data, &parsed); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("corrupt manifest: %w", err)
	}
	for _, layer := range parsed.Layers {
		if mediaTypes[0] == "" || slices.Contains(mediaTypes, layer.MediaType) {
			return layer, nil
		}
	}
	return ocispec.Descriptor{}, fmt.Errorf("the artifact has no layer of type %s", cmp.Or(mediaTypes[0], "any"))
}

// Chart returns a chart at a version, or at the highest one in a range.
func (c *Client) Chart(ctx context.Context, address, version string, insecure bool, login source.Login) (*source.Tree, error) {
	spec := manifest.SourceSpec{URL: address, Insecure: insecure}
	spec.LayerSelector.MediaType, spec.LayerSelector.Operation = chartLayer, "copy"
	if fetch.ParseVersion(version) != nil {
		spec.Ref.Tag = strings.ReplaceAll(version, "+", "_")
	} else {
		spec.Ref.SemVer = version
		spec.Ref.SemVerFilter = `^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}($|[-_])` // Helm lists only the tags that are strict versions
	}
	return c.artifact(ctx, spec, login, chartLayer, legacyChartLayer)
}
