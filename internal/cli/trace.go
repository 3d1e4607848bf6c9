package cli

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/engine"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/report"
)

func (a *app) traceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "trace FILE|KIND/NAME",
		Short: "Follow a file to the objects it feeds, or an object to its owners and files",
		Example: a.examples(
			"What does this file feed?", "trace apps/base/podinfo/release.yaml",
			"Where does this object come from?", "trace Deployment/podinfo -n podinfo"),
		Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error { return a.trace(command.Context(), args[0]) },
	}
	a.options.addRenderFlags(command.Flags())
	return command
}

func (a *app) trace(ctx context.Context, subject string) error {
	r, err := a.begin(ctx, request{kind: "all", traced: true})
	if err != nil {
		return err
	}
	var listed engine.Listed[[]string]
	if file, isFile := r.repo.file(subject); isFile {
		listed, err = r.TraceFile(ctx, file)
	} else if wanted, isObject := parseObject(subject, r.Selection.Namespace); isObject {
		listed, err = r.TraceObject(ctx, wanted)
	}
	if err != nil {
		return err
	}
	err = a.printListed(report.Lines(listed.Result), nil, listed.Remarks)
	if len(listed.Result) == 0 {
		return fmt.Errorf("%s is neither a file of this repository nor the KIND/NAME of an object that was rendered", subject)
	}
	return err
}

// parseObject reads KIND/[NAMESPACE/]NAME.
func parseObject(text, namespace string) (manifest.ID, bool) {
	steps := strings.Split(text, "/")
	id := manifest.ID{Kind: steps[0], Namespace: namespace, Name: steps[len(steps)-1]}
	if len(steps) == 3 {
		id.Namespace = steps[1]
	}
	return id, len(steps) == 2 || len(steps) == 3
}

// file finds a file by its path from the working directory, or else from the repository's root.
func (r *repository) file(name string) (string, bool) {
	fromHere, _ := filepath.Abs(name) // without a working directory, only the root is tried
	for _, candidate := range []string{fromHere, filepath.Join(r.Root, name)} {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(candidate))
		relative, inside := r.relative(dir)
		if info, err := os.Lstat(candidate); err == nil && !info.IsDir() && inside {
			return path.Join(relative, filepath.Base(candidate)), true
		}
	}
	return "", false
}
