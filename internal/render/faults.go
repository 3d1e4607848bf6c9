package render

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// IsRepositoryFault is false for a failure of this machine, which says nothing about the repository.
func IsRepositoryFault(err error) bool {
	// Paths of the repository are relative, so an absolute one is a private directory.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && filepath.IsAbs(failed.Path) {
		return false
	}
	return !errors.Is(err, tools.ErrMissing) && !errors.Is(err, runner.ErrTimeout) && !errors.Is(err, runner.ErrKilled)
}

// IsFetchFault reports whether a source could not be had.
func IsFetchFault(err error) bool {
	_, ok := errors.AsType[*source.FetchError](err)
	return ok
}
