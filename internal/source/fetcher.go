package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// SkipError is something that was not rendered, through no fault in the repository.
type SkipError struct{ Reason string }

func (e *SkipError) Error() string { return e.Reason }

// Skip returns a SkipError.
func Skip(format string, args ...any) error { return &SkipError{fmt.Sprintf(format, args...)} }

// FetchError is a source that could not be had.
type FetchError struct {
	URL string
	Err error
}

func (e *FetchError) Error() string { return fmt.Sprintf("cannot fetch %s: %v", e.URL, e.Err) }
func (e *FetchError) Unwrap() error { return e.Err }

// Fetcher gets remote sources, each at most once in a run. Set its fields before the first use.
type Fetcher struct {
	Kit            *tools.Kit
	Offline        bool
	Refresh        bool          // resolve every reference again
	Timeout        time.Duration // for one request, retries included
	RegistryConfig string        // a file of registry logins, tried before the user's others

	trees      cache.Memo[cache.Key, *Tree]
	answers    cache.Memo[cache.Key, string]
	indexes    cache.Memo[cache.Key, *chartIndex]
	clients    cache.Memo[cache.Key, *http.Client]
	registries cache.Memo[cache.Key, *auth.Client]
	logins     cache.Memo[string, auth.Credential]
}

// How long the answer to "what does this reference name?" holds.
const (
	thisRun time.Duration = 0
	aDay                  = 24 * time.Hour
	forGood time.Duration = math.MaxInt64
)

// lifetime is a day for an exact version, which is rarely moved, and one run for anything else.
func lifetime(tag string) time.Duration {
	if parseVersion(strings.ReplaceAll(tag, "_", "+")) != nil {
		return aDay
	}
	return thisRun
}

var errOffline = errors.New("offline")

// fetch names the source in any error, and keeps credentials out of it.
func (f *Fetcher) fetch(ctx context.Context, address string, login Login, request any, get func() (*Tree, error)) (*Tree, error) {
	return f.trees.Do(cache.KeyOf("tree", address, request, login), func() (*Tree, error) {
		shown := manifest.WithoutLogin(address)
		if described, _ := json.Marshal(request); manifest.HasStandIn(address + string(described)) {
			return nil, Skip("the address or version of %s comes from a value that is not in Git", shown)
		}
		tree, err := get()
		switch {
		case err == nil:
			return tree, nil
		case errors.Is(err, errOffline):
			return nil, Skip("%s is not in the cache, and --offline is set", shown)
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		cause := manifest.Redact(strings.ReplaceAll(err.Error(), address, shown), login.secrets(address))
		return nil, &FetchError{shown, errors.New(cause)}
	})
}

type storedAnswer struct {
	Value string
	Time  time.Time
}

// resolve answers a question about a remote. Offline, an answer of any age will do.
func (f *Fetcher) resolve(question cache.Key, login Login, holdsFor time.Duration, ask func() (string, error)) (string, error) {
	return f.answers.Do(cache.KeyOf("answer", question, login), func() (string, error) {
		var stored storedAnswer
		if data, ok := f.Kit.Store.Get(cache.Downloads, question); ok && json.Unmarshal(data, &stored) == nil {
			if f.Offline || !f.Refresh && time.Since(stored.Time).Abs() < holdsFor {
				return stored.Value, nil
			}
		}
		if f.Offline {
			return "", errOffline
		}
		value, err := ask()
		if data, encodeErr := json.Marshal(storedAnswer{value, time.Now()}); err == nil && encodeErr == nil {
			f.Kit.Store.Put(cache.Downloads, question, data)
		}
		return value, err
	})
}

// download returns content that never changes under its key. Only a whole download is stored.
func (f *Fetcher) download(key cache.Key, get func() ([]byte, error)) ([]byte, error) {
	if data, ok := f.Kit.Store.Get(cache.Downloads, key); ok {
		return data, nil
	}
	if f.Offline {
		return nil, errOffline
	}
	data, err := get()
	if err == nil {
		f.Kit.Store.Put(cache.Downloads, key, data)
	}
	return data, err
}

// downloadArchive is download for a .tar.gz. One that does not unpack is not stored.
func (f *Fetcher) downloadArchive(key cache.Key, get func() ([]byte, error)) (*Tree, error) {
	var tree *Tree
	archive, err := f.download(key, func() ([]byte, error) {
		archive, err := get()
		if err == nil {
			tree, err = Unpack(archive)
		}
		return archive, err
	})
	if err != nil || tree != nil {
		return tree, err
	}
	return Unpack(archive)
}

// parseVersion wants three numeric parts, as Flux does. It returns nil for anything else.
func parseVersion(tag string) *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	if err != nil {
		return nil
	}
	return version
}

// highest returns the index of the highest version in the range. Of equal ones it takes the last.
func highest(versions []string, wanted string) (int, error) {
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return 0, fmt.Errorf("%q is no version or range", wanted)
	}
	at := -1
	var best *semver.Version
	for i, text := range versions {
		if version := parseVersion(text); version != nil && constraint.Check(version) && (best == nil || !version.LessThan(best)) {
			at, best = i, version
		}
	}
	if best == nil {
		return 0, fmt.Errorf("no version matches %s", wanted)
	}
	return at, nil
}
