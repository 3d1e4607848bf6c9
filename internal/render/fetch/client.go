// Package fetch has what every kind of remote source shares: logins, HTTP, versions and the cache of downloads.
package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Error is a source that could not be had.
type Error struct {
	URL string
	Err error
	// IsAbsent is true if the server says that there is no such thing.
	IsAbsent bool
}

func (e *Error) Error() string { return fmt.Sprintf("cannot fetch %s: %v", e.URL, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Client gets remote sources, each at most once in a run. Set its fields before the first use.
type Client struct {
	Kit     *tools.Kit
	Offline bool
	Refresh bool          // resolve every reference again
	Timeout time.Duration // for one request, retries included
	// Trust is nil unless the change is untrusted.
	Trust *Trust
	// CheckAddress, if set, takes the place of the function of that name, so that a test's own server can count as public.
	CheckAddress func(to netip.AddrPort, untrusted bool) error

	trees     cache.Memo[cache.Key, *source.Tree]
	downloads cache.Memo[cache.Key, []byte]
	answers   cache.Memo[cache.Key, string]
	clients   cache.Memo[cache.Key, *http.Client]
}

// How long the answer to "what does this reference name?" holds.
const (
	ThisRun time.Duration = 0
	ADay                  = 24 * time.Hour
	ForGood time.Duration = math.MaxInt64
)

// Lifetime is a day for an exact version, which is rarely moved, and one run for anything else.
func Lifetime(tag string) time.Duration {
	if ParseVersion(strings.ReplaceAll(tag, "_", "+")) != nil {
		return ADay
	}
	return ThisRun
}

var errOffline = errors.New("offline")

// Once gets a source once in a run. It names the source in any error, and keeps credentials out of it.
// get must use the login that it is handed, which says whether the address is trusted.
func (c *Client) Once(ctx context.Context, address string, login source.Login, request any, get func(source.Login) (*source.Tree, error)) (*source.Tree, error) {
	login.Untrusted = !c.Trust.Allows(address)
	return c.trees.Do(cache.KeyOf("tree", address, request, login), func() (*source.Tree, error) {
		shown := secret.WithoutLogin(address)
		if _, err := url.Parse(address); err != nil && shown != address {
			return nil, &Error{URL: shown, Err: errors.New("it is no valid URL; percent-encode its password, or better move that to a secretRef")}
		}
		tree, err := get(login)
		switch {
		case err == nil:
			return tree, nil
		case errors.Is(err, errOffline):
			return nil, model.Skip{Cause: model.NotCached, Name: shown}
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, ErrLinkLocal):
			return nil, model.Skip{Cause: model.AddressRefused, Name: shown, Detail: ErrLinkLocal.Error()}
		case errors.Is(err, ErrPrivate): // the rest of the message would name the address
			err = ErrPrivate
		}
		cause := secret.Redact(strings.ReplaceAll(err.Error(), address, shown), secretsOf(login, address))
		if login.Untrusted { // Flux, with its own login and network, may well fetch it
			return nil, model.Skip{Cause: model.AddressUntrusted, Name: shown, Detail: cause}
		}
		return nil, &Error{URL: shown, Err: errors.New(cause), IsAbsent: errors.Is(err, ErrNotFound)}
	})
}

type storedAnswer struct {
	Value string
	Time  time.Time
}

// Resolve answers a question about a remote. Offline, an answer of any age will do.
func (c *Client) Resolve(question cache.Key, login source.Login, holdsFor time.Duration, ask func() (string, error)) (string, error) {
	question = scoped(login, question)
	return c.answers.Do(cache.KeyOf("answer", question, login), func() (string, error) {
		var stored storedAnswer
		if data, ok := c.Kit.Store.Get(store.Downloads, question); ok && json.Unmarshal(data, &stored) == nil {
			fresh := !c.Refresh && time.Since(stored.Time).Abs() < holdsFor
			if c.Offline || fresh {
				return stored.Value, nil
			}
		}
		if c.Offline {
			return "", errOffline
		}
		value, err := ask()
		if data, encodeErr := json.Marshal(storedAnswer{value, time.Now()}); err == nil && encodeErr == nil {
			c.Kit.Store.Put(store.Downloads, question, data)
		}
		return value, err
	})
}

// Retract drops a stored answer that led to an error, so that the next run asks again and finds what the server has mended.
func (c *Client) Retract(question cache.Key, login source.Login, err error) {
	if err != nil && !c.Offline {
		c.Kit.Store.Remove(store.Downloads, scoped(login, question))
	}
}

// Content returns content that never changes under its key. Only a whole download is stored.
func (c *Client) Content(key cache.Key, login source.Login, get func() ([]byte, error)) ([]byte, error) {
	if data, ok := c.Kit.Store.Get(store.Downloads, scoped(login, key)); ok {
		return data, nil
	}
	if c.Offline {
		return nil, errOffline
	}
	// Two references, such as a version and a range, may lead to it at the same time.
	return c.downloads.Do(cache.KeyOf("download", key, login), func() ([]byte, error) {
		data, err := get()
		if err == nil {
			c.Keep(key, login, data)
		}
		return data, err
	})
}

// Keep stores content that was downloaded on the way to something else.
func (c *Client) Keep(key cache.Key, login source.Login, data []byte) {
	c.Kit.Store.Put(store.Downloads, scoped(login, key), data)
}

// Archive is Content for a .tar.gz. One that does not unpack is not stored.
func (c *Client) Archive(key cache.Key, login source.Login, get func() ([]byte, error)) (*source.Tree, error) {
	var tree *source.Tree
	archive, err := c.Content(key, login, func() ([]byte, error) {
		archive, err := get()
		if err == nil {
			tree, err = source.Unpack(archive)
		}
		return archive, err
	})
	if err != nil || tree != nil {
		return tree, err
	}
	return source.Unpack(archive)
}
