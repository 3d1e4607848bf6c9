package forge

import (
	"os"
	"path/filepath"
	"testing"
)

func TestJobOf(t *testing.T) {
	const own = `"base": {"ref": "main", "sha": "b", "repo": {"full_name": "team/fleet"}}`
	for name, c := range map[string]struct {
		env   map[string]string
		event string
		want  Job
	}{
		"no CI":  {},
		"a push": {event: `{"ref": "refs/heads/main"}`},
		"a branch on GitHub": {
			event: `{"pull_request": {` + own + `, "head": {"sha": "h", "repo": {"full_name": "Team/fleet"}}}}`,
			want:  Job{Target: "main", Reached: "b", Head: "h"},
		},
		"a deleted fork": {
			event: `{"pull_request": {` + own + `, "head": {"sha": "h", "repo": null}}}`,
			want:  Job{Target: "main", Reached: "b", Head: "h", IsFork: true},
		},
		"a fork's workflow_run": {
			event: `{"repository": {"full_name": "team/fleet"}, "workflow_run": {"head_repository": {"full_name": "stranger/fleet"}}}`,
			want:  Job{IsFork: true},
		},
		"a merge queue": {
			event: `{"merge_group": {"base_ref": "refs/heads/main", "base_sha": "b", "head_sha": "h"}}`,
			want:  Job{Target: "main", Base: "b", Head: "h"},
		},
		"Forgejo": {env: map[string]string{"FORGEJO_BASE_REF": "trunk"}, want: Job{Target: "trunk"}},
		"a merge train": {
			env:  map[string]string{"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "b", "CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_PROJECT_ID": "1"},
			want: Job{Target: "main", Base: "b"},
		},
		"a fork's own pipeline on GitLab": {
			env: map[string]string{
				"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2",
				"CI_PROJECT_ID": "2", "CI_MERGE_REQUEST_PROJECT_URL": "https://example.com/fleet",
			},
			want: Job{TargetURL: "https://example.com/fleet", IsFork: true},
		},
		"Woodpecker":        {env: map[string]string{"CI_PIPELINE_EVENT": "pull_request_metadata", "CI_COMMIT_TARGET_BRANCH": "main"}, want: Job{Target: "main"}},
		"Woodpecker's push": {env: map[string]string{"CI_PIPELINE_EVENT": "push", "CI_COMMIT_TARGET_BRANCH": "main"}},
	} {
		file := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(file, []byte(c.event), 0o600); err != nil {
			t.Fatal(err)
		}
		got := JobOf(func(variable string) string {
			if variable == "GITHUB_EVENT_PATH" {
				return file
			}
			return c.env[variable]
		})
		if got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
