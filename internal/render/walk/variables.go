package walk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// variables are those of one Kustomization, before it is known which ones its files use.
type variables struct {
	values    map[string]string
	missing   []manifest.ID // objects that must exist, but are not in Git
	encrypted []string      // names whose values are stand-ins
	always    bool
	// secret has the names whose values come from a Secret, and seals a hash for each that is encrypted.
	secret map[string]bool
	seals  map[string]string
}

func (a asker) variables(spec manifest.KustomizationSpec) (variables, error) {
	post := spec.PostBuild
	v := variables{values: map[string]string{}, secret: map[string]bool{}, seals: map[string]string{}, always: post.SubstituteStrategy == "Always"}
	if len(post.Substitute)+len(post.SubstituteFrom) > 0 || v.always {
		maps.Copy(v.values, a.walker.options.Variables)
	}
	for _, reference := range post.SubstituteFrom {
		id := reference.In(a.unit.ID.Namespace)
		if err := checkReference(id, "an entry of substituteFrom", manifest.ConfigMap, manifest.Secret); err != nil {
			return v, a.atField(err, "spec", "postBuild", "substituteFrom")
		}
		data := a.data(reference)
		if data.Unknown {
			v.missing = append(v.missing, id)
		}
		if err := a.readVariables(id, data.Keys, v); err != nil {
			return v, err
		}
	}
	for name, value := range post.Substitute {
		v.values[name] = value
		delete(v.secret, name)
		delete(v.seals, name)
	}
	for _, name := range manifest.SortedKeys(v.values) {
		if a.unit.isStandInFor(name, v.values[name]) {
			v.encrypted = append(v.encrypted, name)
		}
	}
	return v, nil
}

func (a asker) readVariables(from manifest.ID, data map[string]string, into variables) error {
	for _, name := range manifest.SortedKeys(data) {
		value := data[name]
		if data["sops_mac"] != "" && strings.HasPrefix(name, "sops_") { // the bookkeeping of an encrypted envs file
			continue
		}
		if !substitute.IsName(name) {
			return fmt.Errorf("substituteFrom: the key %q of %s is not a valid variable name, which fails the build even if it is unused", name, from)
		}
		if manifest.IsCiphertext(value) || manifest.IsEncryptedFile(value) {
			value = a.unit.standIn(name)
		}
		if given, ok := a.walker.options.Variables[name]; ok && a.unit.isStandInFor(name, value) {
			value = given
		}
		into.values[name] = strings.ReplaceAll(value, "\n", "")
		into.secret[name] = from.Kind == manifest.Secret && isReadable(a.unit, value)
		into.seals[name] = a.sealOf(from, name)
	}
	return nil
}

func (u *unit) isStandInFor(name, value string) bool {
	return slices.Contains(u.StandIns, value) && value == secret.StandIn(name)
}

// follow records the secret and the encrypted variables that a build uses.
func (a asker) follow(v variables, survey *model.Survey) {
	needsFollowing := func(name string) bool { return v.secret[name] || v.seals[name] != "" }
	if !slices.ContainsFunc(manifest.SortedKeys(v.values), needsFollowing) {
		return
	}
	for _, name := range survey.UsedVariables() {
		if v.secret[name] {
			a.reveal(v.values[name])
		}
		for _, standIn := range a.unit.StandIns.FoundIn(v.values[name]) {
			a.unit.seal(standIn, v.seals[name])
		}
	}
}

// complete adds a stand-in for each variable that a missing object would have to supply.
func (v variables) complete(u *unit, survey *model.Survey) map[string]string {
	values := maps.Clone(v.values)
	var required []string
	if len(v.missing)+len(v.encrypted) > 0 {
		required = survey.RequiredVariables()
	}
	for _, name := range required {
		if _, known := values[name]; !known && len(v.missing) > 0 {
			values[name] = u.standIn(name)
		} else if slices.Contains(v.encrypted, name) {
			u.note(model.Note{Kind: model.VariableEncrypted, Name: name})
		}
	}
	for _, id := range v.missing {
		u.Guessed = true
		u.note(model.Note{Kind: model.VariablesNotInGit, Object: id})
	}
	substitutes := v.always || len(v.missing) > 0
	if len(values) == 0 && substitutes {
		// With no variable at all, flux would leave defaults and $$ as they are written.
		values[model.AlwaysSubstitute] = "always"
	}
	return values
}

// explainCollision names the two objects to which variables give one name. flux says only that there are two.
func explainCollision(u *unit, err error) error {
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
