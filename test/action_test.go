//go:build packaging

package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// forge stands in for the part of GitHub's API that holds a pull request's comments.
type forge struct {
	mu       sync.Mutex
	comments []map[string]any
	readOnly bool // as for a fork's token
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var sent map[string]any
	_ = json.NewDecoder(r.Body).Decode(&sent)
	id, _ := strconv.Atoi(path.Base(r.URL.Path))
	switch route := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/repos/team/fleet/issues/"); {
	case r.Header.Get("Authorization") != "Bearer token" || f.readOnly && r.Method != http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	case route == "GET 7/comments":
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		_ = json.NewEncoder(w).Encode(append([]map[string]any{}, f.comments[min(len(f.comments), 100*page-100):min(len(f.comments), 100*page)]...))
	case route == "POST 7/comments":
		f.comments = append(f.comments, map[string]any{"id": len(f.comments), "body": sent["body"], "user": map[string]any{"type": "Bot"}})
	case strings.HasPrefix(route, "PATCH comments/"):
		f.comments[id]["body"] = sent["body"]
	default:
		http.NotFound(w, r)
	}
}

func TestPackagingActionKeepsOneComment(t *testing.T) {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@cm web state: base\n@pvc data"})
	upstream, base := s.repo, strings.TrimSpace(s.must("git", "rev-parse", "HEAD"))
	api := &forge{}
	for id := range 100 { // so that ours is on the second page
		api.comments = append(api.comments, map[string]any{"id": id, "body": "a remark", "user": map[string]any{"type": "User", "login": "someone"}})
	}
	server := httptest.NewServer(api)
	defer server.Close()
	_ = writeFile(s.work+"/event.json", `{"pull_request": {"number": 7, "base": {"sha": "`+base+`"}}}`)
	s.env = append(s.env, "GITHUB_API_URL="+server.URL, "GITHUB_REPOSITORY=team/fleet", "GITHUB_EVENT_PATH="+s.work+"/event.json",
		"GITHUB_OUTPUT="+s.work+"/output", "GITHUB_STEP_SUMMARY="+s.work+"/summary", "INPUT_TOKEN=token", "INPUT_COMMENT=true", "INPUT_PATH=clusters/prod")
	push := func(name, content string) outcome {
		s.repo = upstream
		s.write(map[string]string{"apps/all.yaml": content})
		s.commit()
		s.must("git", "clone", "-q", "--depth=1", "file://"+upstream, s.work+"/"+name)
		s.repo = s.work + "/" + name
		return s.exec(inProject("action/run.sh"), "diff")
	}

	for _, state := range []string{"first", "second"} {
		if got := push(state, "@cm web state: "+state+"\n@pvc data"); got.status != 0 || len(api.comments) != 101 {
			t.Fatalf("%d comments after %+v", len(api.comments), got)
		}
		for _, text := range []string{fmt.Sprint(api.comments[100]["body"]), s.read("output"), s.read("summary")} {
			wantText(t, text, "-  state: base\n+  state: "+state)
		}
		api.comments[0]["body"] = api.comments[100]["body"] // a person quotes it, marker and all
	}

	api.readOnly = true
	if got := push("fork", "@cm web state: fork\n@pvc data"); got.status != 0 || !strings.Contains(got.stdout, "::warning::Could not comment") {
		t.Errorf("on a fork: %+v", got)
	}
	s.env = append(s.env, "INPUT_FAIL_ON=delete")
	if got := push("deletion", "@cm web state: base"); got.status != 1 {
		t.Errorf("with a gate: %+v", got)
	}
	s.wantNoLitter()
}

func TestPackagingActionWithTwoCheckouts(t *testing.T) {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@hr echo values: {state: before}"})
	s.must("sh", "-c", "git clone -q . ../live && git clone -q . ../pr")
	s.repo = s.work
	s.write(map[string]string{"pr/apps/all.yaml": "@hr echo values: {state: after}, dependsOn: [{name: absent}]"})
	s.env = append(s.env, "GITHUB_OUTPUT="+s.work+"/output", "GITHUB_STEP_SUMMARY="+s.work+"/summary", "INPUT_RESOURCE=helmrelease", "INPUT_STRIP_ATTRS=$(touch ran)")
	s.must(inProject("action/run.sh"), "diff")
	wantText(t, s.read("output"), "diff<<", theEdit)

	s.repo += "/pr"
	if got := s.exec(inProject("action/run.sh"), "test"); got.status != 1 || !strings.Contains(got.stdout, "::error file=apps/all.yaml") {
		t.Errorf("%+v", got)
	}
	wantText(t, s.read("summary"), "[missing-dependency]")
	if _, err := os.Stat(s.work + "/ran"); err == nil {
		t.Error("an input was run")
	}
}

func TestPackagingActionsCompareAMergeWithItsBase(t *testing.T) {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@cm web state: base\n@pvc data", ".flux-local.yaml": "fail-on: [delete]"})
	s.must("sh", "-c", "git checkout -qb topic && sed -i.old 's/name: data/name: renamed/' apps/all.yaml && rm apps/*.old && git commit -qam edit")
	head := strings.TrimSpace(s.must("git", "rev-parse", "HEAD"))
	s.must("sh", "-c", "git checkout -q --detach main && git merge -q --no-ff -m merge topic && git branch merge && git checkout -q main")
	s.write(map[string]string{"apps/later.yaml": "@pvc later"})
	s.commit()
	s.must("sh", "-c", "git clone -q . ../live && git clone -q -b merge . ../pr")
	_ = writeFile(s.work+"/event.json", `{"pull_request": {"head": {"sha": "`+head+`"}, "base": {"ref": "main"}}}`)
	s.env = append(s.env, "GITHUB_EVENT_PATH="+s.work+"/event.json", "GITHUB_OUTPUT="+s.work+"/output", "GITHUB_STEP_SUMMARY="+s.work+"/summary", "INPUT_FAIL_ON=")
	for action, dir := range map[string]string{"diff": s.work, "review": s.work + "/pr"} {
		s.repo = dir
		if got := s.exec(inProject("action/run.sh"), action); got.status != 1 || strings.Contains(s.read("summary"), "later") {
			t.Errorf("%s: %+v\n%s", action, got, s.read("summary"))
		}
	}
}

func TestPackagingActionsReviewTheEventsCommitOrFail(t *testing.T) {
	s := newSandbox(t, map[string]string{"apps/all.yaml": "@cm web state: base", "apps/claim.yaml": "@pvc data"})
	commitOf := func(revision string) string { return strings.TrimSpace(s.must("git", "rev-parse", revision)) }
	s.must("sh", "-c", "git checkout -qb topic && git commit -q --allow-empty -m first && git checkout -qb merge main && git merge -q --no-ff -m merge topic")
	s.must("sh", "-c", "git checkout -q topic && git rm -q apps/claim.yaml && git commit -qm second && git checkout -q merge")
	s.env = append(s.env, "GITHUB_EVENT_PATH="+s.work+"/event.json", "INPUT_FAIL_ON=delete")

	_ = writeFile(s.work+"/event.json", `{"pull_request": {"head": {"sha": "`+commitOf("topic")+`"}, "base": {"ref": "main", "sha": "`+commitOf("main")+`"}}}`)
	if got := s.exec(inProject("action/run.sh"), "review"); got.status != 2 || !strings.Contains(got.stderr, "::error::The checkout is not the merge of") {
		t.Errorf("with the merge of the previous push: %+v", got)
	}

	s.must("git", "checkout", "-q", "topic")
	_ = writeFile(s.work+"/event.json", `{"merge_group": {"head_sha": "`+commitOf("topic")+`", "base_ref": "refs/heads/main", "base_sha": "`+commitOf("main")+`"}}`)
	if got := s.exec(inProject("action/run.sh"), "review"); got.status != 1 {
		t.Errorf("in a merge queue: %+v", got)
	}
	s.env = append(s.env, "INPUT_ACCEPT=delete=PersistentVolumeClaim/default/data")
	wantText(t, s.must(inProject("action/run.sh"), "review"), "(accepted)")
}
