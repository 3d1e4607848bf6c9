// Package kyverno runs the kyverno program on policies and objects, with no cluster.
package kyverno

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Client does each distinct run once. It is safe for concurrent use.
type Client struct {
	Kit *tools.Kit

	reports cache.Memo[cache.Key, model.PolicyReport]
}

// Apply keeps its results in the cache.
func (c *Client) Apply(ctx context.Context, run model.PolicyRun) (model.PolicyReport, error) {
	key := cache.KeyOf("kyverno", run)
	return c.reports.Do(key, func() (report model.PolicyReport, err error) {
		if manifest.FromJSON(c.Kit.Kyverno.Stored(ctx, key), &report) == nil {
			return report, nil
		}
		if report, err = c.apply(ctx, run); err == nil {
			c.Kit.Kyverno.Remember(ctx, key, report)
		}
		return report, err
	})
}

// apply halves a run that the program gives up on, to find the policies that it cannot load.
func (c *Client) apply(ctx context.Context, run model.PolicyRun) (model.PolicyReport, error) {
	report, err := c.applyOnce(ctx, run)
	if !errors.Is(err, errNoReport) {
		return report, err
	}
	if len(run.Policies) == 1 {
		c.Kit.Log.Debug("policy not run", "policy", run.Policies[0].ID(), "why", err)
		return model.PolicyReport{Invalid: []string{run.Policies[0].ID().Name}}, nil
	}
	half := len(run.Policies) / 2
	for _, policies := range [][]manifest.Object{run.Policies[:half], run.Policies[half:]} {
		part := run
		part.Policies = policies
		own, err := c.apply(ctx, part)
		if err != nil {
			return report, err
		}
		report.Invalid = append(report.Invalid, own.Invalid...)
	}
	// The rest go together again, since one may mutate what another validates.
	run.Policies = lists.Without(run.Policies, func(policy manifest.Object) bool { return slices.Contains(report.Invalid, policy.ID().Name) })
	if len(run.Policies) == 0 {
		return report, nil
	}
	rest, err := c.applyOnce(ctx, run)
	report.Results = rest.Results
	return report, err
}

var errNoReport = errors.New("kyverno gave no report")

func (c *Client) applyOnce(ctx context.Context, run model.PolicyRun) (report model.PolicyReport, err error) {
	dir, err := c.Kit.Workspace.NewDir()
	if err != nil {
		return report, err
	}
	defer dir.Remove()
	files := map[string][]manifest.Object{"policies": run.Policies, "objects": run.Objects, "exceptions": run.Exceptions, "values": {valuesOf(run)}}
	for name, objects := range files {
		if err := dir.WriteFile(name+".yaml", streamOf(objects), 0o600); err != nil {
			return report, err
		}
	}
	args := []string{"apply", "policies.yaml", "--resource=objects.yaml", "--values-file=values.yaml", "--policy-report", "--output-format=json", "--continue-on-fail", "--remove-color"}
	if len(run.Exceptions) > 0 {
		args = append(args, "--exception=exceptions.yaml")
	}
	// It gets none of the user's variables, and so no cluster and no login.
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir.Path(), "TMPDIR=" + dir.Path(), "KUBECONFIG=" + os.DevNull, "TZ=UTC"}
	result, err := c.Kit.Kyverno.Run(ctx, runner.Command{Args: args, Dir: dir.Path(), Env: env})
	exit, hasExited := errors.AsType[*runner.ExitError](err)
	if err != nil && (!hasExited || exit.Code != 1) { // 1 is also a rule that fails
		return report, fmt.Errorf("kyverno: %w", err)
	}
	report, isFound := read(result.Stdout)
	if !isFound {
		return report, fmt.Errorf("%w: %.300s", errNoReport, bytes.TrimSpace(append(result.Stderr, result.Stdout...)))
	}
	return report, nil
}

// streamOf writes JSON, in which no text of an object can pass for the start of another document.
func streamOf(objects []manifest.Object) []byte {
	var documents [][]byte
	for _, object := range objects {
		data, _ := json.Marshal(object) // it was decoded
		documents = append(documents, data)
	}
	return append([]byte("# objects\n"), bytes.Join(documents, []byte("\n---\n# next\n"))...)
}

func valuesOf(run model.PolicyRun) manifest.Object {
	selectors := []any{}
	for _, namespace := range run.Namespaces {
		selectors = append(selectors, map[string]any{"name": namespace.ID().Name, "labels": namespace.Get("metadata", "labels")})
	}
	return manifest.Object{
		"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Values", "metadata": map[string]any{"name": "values"},
		"namespaceSelector": selectors, "namespaces": run.Namespaces,
	}
}

// read finds the report among the lines that the program prints, and the numbered list of the policies that it skips.
func read(stdout []byte) (report model.PolicyReport, isFound bool) {
	skipped := regexp.MustCompile(`^\d+\. (\S+)$`)
	for line := range strings.Lines(string(stdout)) {
		var printed struct {
			Kind    string
			Results []struct {
				Policy, Rule, Result, Message string
				Resources                     []struct{ APIVersion, Kind, Namespace, Name string }
			}
		}
		if match := skipped.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			report.Invalid = append(report.Invalid, match[1])
		}
		if json.Unmarshal([]byte(line), &printed) != nil || !strings.HasSuffix(printed.Kind, "Report") {
			continue
		}
		isFound = true
		for _, r := range printed.Results {
			for _, o := range r.Resources {
				id := manifest.ID{Group: manifest.GroupOf(o.APIVersion), Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
				report.Results = append(report.Results, model.PolicyResult{Policy: r.Policy, Rule: r.Rule, Object: id, Outcome: r.Result, Message: r.Message})
			}
		}
	}
	return report, isFound || len(report.Invalid) > 0
}
