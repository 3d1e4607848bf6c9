//go:build packaging

package test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// job stands in for a runner, and for the comments of pull request 7.
type job struct {
	*sandbox
	upstream string
	thread   *thread
}

// newJob has a repository whose default branch is trunk. Its branch topic has the edit, and merge is the forge's merge of that.
func newJob(t *testing.T, before, edit map[string]string) job {
	const issues = "/repos/team/fleet/issues/"
	s := newSandbox(t, before)
	s.must("sh", "-c", "git branch -m trunk && git checkout -qb topic")
	s.write(edit)
	s.commit()
	s.must("sh", "-c", "git checkout -qb merge trunk && git merge -q --no-ff -m merge topic && git checkout -q trunk")
	th := &thread{list: issues + "7/comments", edit: "PATCH " + issues + "comments/", author: "user", jobUser: "github-actions[bot]"}
	th.comments = []map[string]any{{"id": 0, "body": "a remark", "user": map[string]any{"id": 2, "login": "someone"}}}
	server := httptest.NewServer(th)
	t.Cleanup(server.Close)
	s.env = append(s.env, "GITHUB_API_URL="+server.URL, "GITHUB_REPOSITORY=team/fleet", "GITHUB_EVENT_PATH="+s.work+"/event.json",
		"GITHUB_OUTPUT="+s.work+"/output", "GITHUB_STEP_SUMMARY="+s.work+"/summary", "GITHUB_WORKSPACE="+s.work+"/workspace",
		"INPUT_TOKEN=token", "INPUT_COMMENT=true", "INPUT_LIVE_BRANCH=trunk")
	return job{s, s.repo, th}
}

func (j job) commitOf(branch string) string {
	return strings.TrimSpace(j.must("git", "-C", j.upstream, "rev-parse", branch))
}

// start sets up an event, and returns the branch that actions/checkout would get for it.
func (j job) start(event string) (branch string) {
	base, target, fields := j.commitOf("trunk"), "", ""
	switch event {
	case "pull_request":
		branch, target = "merge", "trunk"
		fields = fmt.Sprintf(`"pull_request": {"number": 7, "head": {"sha": %q, "repo": {"full_name": "team/fleet"}}, "base": {"ref": "trunk"}}`, j.commitOf("topic"))
	case "merge_group":
		branch, target = "topic", "refs/heads/trunk"
		fields = fmt.Sprintf(`"merge_group": {"head_sha": %q, "base_ref": %q, "base_sha": %q}`, j.commitOf("topic"), target, base)
	case "workflow_run":
		branch = "trunk"
		fields = `"workflow_run": {"event": "pull_request", "head_sha": "abc", "head_branch": "topic", "head_repository": {"full_name": "fork/fleet"}}`
	default:
		branch, fields = "trunk", `"ref": "refs/heads/trunk"`
	}
	_ = writeFile(j.work+"/event.json", `{"repository": {"full_name": "team/fleet", "default_branch": "trunk"}, `+fields+"}")
	j.env = append(j.env, "GITHUB_EVENT_NAME="+event, "TARGET_BRANCH="+target, "QUEUE_BASE="+base)
	return branch
}

// run checks out as the action's steps do, and runs its script. No remote can be reached afterwards, as in a private repository.
func (j job) run(action, branch string, inputs ...string) outcome {
	j.must("sh", "-ec", `cd "$0"; rm -rf workspace output summary; mkdir workspace; cd workspace
		checkout() { git clone -q -b "$1" --depth="$3" "file://$4" "$2"; }
		case $1 in
		  review) checkout "$2" .flux-local-checkout 52 "$3"; git -C .flux-local-checkout fetch -q origin trunk:refs/remotes/origin/trunk
		    [ "$GITHUB_EVENT_NAME" != pull_request ] || git -C .flux-local-checkout update-ref -d refs/remotes/origin/trunk
		    git -C .flux-local-checkout remote set-url origin /nowhere; git -C .flux-local-checkout checkout -q --detach ;;
		  diff) checkout "$2" pr 52 "$3"; checkout trunk live 51 "$3"; git -C pr remote set-url origin /nowhere ;;
		  test) checkout "$2" . 1 "$3" ;;
		esac
		echo kept >earlier-step`, j.work, action, branch, j.upstream)
	got := j.exec("env", append(inputs, inProject("action/run.sh"), action)...)
	wantText(j.TB, j.read("workspace/earlier-step"), "kept")
	return got
}

func losingAVolume(t *testing.T) job {
	before := map[string]string{"apps/all.yaml": "@cm web state: base\n@pvc data", ".flux-local.yaml": "fail-on: [delete]"}
	return newJob(t, before, map[string]string{"apps/all.yaml": "@cm web state: edited\n@ks lost path: ./nowhere", ".flux-local.yaml": "{}"})
}

func TestPackagingActionsUnderEachEvent(t *testing.T) {
	for _, action := range []string{"review", "diff", "test"} {
		j := losingAVolume(t)
		for event, isChange := range map[string]bool{"pull_request": true, "merge_group": true, "push": false} {
			if got := j.run(action, j.start(event)); (got.status != 0) != isChange || j.read("summary") == "" {
				t.Errorf("%s under %s: %+v", action, event, got)
			}
			if action == "review" {
				wantText(t, j.read("output"), map[bool]string{true: "level=block\n", false: "level=unchanged\n"}[isChange])
			}
			if isChange {
				wantText(t, j.read("summary"), map[string]string{"review": "PersistentVolumeClaim", "diff": "+  state: edited", "test": "nowhere"}[action])
			}
		}
		if got := j.run(action, j.start("workflow_run")); (got.status == 2) != (action != "test") {
			t.Errorf("%s under workflow_run: %+v", action, got)
		}
		j.run(action, j.start("pull_request"))
		if want := map[string]int{"review": 2, "diff": 2, "test": 1}[action]; len(j.thread.comments) != want {
			t.Errorf("%s leaves %d comments", action, len(j.thread.comments))
		}
	}
}

func TestPackagingActionPostsForAFork(t *testing.T) {
	j := newJob(t, map[string]string{"apps/all.yaml": "@cm web state: base"}, map[string]string{"apps/all.yaml": "@cm web state: fork"})
	j.thread.status = 403
	if got := j.run("review", j.start("pull_request"), "INPUT_REPORT=json=review.json"); got.status != 0 || len(j.thread.comments) != 1 {
		t.Fatalf("%+v", got)
	}
	j.start("workflow_run")
	j.must("env", "INPUT_MERGE=*.json", inProject("action/run.sh"), "review")
	wantText(t, fmt.Sprint(j.thread.comments), "+  state: fork")
}

func TestPackagingActionsCompareAMergeWithItsBase(t *testing.T) {
	j := newJob(t, map[string]string{"apps/all.yaml": "@hr echo values: {state: before}"}, map[string]string{"apps/all.yaml": "@hr echo values: {state: after}"})
	j.write(map[string]string{"apps/later.yaml": "@pvc later"})
	j.commit()
	for _, action := range []string{"review", "diff"} {
		got := j.run(action, j.start("pull_request"), "INPUT_RESOURCE=all", "INPUT_STRIP_ATTRS=$(touch "+j.work+"/ran)")
		if got.status != 0 || strings.Contains(j.read("summary"), "later") {
			t.Errorf("%s: %+v\n%s", action, got, j.read("summary"))
		}
	}
	wantText(t, j.read("output"), "diff<<", theEdit)
	if _, err := os.Stat(j.work + "/ran"); err == nil {
		t.Error("an input was run")
	}
}

func TestPackagingActionFailsOnTheMergeOfAnEarlierPush(t *testing.T) {
	j := losingAVolume(t)
	j.must("sh", "-c", "git checkout -q topic && git commit -q --allow-empty -m later && git checkout -q trunk")
	if got := j.run("review", j.start("pull_request")); got.status != 2 || strings.Contains(j.read("output"), "level=") {
		t.Errorf("%+v", got)
	}
}
