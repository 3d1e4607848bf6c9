package run

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// blamed says in an error whose fault it is, unless that is the repository's.
func blamed(err error) error {
	if err == nil {
		return nil
	}
	if blame := blameFor(err); blame != model.Repository {
		failed, isDownload := errors.AsType[*fetch.Error](err)
		return &model.BlamedError{Blame: blame, IsAbsent: isDownload && failed.IsAbsent, Err: err}
	}
	return err
}

func blameFor(err error) model.Blame {
	// Paths of the repository are relative, so an absolute one is a private directory.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && filepath.IsAbs(failed.Path) {
		return model.Machine
	}
	_, unfetched := errors.AsType[*fetch.Error](err)
	switch {
	case errors.Is(err, source.ErrIncomplete):
		return model.Machine
	case errors.Is(err, tools.ErrMissing), errors.Is(err, tools.ErrCrashed), errors.Is(err, runner.ErrTimeout), errors.Is(err, runner.ErrKilled):
		return model.Machine
	case errors.Is(err, manifest.ErrLimit), errors.Is(err, runner.ErrOutputLimit):
		return model.Limit
	case unfetched:
		return model.Download
	case errors.Is(err, fluxv1.ErrNeedsConsent):
		return model.NoConsent
	}
	return model.Repository
}
