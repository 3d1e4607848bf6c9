package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	yaml "go.yaml.in/yaml/v2"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

const maxIndexSize = 64 << 20

type chartIndex struct {
	APIVersion string `yaml:"apiVersion"`
	Entries    map[string][]chartEntry
}

type chartEntry struct {
	Version string
	Created string
	Digest  string
	URLs    []string
}

// Chart returns a chart of a HelmRepository, as its archive holds it: inside one directory.
func (f *Fetcher) Chart(ctx context.Context, repository manifest.SourceSpec, login Login, name, version string) (*Tree, error) {
	version = cmp.Or(version, "*")
	if strings.HasPrefix(repository.URL, "oci://") {
		return f.ociChart(ctx, strings.TrimRight(repository.URL, "/")+"/"+name, version, repository.Insecure, login)
	}
	if login.AnyHost = repository.PassCredentials; login == (Login{AnyHost: login.AnyHost}) {
		// The user's own login follows the user's setting, not the manifest's.
		login = helmLogin(repository.URL)
	}
	return f.fetch(ctx, repository.URL, login, []string{"chart", name, version}, func() (*Tree, error) {
		base, err := url.Parse(manifest.WithoutLogin(repository.URL))
		if err != nil {
			return nil, errors.New("not a valid URL")
		}
		login := login.orFrom(repository.URL)
		found, err := f.resolve(cache.KeyOf("chart entry", base.String(), name, version), login, lifetime(version), func() (string, error) {
			return f.findChart(ctx, base, login, name, version)
		})
		var entry chartEntry
		if err == nil {
			err = json.Unmarshal([]byte(found), &entry)
		}
		if err != nil {
			return nil, fmt.Errorf("chart %s: %w", name, err)
		}
		return f.downloadChart(ctx, base, login, entry)
	})
}

func (f *Fetcher) ociChart(ctx context.Context, address, version string, insecure bool, login Login) (*Tree, error) {
	spec := manifest.SourceSpec{URL: address, Insecure: insecure}
	spec.LayerSelector.MediaType, spec.LayerSelector.Operation = chartLayer, "copy"
	if parseVersion(version) != nil {
		spec.Ref.Tag = strings.ReplaceAll(version, "+", "_")
	} else {
		spec.Ref.SemVer = version
	}
	return f.OCI(ctx, spec, login)
}

// findChart returns the entry of the index, as JSON.
func (f *Fetcher) findChart(ctx context.Context, base *url.URL, login Login, name, version string) (string, error) {
	index, err := f.indexes.Do(cache.KeyOf("index", base.String(), login), func() (*chartIndex, error) {
		data, err := f.get(ctx, base.JoinPath("index.yaml").String(), login, maxIndexSize)
		if err != nil {
			return nil, err
		}
		return parseIndex(data)
	})
	if err != nil {
		return "", err
	}
	entries := slices.DeleteFunc(slices.Clone(index.Entries[name]), func(e chartEntry) bool { return len(e.URLs) == 0 })
	if len(entries) == 0 {
		return "", fmt.Errorf("not in the repository's index%s", manifest.DidYouMean(name, manifest.SortedKeys(index.Entries)))
	}
	at := slices.IndexFunc(entries, func(e chartEntry) bool { return e.Version == version })
	if at < 0 {
		slices.SortStableFunc(entries, func(a, b chartEntry) int { return strings.Compare(a.Created, b.Created) })
		versions := make([]string, len(entries))
		for i, entry := range entries {
			versions[i] = entry.Version
		}
		if at, err = highest(versions, version); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(entries[at])
	return string(data), err
}

func parseIndex(data []byte) (*chartIndex, error) {
	index := &chartIndex{}
	decode := yaml.Unmarshal
	if json.Valid(data) {
		decode = json.Unmarshal
	}
	// One odd entry must not spoil the others.
	if err := decode(data, index); index.APIVersion == "" && index.Entries == nil {
		return nil, fmt.Errorf("index.yaml is not a Helm repository index: %w", cmp.Or(err, errors.New("it has no entries")))
	}
	return index, nil
}

func (f *Fetcher) downloadChart(ctx context.Context, base *url.URL, login Login, entry chartEntry) (*Tree, error) {
	address, err := base.JoinPath("/").Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("the index gives a bad URL for version %s", entry.Version)
	}
	if !sameOrigin(address, base) && !login.AnyHost {
		login = Login{CA: login.CA}
	} else if address.RawQuery == "" && sameOrigin(address, base) {
		address.RawQuery = base.RawQuery
	}
	if address.Scheme == "oci" {
		repository, tag := manifest.SplitImage(address.String())
		return f.ociChart(ctx, repository, cmp.Or(tag, entry.Version), false, login)
	}
	return f.downloadArchive(cache.KeyOf("chart", address.String(), entry), func() ([]byte, error) {
		archive, err := f.get(ctx, address.String(), login, MaxArchiveSize)
		if err == nil && entry.Digest != "" {
			err = verify(archive, digest.Digest("sha256:"+strings.TrimPrefix(entry.Digest, "sha256:")))
		}
		return archive, err
	})
}
