package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
)

const (
	attempts    = 4
	longestWait = 2 * time.Minute
	firstPage   = "per_page=100"
)

// answer is what a forge says to a request.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// refusal is an answer that is no success.
type refusal struct {
	request string
	answer
}

func (r refusal) Error() string {
	var fields manifest.Object
	_ = manifest.FromJSON(r.body, &fields) // a proxy answers in HTML
	said := cmp.Or(manifest.Scalar(fields["message"]), http.StatusText(r.status))
	return fmt.Sprintf("%s: the forge answered %d: %s", r.request, r.status, manifest.Printable(said))
}

// call waits out a rate limit, within reason.
func (r Request) call(ctx context.Context, method, address string, body manifest.Object) (answer, error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // it is plain data
	}
	for attempt := 1; ; attempt++ {
		got, err := r.send(ctx, method, address, data)
		if err != nil || got.status/100 == 2 {
			return got, err
		}
		wait, isLimited := got.wait(attempt, time.Now())
		if got.status == http.StatusForbidden && !isLimited {
			return got, ErrReadOnly
		}
		if !isLimited || attempt == attempts || wait > longestWait {
			return got, refusal{method + " " + strings.TrimPrefix(address, r.api), got}
		}
		select {
		case <-ctx.Done():
			return got, context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func (r Request) send(ctx context.Context, method, address string, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", fetch.UserAgent)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return answer{}, fetch.WithoutRequest(err)
	}
	defer response.Body.Close()
	data, err := fetch.ReadAtMost(response.Body, response.ContentLength, 128<<20)
	return answer{response.StatusCode, response.Header, data}, err
}

// wait reads how a forge says that a limit is reached. GitHub says so with 403 too, and for
// a secondary limit perhaps only in words. It then asks for a minute, and for longer each time.
func (a answer) wait(attempt int, now time.Time) (wait time.Duration, isLimited bool) {
	if a.status != http.StatusTooManyRequests && a.status != http.StatusForbidden {
		return 0, false
	}
	if seconds, err := strconv.Atoi(a.header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	limit := func(name string) string {
		return cmp.Or(a.header.Get("X-Ratelimit-"+name), a.header.Get("Ratelimit-"+name))
	}
	if reset, err := strconv.ParseInt(limit("Reset"), 10, 64); err == nil && limit("Remaining") == "0" {
		return time.Unix(reset, 0).Sub(now), true
	}
	if a.status == http.StatusTooManyRequests || bytes.Contains(a.body, []byte("rate limit")) {
		return time.Minute << (attempt - 1), true
	}
	return 0, false
}

// nextPage takes only the query of a link, so that the token stays with its own host. Forgejo and Gitea send all comments at once.
func (a answer) nextPage(address string) string {
	link := regexp.MustCompile(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`).FindStringSubmatch(strings.Join(a.header.Values("Link"), ","))
	path, query, _ := strings.Cut(address, "?")
	next := query
	if number := a.header.Get("X-Next-Page"); number != "" {
		next = firstPage + "&page=" + url.QueryEscape(number)
	}
	if link != nil {
		next = link[1]
	}
	if next == query {
		return ""
	}
	return path + "?" + next
}
