// Package fetch has what every kind of remote source shares: logins, HTTP, versions and the cache of downloads.
package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Error is a source that could not be had.
type Error struct {
	URL string
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot fetch %s: %v", e.URL, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Client gets remote sources, each at most once in a run. Set its fields before the first use.
type Client struct {
	Kit     *tools.Kit
	Offline bool
	Refresh bool          // resolve every reference again
	Timeout time.Duration // for one request, retries included

	trees   cache.Memo[cache.Key, *source.Tree]
	answers cache.Memo[cache.Key, string]
	clients cache.Memo[cache.Key, *http.Client]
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
func (c *Client) Once(ctx context.Context, address string, login Login, request any, get func() (*source.Tree, error)) (*source.Tree, error) {
	return c.trees.Do(cache.KeyOf("tree", address, request, login), func() (*source.Tree, error) {
		shown := manifest.WithoutLogin(address)
		tree, err := get()
		switch {
		case err == nil:
			return tree, nil
		case errors.Is(err, errOffline):
			return nil, model.Skip{Cause: model.NotCached, Name: shown}
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		cause := manifest.Redact(strings.ReplaceAll(err.Error(), address, shown), login.secrets(address))
		return nil, &Error{shown, errors.New(cause)}
	})
}

type storedAnswer struct {
	Value string
	Time  time.Time
}

// Resolve answers a question about a remote. Offline, an answer of any age will do.
func (c *Client) Resolve(question cache.Key, login Login, holdsFor time.Duration, ask func() (string, error)) (string, error) {
	return c.answers.Do(cache.KeyOf("answer", question, login), func() (string, error) {
		var stored storedAnswer
		if data, ok := c.Kit.Store.Get(cache.Downloads, question); ok && json.Unmarshal(data, &stored) == nil {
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
			c.Kit.Store.Put(cache.Downloads, question, data)
		}
		return value, err
	})
}

// Retract drops a stored answer that led to an error, so that the next run asks again and finds what the server has mended.
func (c *Client) Retract(question cache.Key, err error) {
	if err != nil && !c.Offline {
		c.Kit.Store.Remove(cache.Downloads, question)
	}
}

// Content returns content that never changes under its key. Only a whole download is stored.
func (c *Client) Content(key cache.Key, get func() ([]byte, error)) ([]byte, error) {
	if data, ok := c.Kit.Store.Get(cache.Downloads, key); ok {
		return data, nil
	}
	if c.Offline {
		return nil, errOffline
	}
	data, err := get()
	if err == nil {
		c.Kit.Store.Put(cache.Downloads, key, data)
	}
	return data, err
}

// Archive is Content for a .tar.gz. One that does not unpack is not stored.
func (c *Client) Archive(key cache.Key, get func() ([]byte, error)) (*source.Tree, error) {
	var tree *source.Tree
	archive, err := c.Content(key, func() ([]byte, error) {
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
