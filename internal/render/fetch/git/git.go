// Package git reads checkouts on this machine and repositories on servers, with the real git.
package git

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// gitDir runs git in one directory, and never lets it write there or ask a question.
type gitDir struct {
	kit *tools.Kit
	dir string
	// env has assignments, and the bare names of variables to unset.
	env []string
}

func (g gitDir) with(env ...string) gitDir {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g gitDir) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	// A Git hook sets these for its own repository.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	env = append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
		"GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
	for _, variable := range g.env {
		if strings.Contains(variable, "=") {
			env = append(env, variable)
		} else {
			env = slices.DeleteFunc(env, func(other string) bool { return strings.HasPrefix(other, variable+"=") })
		}
	}
	result, err := g.kit.Git.Run(ctx, runner.Command{
		Args:  append([]string{"-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...),
		Dir:   g.dir,
		Env:   env,
		Stdin: stdin,
	})
	return result.Stdout, err
}

func (g gitDir) text(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// optional is for commands that answer "none" with status 1.
func (g gitDir) optional(ctx context.Context, args ...string) (string, error) {
	out, err := g.text(ctx, args...)
	if exit, ok := errors.AsType[*runner.ExitError](err); ok && exit.Code == 1 {
		return "", nil
	}
	return out, err
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// The modes of Git's entries that are no regular files.
const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
)
