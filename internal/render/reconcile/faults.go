package reconcile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file turns an error into data.

func outcomeOf(u *model.Unit, err error) model.Outcome {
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
	failure := model.Failure{Blame: blameFor(err), Message: err.Error(), Faults: faultsIn(withoutBlame(err))}
	if blamed, ok := errors.AsType[*model.BlamedError](err); ok {
		failure.IsAbsent = blamed.IsAbsent
	}
	for i, fault := range failure.Faults {
		failure.Faults[i].Cause = u.Hide(fault.Cause)
		failure.Message = strings.ReplaceAll(failure.Message, fault.Cause, failure.Faults[i].Cause)
	}
	return model.Outcome{State: model.Failed, Failure: failure}
}

func blameFor(err error) model.Blame {
	if blamed, ok := errors.AsType[*model.BlamedError](err); ok {
		return blamed.Blame
	}
	if errors.Is(err, manifest.ErrLimit) {
		return model.Limit
	}
	return model.Repository
}

func withoutBlame(err error) error {
	if blamed, ok := err.(*model.BlamedError); ok { //nolint:errorlint // only one at the top hides a join
		return blamed.Err
	}
	return err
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

// atField places an error at a field of the unit's own manifest.
func (r *reconciler) atField(err error, field ...string) error {
	origin := r.declared.Origin
	if origin.File == "" {
		return err
	}
	data, _ := r.Side.Files().ReadFile(origin.File) // without the text there is no line
	line, _ := manifest.Locate(manifest.UTF8(data)).Line(origin.Written, field...)
	return &manifest.FileError{File: origin.File, Line: line, Err: err}
}

// inFileOf places an error in the file of an object that the unit refers to.
func (r *reconciler) inFileOf(id manifest.ID, err error) error {
	return &manifest.FileError{File: r.supplied(id).Origin.File, Err: err}
}

// explainLastResort adds to the root's error that its files may be no cluster's at all.
func (r *reconciler) explainLastResort(err error) error {
	placed, isPlaced := errors.AsType[*manifest.FileError](err)
	if !isPlaced || !r.isRoot() || !r.IsLastResort() {
		return err
	}
	const hint = "no cluster's directory was found, so the whole repository was read as one; --path can name it"
	explained := &manifest.FileError{File: placed.File, Line: placed.Line, Err: fmt.Errorf("%w (%s)", placed.Err, hint)}
	return &model.BlamedError{Blame: blameFor(err), Err: explained}
}

// explainCollision names the two objects to which variables give one name. flux says only that there are two.
func explainCollision(u *model.Unit, err error) error {
	if err == nil || !strings.Contains(err.Error(), "id matched") {
		return err
	}
	type written struct{ file, name string }
	seen := map[string]written{}
	for file, object := range u.Survey.Objects(discover.RoleResource) {
		is := written{u.Survey.Artifact.Display(file), object.ID().String()}
		final := substitute.Expand(is.name, u.Variables)
		if other, taken := seen[final]; taken {
			return &manifest.FileError{File: is.file, Err: fmt.Errorf("%s becomes %s, and so does %s in %s", is.name, final, other.name, other.file)}
		}
		seen[final] = is
	}
	return err
}
