package forge

import (
	"cmp"
	"os"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Job is what CI says of the change that it runs for. It is zero outside a pull request's job.
type Job struct {
	// Target is the branch that the change is to be merged into.
	Target string
	// TargetURL is the repository of that branch, if the job runs in another.
	TargetURL string
	// Base is the commit on which a merge queue, or the forge, built the commit under test. It is "" if the target's tip counts.
	Base string
	// Reached is a commit that the target is known to have reached, or "".
	Reached string
	// Head is the commit that the job is about, or "".
	Head string
	// IsFork is true if the change comes from another repository. Woodpecker does not say.
	IsFork bool
}

// DefaultBranch is the repository's, as far as CI says. A job's clone seldom knows it.
func DefaultBranch(getenv func(string) string) string {
	return cmp.Or(getenv("CI_DEFAULT_BRANCH"), getenv("CI_REPO_DEFAULT_BRANCH"), eventOf(getenv).Text("repository", "default_branch"))
}

// JobOf reads the variables of GitLab CI, Woodpecker, and GitHub, Forgejo or Gitea Actions.
func JobOf(getenv func(string) string) Job {
	switch {
	case getenv("CI_MERGE_REQUEST_IID") != "" || getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") != "":
		return gitLabJob(getenv)
	case strings.HasPrefix(getenv("CI_PIPELINE_EVENT"), "pull_request"):
		return Job{Target: getenv("CI_COMMIT_TARGET_BRANCH")}
	}
	return actionsJob(getenv, eventOf(getenv))
}

func gitLabJob(getenv func(string) string) Job {
	project := getenv("CI_MERGE_REQUEST_PROJECT_ID")
	job := Job{
		Target:  getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
		Base:    getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), // only merged results and merge trains have it
		Reached: getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
		IsFork:  cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"), project) != project,
	}
	if cmp.Or(getenv("CI_PROJECT_ID"), project) != project { // origin is the fork, whose branches may be anything
		job.TargetURL = getenv("CI_MERGE_REQUEST_PROJECT_URL")
	}
	return job
}

func actionsJob(getenv func(string) string, event manifest.Object) Job {
	if group := event.Map("merge_group"); group != nil {
		return Job{Target: strings.TrimPrefix(group.Text("base_ref"), "refs/heads/"), Base: group.Text("base_sha"), Head: group.Text("head_sha")}
	}
	pull := event.Map("pull_request")
	job := Job{
		Target:  cmp.Or(getenv("FORGEJO_BASE_REF"), getenv("GITHUB_BASE_REF"), pull.Text("base", "ref")),
		Reached: pull.Text("base", "sha"),
		Head:    pull.Text("head", "sha"),
	}
	// A fork that has been deleted has no name.
	own := cmp.Or(pull.Text("base", "repo", "full_name"), event.Text("repository", "full_name"), getenv("GITHUB_REPOSITORY"))
	if head := pull.Map("head"); head != nil {
		job.IsFork = !strings.EqualFold(head.Text("repo", "full_name"), own)
	} else if run := event.Map("workflow_run"); run != nil {
		job.IsFork = !strings.EqualFold(run.Text("head_repository", "full_name"), own)
	}
	return job
}

// eventOf is the payload of the event that started a workflow, or nil.
func eventOf(getenv func(string) string) manifest.Object {
	var event manifest.Object
	data, _ := os.ReadFile(cmp.Or(getenv("FORGEJO_EVENT_PATH"), getenv("GITHUB_EVENT_PATH"))) // without one, the variables may still tell
	_ = manifest.FromJSON(data, &event)
	return event
}
