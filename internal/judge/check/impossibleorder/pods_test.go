package impossibleorder

import (
	"fmt"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/checktest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func TestPodsThatComeTooEarly(t *testing.T) {
	const release = "-- apps/hr.yaml --\n@hr web\n"
	chart := func(job, account string) string {
		return release + fmt.Sprintf(`-- charts/echo/templates/a.yaml --
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default, annotations: {%s}}, spec: {template: {spec: {serviceAccountName: runner}}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: default, annotations: {%s}}}`, job, account)
	}
	since := func(files string) func(*model.Snapshot, *check.Input) {
		return func(_ *model.Snapshot, input *check.Input) {
			input.Baseline = &check.Input{Snapshots: []*model.Snapshot{modeltest.Snapshot(files)}}
		}
	}
	const pre, post = "helm.sh/hook: 'pre-install,pre-upgrade'", "helm.sh/hook: 'post-install,post-upgrade'"
	const pod = `-- apps/a.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: audit, namespace: default}, spec: {serviceAccountName: runner}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: default}}`
	checktest.Run(t, Analyzer(),
		checktest.Case{Name: "no baseline", Files: chart(pre, ""), Want: []string{`warning Job default/migrate is a pre-install hook .* on a new cluster`}},
		checktest.Case{Name: "a new account", Files: chart(pre, ""), Edit: since(release), Want: []string{`error .* pre-upgrade hook and needs ServiceAccount default/runner`}},
		checktest.Case{Name: "a new release", Files: chart(pre, ""), Edit: since(""), Want: []string{`error .* pre-install hook`}},
		checktest.Case{Name: "an account that is there", Files: chart("helm.sh/hook: pre-upgrade", ""), Edit: since(chart("", ""))},
		checktest.Case{Name: "a hook afterwards", Files: chart(post, ""), Edit: since(release)},
		checktest.Case{Name: "a lighter hook", Files: chart(pre, pre+", helm.sh/hook-weight: '-1'"), Edit: since(release)},
		checktest.Case{Name: "a hook with a later name", Files: chart(pre, pre), Edit: since(release), Want: []string{`error `}},
		checktest.Case{Name: "a hook of an earlier event", Files: chart(post, pre), Edit: since(release)},
		checktest.Case{Name: "a Pod with a new account", Files: pod, Edit: since(""), Want: []string{`apps/a.yaml:1 error Pod default/audit needs ServiceAccount default/runner`}},
		checktest.Case{Name: "a Pod on a new cluster", Files: pod, Want: []string{`warning .* on a new cluster`}},
	)
}
