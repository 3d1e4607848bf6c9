package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"
)

const (
	attempts    = 4
	longestWait = time.Minute
)

// call returns the address of the next page, or "". It waits out a rate limit, within reason.
func (r Request) call(ctx context.Context, method, address string, body manifest.Object, into any) (next string, err error) {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // it is plain data
	}
	for attempt := 1; ; attempt++ {
		status, header, answer, err := r.send(ctx, method, address, data)
		wait, isLimited := waitFor(status, header)
		switch {
		case err != nil:
			return "", err
		case status/100 == 2:
			return nextPage(address, header), manifest.FromJSON(answer, into)
		case isLimited && attempt < attempts && wait <= longestWait:
		case status == http.StatusForbidden && !isLimited:
			return "", ErrReadOnly
		default:
			return "", fmt.Errorf("%s %s: the forge answered %d %s", method, strings.TrimPrefix(address, r.api), status, http.StatusText(status))
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func (r Request) send(ctx context.Context, method, address string, body []byte) (status int, header http.Header, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", fetch.UserAgent)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return 0, nil, nil, fetch.WithoutRequest(err)
	}
	defer response.Body.Close()
	answer, err = fetch.ReadAtMost(response.Body, response.ContentLength, 128<<20)
	return response.StatusCode, response.Header, answer, err
}

// waitFor reads the headers by which the forges say that a limit is reached. GitHub says so with 403 too.
func waitFor(status int, header http.Header) (wait time.Duration, isLimited bool) {
	if status != http.StatusTooManyRequests && status != http.StatusForbidden {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(cmp.Or(header.Get("X-Ratelimit-Reset"), header.Get("Ratelimit-Reset")), 10, 64)
	if err == nil && cmp.Or(header.Get("X-Ratelimit-Remaining"), header.Get("Ratelimit-Remaining")) == "0" {
		return time.Until(time.Unix(reset, 0)), true
	}
	return longestWait, status == http.StatusTooManyRequests
}

// nextPage takes only the query of a link, so that the token stays with its own host.
func nextPage(address string, header http.Header) string {
	link := regexp.MustCompile(`<[^>?]*\?([^>]*)>\s*;\s*rel="next"`).FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	path, query, _ := strings.Cut(address, "?")
	if link == nil || link[1] == query {
		return ""
	}
	return path + "?" + link[1]
}
