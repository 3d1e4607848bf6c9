package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// thread stands in for the comments of one pull request, on any of the forges.
type thread struct {
	list, edit string
	// author is the field that names who wrote a comment. The token is that of the user 1, unless it is a job's.
	author, jobUser string

	mu       sync.Mutex
	comments []map[string]any
	status   int // of the next write, or of every write if it is 500
}

func (th *thread) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	th.mu.Lock()
	defer th.mu.Unlock()
	var sent map[string]any
	_ = json.NewDecoder(r.Body).Decode(&sent)
	id, _ := strconv.Atoi(path.Base(r.URL.Path))
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer token", utf8.RuneCountInString(fmt.Sprint(sent["body"])) > 65_536:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case strings.HasPrefix(r.URL.Path, "/moved/"):
		http.Redirect(w, r, strings.TrimPrefix(r.RequestURI, "/moved"), http.StatusMovedPermanently)
	case route == "GET /repos/team/fleet/pulls":
		fmt.Fprint(w, `[{"number": 6, "head": {"sha": "abc", "repo": {"full_name": "other/fleet"}}}, {"number": 7, "head": {"sha": "abc", "repo": {"full_name": "fork/fleet"}}}]`)
	case route == "GET /user" && th.jobUser == "":
		fmt.Fprint(w, `{"id": 1}`)
	case route == "GET "+th.list:
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, th.list, (page+1)%len(th.comments))) // it never ends
		_ = json.NewEncoder(w).Encode(th.comments[page : page+1])
	case r.Method == http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	case th.status != 0:
		if th.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "0")
		}
		w.WriteHeader(th.status)
		if th.status != http.StatusInternalServerError {
			th.status = 0
		}
	case route == "POST "+th.list:
		th.comments = append(th.comments, map[string]any{"id": len(th.comments), "body": sent["body"], th.author: map[string]any{"id": 1, "login": th.jobUser}})
		fmt.Fprint(w, "{}")
	case strings.HasPrefix(route, th.edit):
		th.comments[id]["body"] = sent["body"]
		fmt.Fprint(w, "{}")
	default:
		http.NotFound(w, r)
	}
}

func TestReviewKeepsOneComment(t *testing.T) {
	t.Parallel()
	const issues, notes = "/repos/team/fleet/issues/", "/projects/3/merge_requests/7/notes"
	for variables, th := range map[string]*thread{
		"GITHUB_API_URL=API GITHUB_REPOSITORY=team/fleet GITHUB_REF=refs/pull/7/merge GITHUB_TOKEN=token": {
			list: issues + "7/comments", edit: "PATCH " + issues + "comments/", author: "user", jobUser: "github-actions[bot]",
		},
		"FORGEJO_API_URL=API FORGEJO_REPOSITORY=team/fleet FORGEJO_REF=refs/pull/7/head FORGEJO_TOKEN=token": {
			list: issues + "7/comments", edit: "PATCH " + issues + "comments/", author: "user", jobUser: "forgejo-actions",
		},
		"CI_API_V4_URL=API CI_PROJECT_ID=3 CI_MERGE_REQUEST_IID=7 GITLAB_TOKEN=token": {list: notes, edit: "PUT " + notes + "/", author: "author"},
	} {
		th.comments = []map[string]any{{"id": 0, "body": "a remark", th.author: map[string]any{"id": 2, "login": "someone"}}}
		server := httptest.NewServer(th)
		defer server.Close()
		s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm a b: c"})
		s.env = slices.DeleteFunc(s.env, regexp.MustCompile(`^(GITHUB|GH|CI|GITLAB|GITEA|FORGEJO)_`).MatchString) // of the job that runs this test
		s.env = append(s.env, strings.Fields(strings.Replace(variables, "=API", "="+server.URL+"/moved", 1))...)
		post := func(text string, status int) outcome {
			th.mu.Lock()
			th.status = status
			th.mu.Unlock()
			s.write(map[string]string{"apps/a.yaml": text})
			return s.exec(plugin, "review", "--post")
		}
		post(`@cm a b: "first\n/merge\n@someone"`, http.StatusTooManyRequests)
		if len(th.comments) != 2 || regexp.MustCompile(`(?m)^ */merge`).MatchString(fmt.Sprint(th.comments[1]["body"])) {
			t.Fatalf("%s: %v", variables, th.comments)
		}
		th.comments[0]["body"] = th.comments[1]["body"] // a person quotes it, marker and all
		var many strings.Builder
		for i := range 400 {
			fmt.Fprintf(&many, "@pvc %s-%d\n", strings.Repeat("long", 50), i)
		}
		post(many.String(), http.StatusBadGateway)
		wantText(t, fmt.Sprint(th.comments[0]["body"]), "first")
		wantText(t, fmt.Sprint(th.comments[len(th.comments)-1]["body"], len(th.comments)), "longlong", "\n2")
		if got := post("@cm a b: fork", http.StatusForbidden); got.status != 0 || !strings.Contains(got.stderr, "warning: no comment was posted") {
			t.Errorf("on a fork: %+v", got)
		}
		if got := post("@cm a b: down", http.StatusInternalServerError); got.status != 2 || !strings.Contains(got.stderr, "the comment on pull request 7 was not posted to ") {
			t.Errorf("with the forge down: %+v", got)
		}
	}
}

func TestPostingKeepsToTheTimeout(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm a b: c"})
	result := s.work + "/result.json"
	_ = writeFile(result, s.must(plugin, "review", "-o", "json"))
	s.env = append(s.env, "CI_API_V4_URL="+server.URL, "CI_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=7", "GITLAB_TOKEN=token")
	if got := s.exec(plugin, "review", "--merge", result, "--post", "--timeout=50ms"); got.status != 2 || !strings.Contains(got.stderr, "was not posted to GitLab") {
		t.Errorf("%+v", got)
	}
}
