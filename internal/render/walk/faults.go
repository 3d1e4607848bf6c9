package walk

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fluxv1"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// This file turns a maker's error into data.

func outcomeOf(u *unit, err error) model.Outcome {
	if skip, ok := errors.AsType[model.Skip](err); ok {
		skip.During, _ = strings.CutSuffix(err.Error(), skip.Error())
		skip.During, skip.Name, skip.Detail = u.Hide(skip.During), u.Hide(skip.Name), u.Hide(skip.Detail)
		return model.Outcome{State: model.Skipped, Skip: skip}
	}
	// A tool says nothing but its message, so a refusal is a stand-in's if it quotes one that was made for this unit.
	// Helm's refusals are judged where the values are known.
	if !u.IsRelease() && u.StandIns.In(err.Error()) {
		return model.Outcome{State: model.Skipped, Skip: model.Skip{Cause: model.StandInRefused, Detail: u.Hide(err.Error())}}
	}
	failure := model.Failure{Blame: blameFor(err), Message: err.Error(), Faults: faultsIn(err)}
	for i, fault := range failure.Faults {
		failure.Faults[i].Cause = u.Hide(fault.Cause)
		failure.Message = strings.ReplaceAll(failure.Message, fault.Cause, failure.Faults[i].Cause)
	}
	return model.Outcome{State: model.Failed, Failure: failure}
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

func faultsIn(err error) []model.Fault {
	causes := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // only a join at the top lists separate faults
		causes = joined.Unwrap()
	}
	var faults []model.Fault
	for _, cause := range causes {
		fault := model.Fault{Cause: cause.Error()}
		if placed, ok := errors.AsType[*manifest.FileError](cause); ok && placed.File != "" {
			fault = model.Fault{File: placed.File, Line: placed.Line, Cause: placed.Err.Error()}
		}
		if inField, ok := errors.AsType[*model.FieldError](cause); ok {
			fault.Field = inField.Field
		}
		faults = append(faults, fault)
	}
	return faults
}
