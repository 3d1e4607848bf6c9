// Package forge keeps a comment up to date on a pull request of GitHub, GitLab, Forgejo or Gitea.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// MaxBytes is what a comment may hold on every forge, less room for its marker. GitHub's limit is 65,536 characters.
const MaxBytes = 60_000

// The reasons for which no comment is made, through no fault.
var (
	ErrReadOnly  = errors.New("the token may not comment, as is usual for a fork")
	ErrNoRequest = errors.New("this job runs for no pull request")
)

// Request is a pull or merge request, and how to reach its comments.
type Request struct {
	// Timeout limits each call.
	Timeout time.Duration

	forge, api, token string
	// number is "" after a fork's workflow, whose event has none. run is then that workflow's run, and pulls lists the requests.
	number, pulls string
	run           manifest.Object
	// comments is where they are listed and made, and comment is followed by an ID. In both, NUMBER stands for the request's.
	comments, comment, editMethod string
	// jobUsers are the logins under which a job's own token writes.
	jobUsers []string
	// graphQL is GitHub's other API, or "".
	graphQL string
}

// Find reads the variables of GitLab CI, Forgejo or Gitea Actions, or GitHub Actions.
func Find(getenv func(string) string) (Request, error) {
	first := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, getenv(name))
		}
		return value
	}
	if api := getenv("CI_API_V4_URL"); api != "" {
		number := getenv("CI_MERGE_REQUEST_IID")
		notes := "/projects/" + url.PathEscape(first("CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID")) + "/merge_requests/NUMBER/notes"
		r := Request{forge: "GitLab", number: number, api: api, token: getenv("GITLAB_TOKEN"), comments: notes, comment: notes + "/", editMethod: http.MethodPut}
		return r, r.check("GITLAB_TOKEN")
	}
	repository := first("FORGEJO_REPOSITORY", "GITHUB_REPOSITORY")
	if repository == "" {
		return Request{}, errors.New("--post works in GitHub Actions, GitLab CI, and Forgejo or Gitea Actions, and none of their variables is set")
	}
	event := eventOf(getenv)
	r := Request{
		forge: "GitHub", number: numberOf(event, first("FORGEJO_REF", "GITHUB_REF")), pulls: "/repos/" + repository + "/pulls",
		api: cmp.Or(first("FORGEJO_API_URL", "GITHUB_API_URL"), "https://api.github.com"), token: first("FORGEJO_TOKEN", "GITEA_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"),
		comments: "/repos/" + repository + "/issues/NUMBER/comments", comment: "/repos/" + repository + "/issues/comments/",
		editMethod: http.MethodPatch, jobUsers: []string{"github-actions[bot]"}, graphQL: getenv("GITHUB_GRAPHQL_URL"),
	}
	if first("FORGEJO_ACTIONS", "GITEA_ACTIONS", "FORGEJO_API_URL") != "" {
		r.jobUsers = []string{"forgejo-actions", "gitea-actions"}
		r.graphQL = ""
		r.forge = "Forgejo or Gitea"
	}
	if run := event.Map("workflow_run"); run.Text("event") == "pull_request" {
		r.run = run
	}
	return r, r.check("GITHUB_TOKEN or FORGEJO_TOKEN")
}

func (r Request) check(tokenVariable string) error {
	if _, err := strconv.Atoi(r.number); err != nil && r.run == nil {
		return ErrNoRequest
	}
	if r.token == "" { // a fork's job gets no secrets
		return fmt.Errorf("%w: %s is not set", ErrReadOnly, tokenVariable)
	}
	return nil
}

func numberOf(event manifest.Object, ref string) string {
	number := cmp.Or(manifest.Scalar(event.Get("pull_request", "number")), manifest.Scalar(event["number"]))
	if rest, isPull := strings.CutPrefix(ref, "refs/pull/"); isPull && number == "" {
		number, _, _ = strings.Cut(rest, "/")
	}
	return number
}

// Post keeps one comment for each topic up to date. With no news it edits an old comment, but makes no new one.
// After a passing fault it starts again, since a comment may have been made all the same.
func (r Request) Post(ctx context.Context, topic, text string, hasNews bool) error {
	marker := "<!-- kubectl-flux-local review " + cache.Fingerprint(topic)[:16] + " -->\n"
	for attempt := 1; ; attempt++ {
		err := r.post(ctx, marker, text, hasNews)
		switch {
		case err == nil || errors.Is(err, ErrReadOnly) || errors.Is(err, ErrNoRequest):
			return err
		case attempt == attempts || !mayPass(err):
			return fmt.Errorf("the comment on %s was not posted to %s at %s: %w", r.name(), r.forge, secret.WithoutLogin(r.api), err)
		}
		if err := sleep(ctx, firstRetry<<(attempt-1)); err != nil {
			return err
		}
	}
}

func (r Request) name() string {
	if r.number == "" {
		return "the pull request"
	}
	return "pull request " + r.number
}

func (r Request) post(ctx context.Context, marker, text string, hasNews bool) (err error) {
	if r.run != nil {
		if r.number, err = r.numberOfRun(ctx); err != nil {
			return err
		}
	}
	r.comments = strings.Replace(r.comments, "/NUMBER/", "/"+r.number+"/", 1)
	r.comment = strings.Replace(r.comment, "/NUMBER/", "/"+r.number+"/", 1)
	id, err := r.ownComment(ctx, marker)
	body := manifest.Object{"body": marker + text}
	switch {
	case err != nil:
	case id != "":
		_, err = r.call(ctx, r.editMethod, r.api+r.comment+url.PathEscape(id), body)
	case hasNews:
		_, err = r.call(ctx, http.MethodPost, r.api+r.comments, body)
	}
	return err
}

// numberOfRun asks the forge for the open request whose head the workflow ran on. Nothing that the workflow wrote has a say.
func (r Request) numberOfRun(ctx context.Context) (string, error) {
	from := r.run.Text("head_repository", "full_name")
	owner, _, _ := strings.Cut(from, "/")
	query := url.Values{"state": {"open"}, "head": {owner + ":" + r.run.Text("head_branch")}}
	for pull, err := range r.list(ctx, r.api+r.pulls, query.Encode()+"&"+firstPage) {
		if err != nil {
			return "", err
		}
		if pull.Text("head", "sha") == r.run.Text("head_sha") && strings.EqualFold(pull.Text("head", "repo", "full_name"), from) {
			return manifest.Scalar(pull["number"]), nil
		}
	}
	return "", fmt.Errorf("%w: none is open at %.10s", ErrNoRequest, r.run.Text("head_sha"))
}

// ownComment goes by the author too, since anyone can copy a marker.
func (r Request) ownComment(ctx context.Context, marker string) (id string, err error) {
	isSelf, err := r.identify(ctx)
	if err != nil {
		return "", err
	}
	for comment, err := range r.list(ctx, r.api+r.comments, firstPage) {
		if err != nil {
			return "", err
		}
		isOwn := isSelf(comment.Map("user")) || isSelf(comment.Map("author"))
		if isOwn && strings.HasPrefix(comment.Text("body"), strings.TrimSpace(marker)) {
			return manifest.Scalar(comment["id"]), nil
		}
	}
	return "", nil
}

// identify returns a test for the user that the token writes as. The token of a job or of an app is refused that question.
func (r Request) identify(ctx context.Context) (isSelf func(user manifest.Object) bool, err error) {
	got, err := r.call(ctx, http.MethodGet, r.api+"/user", nil)
	if err != nil && got.status/100 != 4 {
		return nil, err
	}
	var self manifest.Object
	_ = manifest.FromJSON(got.body, &self) // a refusal has no ID
	if id := manifest.Scalar(self["id"]); id != "" {
		return func(user manifest.Object) bool { return manifest.Scalar(user["id"]) == id }, nil
	}
	logins := r.jobUsers
	if login := r.viewer(ctx); login != "" {
		logins = []string{strings.TrimSuffix(login, "[bot]") + "[bot]"}
	}
	return func(user manifest.Object) bool { return slices.Contains(logins, user.Text("login")) }, nil
}

// viewer is the login of a GitHub app's token, or "".
func (r Request) viewer(ctx context.Context) string {
	if r.graphQL == "" {
		return ""
	}
	got, _ := r.call(ctx, http.MethodPost, r.graphQL, manifest.Object{"query": "{viewer {login}}"}) // without it, the token counts as a job's
	var fields manifest.Object
	_ = manifest.FromJSON(got.body, &fields)
	return fields.Text("data", "viewer", "login")
}
