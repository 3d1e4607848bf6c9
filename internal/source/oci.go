package source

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
)

const (
	chartLayer      = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	maxManifestSize = 4 << 20
	maxTagPages     = 10_000
)

// OCI returns the artifact of an OCIRepository.
func (f *Fetcher) OCI(ctx context.Context, spec manifest.SourceSpec, login Login) (*Tree, error) {
	login.SkipVerify = spec.Insecure && login.CA == ""
	request := []any{"oci", spec.Ref, spec.LayerSelector, spec.Ignore, spec.Insecure}
	return f.fetch(ctx, spec.URL, login, request, func() (*Tree, error) {
		tree, err := f.pull(ctx, spec, login)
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
	return withoutRequest(err)
}

func (f *Fetcher) pull(ctx context.Context, spec manifest.SourceSpec, login Login) (*Tree, error) {
	repository, err := f.repository(spec, login)
	if err != nil {
		return nil, err
	}
	tag, sum := "", digest.Digest(spec.Ref.Digest)
	if sum == "" {
		if tag, err = f.chooseTag(ctx, repository, spec, login); err != nil {
			return nil, err
		}
		found, err := f.resolve(cache.KeyOf("oci tag", spec.URL, tag), login, lifetime(tag), func() (string, error) {
			data, sum, err := fetchManifest(ctx, repository, tag)
			if err == nil {
				f.Kit.Store.Put(cache.Downloads, cache.KeyOf("oci content", spec.URL, sum), data)
			}
			return sum.String(), err
		})
		if err != nil {
			return nil, err
		}
		sum = digest.Digest(found)
	}
	data, err := f.download(cache.KeyOf("oci content", spec.URL, sum), func() ([]byte, error) {
		data, _, err := fetchManifest(ctx, repository, sum.String())
		return data, err
	})
	if err != nil {
		return nil, err
	}
	layer, err := chooseLayer(data, spec.LayerSelector.MediaType)
	if err != nil {
		return nil, err
	}
	tree, err := f.downloadArchive(cache.KeyOf("oci content", spec.URL, layer.Digest), func() ([]byte, error) {
		f.Kit.Log.Debug("download", "url", spec.URL, "layer", layer.Digest)
		return fetchLayer(ctx, repository, layer)
	})
	if err != nil {
		return nil, err
	}
	tree.Revision, tree.Tag = sum.Encoded(), tag
	return tree, nil
}

func (f *Fetcher) repository(spec manifest.SourceSpec, login Login) (*remote.Repository, error) {
	address, isOCI := strings.CutPrefix(spec.URL, "oci://")
	reference, err := registry.ParseReference(strings.TrimRight(address, "/"))
	if !isOCI || err != nil || reference.Reference != "" {
		return nil, errors.New("the URL must be oci://HOST/PATH, with no tag")
	}
	if err := digest.Digest(spec.Ref.Digest).Validate(); spec.Ref.Digest != "" && err != nil {
		return nil, fmt.Errorf("ref.digest: %w", err)
	}
	client, err := f.registries.Do(cache.KeyOf("registry", login, spec.Insecure), func() (*auth.Client, error) {
		plain, err := f.client(login)
		if err != nil {
			return nil, err
		}
		if spec.Insecure {
			fallback := *plain
			fallback.Transport = orPlainHTTP{plain.Transport}
			plain = &fallback
		}
		return &auth.Client{
			Client: plain, Cache: auth.NewCache(), Header: http.Header{"User-Agent": {userAgent}},
			Credential: func(ctx context.Context, host string) (auth.Credential, error) {
				return f.registryLogin(ctx, login, host)
			},
		}, nil
	})
	return &remote.Repository{Client: client, Reference: reference, TagListMaxPages: maxTagPages, MaxMetadataBytes: MaxFileSize}, err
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

func (f *Fetcher) chooseTag(ctx context.Context, repository *remote.Repository, spec manifest.SourceSpec, login Login) (string, error) {
	if spec.Ref.SemVer == "" {
		return cmp.Or(spec.Ref.Tag, "latest"), nil
	}
	filter, err := regexp.Compile(spec.Ref.SemVerFilter)
	if err != nil {
		return "", fmt.Errorf("ref.semverFilter: %w", err)
	}
	listing, err := f.resolve(cache.KeyOf("oci tags", spec.URL), login, thisRun, func() (string, error) {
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
	at, err := highest(versions, spec.Ref.SemVer)
	if err != nil {
		return "", err
	}
	return tags[at], nil
}

func fetchManifest(ctx context.Context, repository *remote.Repository, reference string) ([]byte, digest.Digest, error) {
	described, body, err := repository.FetchReference(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, "", fmt.Errorf("%s was not found in the registry (404)", reference)
	} else if err != nil {
		return nil, "", err
	}
	defer body.Close()
	data, err := readAtMost(body, described.Size, maxManifestSize)
	if err != nil {
		return nil, "", err
	}
	return data, described.Digest, verify(data, described.Digest)
}

func fetchLayer(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor) ([]byte, error) {
	if err := layer.Digest.Validate(); err != nil {
		return nil, fmt.Errorf("the layer's digest: %w", err)
	}
	body, err := repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := readAtMost(body, layer.Size, MaxArchiveSize)
	if err != nil {
		return nil, err
	}
	return data, verify(data, layer.Digest)
}

func verify(data []byte, want digest.Digest) error {
	if want.Validate() != nil || want.Algorithm().FromBytes(data) != want {
		return fmt.Errorf("the download does not match its digest %s", want)
	}
	return nil
}

func chooseLayer(data []byte, mediaType string) (ocispec.Descriptor, error) {
	var parsed ocispec.Manifest
	if err := json.Unmarshal(data, &parsed); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("corrupt manifest: %w", err)
	}
	for _, layer := range parsed.Layers {
		if mediaType == "" || layer.MediaType == mediaType {
			return layer, nil
		}
	}
	return ocispec.Descriptor{}, fmt.Errorf("the artifact has no layer of type %s", cmp.Or(mediaType, "any"))
}
