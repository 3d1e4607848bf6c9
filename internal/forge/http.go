package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
)

const (
	attempts     = 4
	longestWait  = 2 * time.Minute
	firstRetry   = 250 * time.Millisecond
	firstPage    = "per_page=100"
	maxPages     = 200
	maxRedirects = 5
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
	return fmt.Sprintf("%s answered %d: %s", r.request, r.status, manifest.Printable(said))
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
		if err := sleep(ctx, wait); err != nil {
			return got, err
		}
	}
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(wait):
		return nil
	}
}

// mayPass holds for a fault of the server, and for a connection that broke.
func mayPass(err error) bool {
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		return refused.status >= http.StatusInternalServerError
	}
	return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// list yields the items of each page. It ends where a server names a page again.
func (r Request) list(ctx context.Context, address, query string) iter.Seq2[manifest.Object, error] {
	return func(yield func(manifest.Object, error) bool) {
		seen := map[string]bool{"": true}
		for page := address + "?" + query; !seen[page]; {
			if seen[page] = true; len(seen) > maxPages {
				yield(nil, fmt.Errorf("a list has more than %d pages", maxPages))
				return
			}
			var items []manifest.Object
			got, err := r.call(ctx, http.MethodGet, page, nil)
			if err == nil && manifest.FromJSON(got.body, &items) != nil {
				err = fmt.Errorf("GET %s answered with no list", strings.TrimPrefix(address, r.api))
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(items) == 0 || slices.ContainsFunc(items, func(item manifest.Object) bool { return !yield(item, nil) }) {
				return
			}
			page = got.nextPage(page)
		}
	}
}

// send follows a redirect with the same method, where net/http would make a GET of a POST. The token never leaves its host.
func (r Request) send(ctx context.Context, method, address string, body []byte) (answer, error) {
	for range maxRedirects {
		got, err := r.sendOnce(ctx, method, address, body)
		if err != nil || got.status/100 != 3 || got.header.Get("Location") == "" {
			return got, err
		}
		from, _ := url.Parse(address) // it was just sent to
		to, err := from.Parse(got.header.Get("Location"))
		if err != nil {
			return got, errors.New("it redirects to no valid address")
		}
		isUpgrade := to.Scheme == "https" && from.Scheme == "http" && to.Hostname() == from.Hostname()
		if !fetch.SameOrigin(from, to) && !isUpgrade {
			return got, fmt.Errorf("it redirects to %s://%s, which gets no token; give the job that address of the API", to.Scheme, to.Host)
		}
		address = to.String()
	}
	return answer{}, errors.New("too many redirects")
}

func (r Request) sendOnce(ctx context.Context, method, address string, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", fetch.UserAgent)
	client := &http.Client{Timeout: r.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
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
