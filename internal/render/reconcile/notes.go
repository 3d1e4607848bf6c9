package reconcile

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file finds where a unit's output is approximate, or will surprise.

const kustomizationFields = `sourceRef path targetNamespace namePrefix nameSuffix patches images components ignoreMissingComponents
	commonMetadata buildMetadata decryption kubeConfig suspend postBuild prune deletionPolicy interval retryInterval timeout
	dependsOn wait healthChecks healthCheckExprs force serviceAccountName ignore`

func (r *reconciler) noteSpec() {
	u := &r.unit
	spec := u.Manifest.Map("spec")
	r.noteOldVersion(u.Manifest)
	noteTooNew := func(used bool, fields string) {
		if used && r.Flux.Predates(9) {
			r.note(model.Note{Kind: model.FieldsTooNew, Name: fields, Detail: r.Flux.String()})
		}
	}
	hasLiteral := slices.ContainsFunc(spec.Maps("valuesFrom"), func(from manifest.Object) bool { return from.Bool("literal") })
	noteTooNew(spec["postRenderStrategy"] != nil || hasLiteral, "postRenderStrategy and literal in valuesFrom")
	if !u.Is(manifest.Kustomization) {
		return
	}
	known := strings.Fields(kustomizationFields)
	if u.Manifest.IsBeta() {
		known = append(known, "patchesStrategicMerge", "patchesJson6902", "validation")
	}
	for _, field := range manifest.SortedKeys(spec) {
		if !slices.Contains(known, field) {
			r.note(model.Note{Kind: model.FieldUnknown, Name: field, Detail: phrase.Nearest(field, known)})
		}
	}
	noteTooNew(spec["buildMetadata"] != nil || spec.Get("postBuild", "substituteStrategy") != nil, "buildMetadata and substituteStrategy")
}

func (r *reconciler) noteOldVersion(object manifest.Object) {
	if object.IsBeta() {
		r.note(model.Note{Kind: model.APIVersionOld, Name: object.APIVersion()})
	}
}

func (r *reconciler) noteOutput(survey *job.Surveyed) {
	u := &r.unit
	for _, object := range u.Objects {
		r.noteObject(object.Object)
	}
	// flux turns some of these into strings, so only the files show what the controller gets.
	for _, object := range u.Survey.Objects(discover.RoleResource) {
		r.noteNonStrings(object, "labels")
		r.noteNonStrings(object, "annotations")
	}
	r.noteEncryptedInputs()
	r.noteFiles(survey)
}

func (r *reconciler) noteObject(object manifest.Object) {
	u := &r.unit
	id := object.ID()
	mayDecrypt := u.Implicit || u.Manifest.Get("spec", "decryption") != nil
	switch {
	case object.IsEncrypted() && id.Kind == manifest.Secret && !mayDecrypt:
		r.note(model.Note{Kind: model.NotDecrypted, Object: id})
	case object.IsEncrypted() && id.Kind != manifest.Secret:
		r.note(model.Note{Kind: model.ObjectEncrypted, Object: id})
	case id.IsUnit() && u.Destination() != "":
		r.note(model.Note{Kind: model.RemoteUnitsUnfollowed})
	case !r.isRoot() && u.Destination() == "" && cannotDoWithout(u, id):
		r.note(model.Note{Kind: model.OwnVariables, Object: id})
	}
}

func cannotDoWithout(u *model.Unit, id manifest.ID) bool {
	return id.Namespace == u.ID.Namespace && slices.ContainsFunc(u.Manifest.Maps("spec", "postBuild", "substituteFrom"), func(from manifest.Object) bool {
		return from.Kind() == id.Kind && from.Text("name") == id.Name && !from.Bool("optional")
	})
}

func (r *reconciler) noteEncryptedInputs() {
	u := &r.unit
	for _, document := range u.Survey.Documents {
		fields, _ := document.Content.(map[string]any)
		object := manifest.Object(fields)
		if document.Role == discover.RolePatch && object.IsEncrypted() {
			r.note(model.Note{Kind: model.PatchEncrypted, Name: u.Survey.Artifact.Display(document.File)})
		} else if holdsEncryptedFile(object) {
			r.note(model.Note{Kind: model.FileEncrypted, Object: manifest.ID{Kind: manifest.Secret, Name: object.ID().Name}})
		}
	}
}

func holdsEncryptedFile(object manifest.Object) bool {
	if object.Get("stringData", "sops_mac") != nil {
		return true
	}
	if !object.IsSecret() || object.IsEncrypted() {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(object.Data())), manifest.IsEncryptedFile)
}

func (r *reconciler) noteFiles(survey *job.Surveyed) {
	for _, link := range survey.Links {
		r.note(model.Note{Kind: model.LinkLeftOut, Name: link})
	}
	for _, name := range survey.Files {
		data, _ := survey.Artifact.ReadFile(name) // the build has read it
		if manifest.IsUTF16(data) && strings.Contains(string(manifest.UTF8(data)), "\n---") {
			r.note(model.Note{Kind: model.FileIsUTF16, Name: survey.Artifact.Display(name)})
		}
	}
}

func (r *reconciler) noteNonStrings(object manifest.Object, field string) {
	u := &r.unit
	fields := object.Map("metadata", field)
	substitutes := len(fields) > 0 && len(u.Variables) > 0 && substitute.AppliesTo(object)
	for _, key := range manifest.SortedKeys(fields) {
		value := fields[key]
		if text, _ := value.(string); substitutes && strings.HasPrefix(text, "${") {
			if parsed, err := manifest.Documents([]byte(substitute.Expand(text, u.Variables))); err == nil && len(parsed) == 1 {
				value = parsed[0]
			}
		}
		if _, isText := value.(string); !isText && value != nil {
			r.note(model.Note{Kind: model.MetadataNoText, Object: object.ID(), Name: field, Detail: key})
		}
	}
}
