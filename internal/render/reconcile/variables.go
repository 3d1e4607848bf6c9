package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// variables are those of one Kustomization, before it is known which ones its files use.
type variables struct {
	values    map[string]string
	missing   []manifest.ID // objects that must exist, but are not in Git
	outside   []outsideObject
	encrypted []string // names whose values are stand-ins
	always    bool
	// fromSecret has the names whose values come from a Secret, and seals a hash for each that is encrypted.
	fromSecret map[string]bool
	seals      map[string]string
}

// outsideObject is one that is not in Git, with the names that later entries set, whatever it holds.
type outsideObject struct {
	id         manifest.ID
	overridden map[string]bool
}

func (v variables) override(names map[string]string) {
	for _, earlier := range v.outside {
		for name := range names {
			earlier.overridden[name] = true
		}
	}
}

// open has the variables of a build that an object outside Git could set, each with those objects.
func (v variables) open(survey *model.Survey, given map[string]string) map[string][]manifest.ID {
	if len(v.outside) == 0 {
		return nil
	}
	open := map[string][]manifest.ID{}
	for _, name := range survey.UsedVariables() {
		for _, object := range v.outside {
			if _, isGiven := given[name]; !isGiven && !object.overridden[name] {
				open[name] = append(open[name], object.id)
			}
		}
	}
	return open
}

func (r *reconciler) variables(spec manifest.KustomizationSpec) (variables, error) {
	post := spec.PostBuild
	v := variables{values: map[string]string{}, fromSecret: map[string]bool{}, seals: map[string]string{}, always: post.SubstituteStrategy == "Always"}
	if len(post.Substitute)+len(post.SubstituteFrom) > 0 || v.always {
		maps.Copy(v.values, r.Variables)
	}
	for _, reference := range post.SubstituteFrom {
		id := reference.In(r.unit.ID.Namespace)
		if err := checkReference(id, "an entry of substituteFrom", manifest.ConfigMap, manifest.Secret); err != nil {
			return v, r.atField(err, "spec", "postBuild", "substituteFrom")
		}
		data := r.data(reference)
		if data.unknown {
			v.missing = append(v.missing, id)
		}
		v.override(data.keys)
		if data.isOutside {
			v.outside = append(v.outside, outsideObject{id, map[string]bool{}})
		}
		if err := r.readVariables(id, data.keys, v); err != nil {
			return v, err
		}
	}
	v.override(post.Substitute)
	for name, value := range post.Substitute {
		v.values[name] = value
		delete(v.fromSecret, name)
		delete(v.seals, name)
	}
	for _, name := range manifest.SortedKeys(v.values) {
		if r.unit.IsStandInFor(name, v.values[name]) {
			v.encrypted = append(v.encrypted, name)
		}
	}
	return v, nil
}

func (r *reconciler) readVariables(from manifest.ID, data map[string]string, into variables) error {
	for _, name := range manifest.SortedKeys(data) {
		value := data[name]
		if data["sops_mac"] != "" && strings.HasPrefix(name, "sops_") { // the bookkeeping of an encrypted envs file
			continue
		}
		if !substitute.IsName(name) {
			return fmt.Errorf("substituteFrom: the key %q of %s is not a valid variable name, which fails the build even if it is unused", name, from)
		}
		if manifest.IsCiphertext(value) || manifest.IsEncryptedFile(value) {
			value = r.unit.MakeUp(name)
		}
		if given, ok := r.Variables[name]; ok && r.unit.IsStandInFor(name, value) {
			value = given
		}
		into.values[name] = strings.ReplaceAll(value, "\n", "")
		into.fromSecret[name] = from.Kind == manifest.Secret && r.unit.IsReadable(value)
		into.seals[name] = r.sealOf(from, name)
	}
	return nil
}

// markUsed records the secret and the encrypted variables that a build uses.
func (r *reconciler) markUsed(v variables, survey *model.Survey) {
	needsFollowing := func(name string) bool { return v.fromSecret[name] || v.seals[name] != "" }
	if !slices.ContainsFunc(manifest.SortedKeys(v.values), needsFollowing) {
		return
	}
	for _, name := range survey.UsedVariables() {
		if v.fromSecret[name] {
			r.unit.AddSecrets(v.values[name])
		}
		for _, standIn := range r.unit.StandIns.FoundIn(v.values[name]) {
			r.unit.AddSeal(standIn, v.seals[name])
		}
	}
}

// complete adds a stand-in for each variable that a missing object would have to supply.
func (r *reconciler) complete(v variables, survey *model.Survey) map[string]string {
	u := &r.unit
	values := maps.Clone(v.values)
	var required []string
	if len(v.missing)+len(v.encrypted) > 0 {
		required = survey.RequiredVariables()
	}
	for _, name := range required {
		if _, known := values[name]; !known && len(v.missing) > 0 {
			values[name] = u.MakeUp(name)
		} else if slices.Contains(v.encrypted, name) {
			r.note(model.Note{Kind: model.VariableEncrypted, Name: name})
		}
	}
	for _, id := range v.missing {
		u.Guessed = true
		r.note(model.Note{Kind: model.VariablesNotInGit, Object: id})
	}
	substitutes := v.always || len(v.missing) > 0
	if len(values) == 0 && substitutes {
		// With no variable at all, flux would leave defaults and $$ as they are written.
		values[model.AlwaysSubstitute] = "always"
	}
	return values
}

// Path is a Kustomization's path after its own variables, as far as a view has them.
func Path(object manifest.Object, setting *Setting, view View) string {
	r := newReconciler(setting, view)
	r.unit = model.Unit{ID: object.ID(), Manifest: object}
	spec, _ := r.Specs.kustomizationSpec(object) // what comes before a bad field still counts
	variables, _ := r.variables(spec)
	return substitute.Expand(spec.Path, variables.values)
}
