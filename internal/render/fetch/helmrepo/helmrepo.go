// Package helmrepo gets charts from Helm repositories.
package helmrepo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	yaml "go.yaml.in/yaml/v2"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/oci"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const maxIndexSize = 64 << 20

// Client reads each repository's index once. Set its exported fields before the first use.
type Client struct {
	*fetch.Client
	Registries *oci.Client

	indexes cache.Memo[cache.Key, *chartIndex]
}

type chartIndex struct {
	APIVersion string `yaml:"apiVersion"`
	Entries    map[string][]chartEntry
}

type chartEntry struct {
	Name, Type string
	Version    string
	Created    string
	Digest     string
	URLs       []string
}

// isValid is Helm's validation, as far as an index can fail it.
func (e chartEntry) isValid() bool {
	_, err := semver.NewVersion(e.Version)
	isNamed := e.Name != "" && !strings.Contains(e.Name, "/")
	isChart := isNamed && slices.Contains([]string{"", "application", "library"}, e.Type)
	return err == nil && isChart && len(e.URLs) > 0
}

// Chart returns a chart of a HelmRepository, as its archive holds it: inside one directory.
func (c *Client) Chart(ctx context.Context, repository manifest.SourceSpec, login source.Login, name, version string) (*source.Tree, error) {
	version = cmp.Or(version, "*")
	if strings.HasPrefix(repository.URL, "oci://") {
		return c.Registries.Chart(ctx, strings.TrimRight(repository.URL, "/")+"/"+name, version, repository.Insecure, login)
	}
	login.AnyHost = repository.PassCredentials
	return c.Once(ctx, repository.URL, login, []string{"chart", name, version}, func(login source.Login) (*source.Tree, error) {
		if hasNone := login == (source.Login{AnyHost: login.AnyHost}); hasNone && !login.Untrusted {
			// The user's own login follows the user's setting, not the manifest's.
			login = helmLogin(repository.URL)
		}
		base, err := url.Parse(fetch.Anonymous(repository.URL))
		if err != nil {
			return nil, errors.New("not a valid URL")
		}
		login = login.OrFrom(repository.URL)
		question := cache.KeyOf("chart entry", base.String(), name, version)
		found, err := c.Resolve(question, login, fetch.Lifetime(version), func() (string, error) {
			return c.findChart(ctx, base, login, name, version)
		})
		var entry chartEntry
		if err == nil {
			err = json.Unmarshal([]byte(found), &entry)
		}
		if err != nil {
			return nil, fmt.Errorf("chart %s: %w", name, err)
		}
		tree, err := c.downloadChart(ctx, base, login, entry)
		c.Retract(question, login, err)
		return tree, err
	})
}

// findChart returns the entry of the index, as JSON.
func (c *Client) findChart(ctx context.Context, base *url.URL, login source.Login, name, version string) (string, error) {
	index, err := c.indexes.Do(cache.KeyOf("index", base.String(), login), func() (*chartIndex, error) {
		data, err := c.Get(ctx, base.JoinPath("index.yaml").String(), login, maxIndexSize)
		if err != nil {
			return nil, err
		}
		return parseIndex(data)
	})
	if err != nil {
		return "", err
	}
	entries := lists.Filter(index.Entries[name], func(e chartEntry) bool { return e.isValid() })
	if len(entries) == 0 {
		return "", fetch.NotFound("not in the repository's index" + phrase.DidYouMean(name, manifest.SortedKeys(index.Entries)))
	}
	at := slices.IndexFunc(entries, func(e chartEntry) bool { return e.Version == version })
	if at < 0 {
		slices.SortStableFunc(entries, func(a, b chartEntry) int { return strings.Compare(a.Created, b.Created) })
		versions := make([]string, len(entries))
		for i, entry := range entries {
			versions[i] = entry.Version
		}
		if at, err = fetch.Highest(versions, version); err != nil {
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

func (c *Client) downloadChart(ctx context.Context, base *url.URL, login source.Login, entry chartEntry) (*source.Tree, error) {
	address, err := base.JoinPath("/").Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("the index gives a bad URL for version %s", entry.Version)
	}
	if !fetch.SameOrigin(address, base) && !login.AnyHost {
		login = source.Login{CA: login.CA, Untrusted: login.Untrusted}
	} else if address.RawQuery == "" && fetch.SameOrigin(address, base) {
		address.RawQuery = base.RawQuery
	}
	if address.Scheme == "oci" {
		return nil, fmt.Errorf("the index points at %s, which Flux cannot pull from an HTTP repository; use a HelmRepository of type oci", address.Redacted())
	}
	// Flux never checks the entry's digest, and indexes do go stale.
	return c.Archive(cache.KeyOf("chart", address.String(), entry), login, func() ([]byte, error) {
		return c.GetArchive(ctx, address.String(), login)
	})
}
