package render

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source/fetch"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/fluxv1"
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

// IsBroken reports whether the unit failed because of what the repository holds, and not for want of a tool or a download.
func (u *Unit) IsBroken() bool {
	_, unfetched := errors.AsType[*fetch.Error](u.Err)
	return u.State == Failed && IsRepositoryFault(u.Err) && !unfetched && !errors.Is(u.Err, fluxv1.ErrNeedsConsent)
}
