package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
)

func TestWait(t *testing.T) {
	now := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		answer
		attempt int
		want    time.Duration // or -1 for no limit
	}{
		"Retry-After":            {answer{429, http.Header{"Retry-After": {"7"}}, nil}, 1, 7 * time.Second},
		"GitHub's primary limit": {answer{403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1030"}}, nil}, 1, 30 * time.Second},
		"GitLab's":               {answer{429, http.Header{"Ratelimit-Remaining": {"0"}, "Ratelimit-Reset": {"1005"}}, nil}, 1, 5 * time.Second},
		"only in words":          {answer{403, nil, []byte(`{"message": "You have exceeded a secondary rate limit"}`)}, 1, time.Minute},
		"again":                  {answer{429, nil, nil}, 2, 2 * time.Minute},
		"a read-only token":      {answer{403, http.Header{"X-Ratelimit-Remaining": {"990"}, "X-Ratelimit-Reset": {"1030"}}, nil}, 1, -1},
		"a fault":                {answer{500, http.Header{"Retry-After": {"7"}}, nil}, 1, -1},
	} {
		got, isLimited := test.wait(test.attempt, now)
		if !isLimited {
			got = -1
		}
		if got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestNextPage(t *testing.T) {
	const address = "https://forge.test/comments?per_page=100"
	for _, test := range []struct {
		header http.Header
		want   string
	}{
		{http.Header{"Link": {`<https://other.test/x?page=1>; rel="prev", <https://other.test/x?page=3>; rel="next"`}}, "https://forge.test/comments?page=3"},
		{http.Header{"X-Next-Page": {"2"}}, address + "&page=2"},
		{http.Header{"X-Next-Page": {""}, "Link": {`<https://forge.test/comments?page=1>; rel="last"`}}, ""},
		{http.Header{"Link": {"<" + address + `>; rel="next"`}}, ""},
		{http.Header{"X-Total-Count": {"300"}}, ""},
	} {
		if got := (answer{header: test.header}).nextPage(address); got != test.want {
			t.Errorf("%v: got %q, want %q", test.header, got, test.want)
		}
	}
}

func TestPostEditsOnlyItsOwnComment(t *testing.T) {
	marker := "<!-- kubectl-flux-local review " + cache.Fingerprint("topic")[:16] + " -->"
	for _, test := range []struct {
		userStatus   int
		viewer, want string
	}{
		{http.StatusForbidden, "", "PATCH /repos/a/b/issues/comments/2"},
		{http.StatusForbidden, "our-app[bot]", "PATCH /repos/a/b/issues/comments/3"},
		{http.StatusForbidden, "new-app[bot]", "POST /repos/a/b/issues/7/comments"},
		{http.StatusBadGateway, "", "GET /user answered 502: Bad Gateway"},
	} {
		written := make(chan string, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/user":
				w.WriteHeader(test.userStatus)
			case r.URL.Path == "/graphql":
				fmt.Fprintf(w, `{"data": {"viewer": {"login": %q}}}`, test.viewer)
			case r.Method == http.MethodGet:
				const comment = `{"id": %d, "body": %q, "user": {"type": "Bot", "login": %q}}`
				fmt.Fprintf(w, "["+comment+","+comment+","+comment+"]", 1, marker, "other-app[bot]", 2, marker, "github-actions[bot]", 3, marker, "our-app[bot]")
			default:
				written <- r.Method + " " + r.URL.Path
				w.WriteHeader(http.StatusNoContent)
			}
		}))
		defer server.Close()
		variables := map[string]string{
			"GITHUB_API_URL": server.URL, "GITHUB_GRAPHQL_URL": server.URL + "/graphql",
			"GITHUB_REPOSITORY": "a/b", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_TOKEN": "token",
		}
		request, err := Find(func(name string) string { return variables[name] })
		if err == nil {
			err = request.Post(t.Context(), "topic", "text", true)
		}
		if err != nil {
			written <- err.Error()
		}
		if got := <-written; !strings.HasSuffix(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
