package render

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// This file says where a unit's output is approximate, or will surprise.

func noteSpec(u *Unit, flux Flux) {
	if version := u.Manifest.APIVersion(); strings.Contains(version, "beta") {
		u.note("%s is an old API version; it is read as the current one", version)
	}
	isLiteral := func(from manifest.Object) bool { return from.Bool("literal") }
	if flux.Predates(9) && (u.Manifest.Get("spec", "postRenderStrategy") != nil || slices.ContainsFunc(u.Manifest.Maps("spec", "valuesFrom"), isLiteral)) {
		u.note("postRenderStrategy and literal in valuesFrom need Flux 2.9, but the cluster runs %s", flux)
	}
	if !u.Is(manifest.Kustomization) {
		return
	}
	known := strings.Fields(`sourceRef path targetNamespace namePrefix nameSuffix patches images components ignoreMissingComponents
		commonMetadata buildMetadata decryption kubeConfig suspend postBuild prune deletionPolicy interval retryInterval timeout
		dependsOn wait healthChecks healthCheckExprs force serviceAccountName ignore`)
	if strings.Contains(u.Manifest.APIVersion(), "beta") {
		known = append(known, "patchesStrategicMerge", "patchesJson6902", "validation")
	}
	for _, field := range manifest.SortedKeys(u.Manifest.Map("spec")) {
		if !slices.Contains(known, field) {
			u.note("spec.%s is not a known field, and is left out of the build%s", field, manifest.DidYouMean(field, known))
		}
	}
	if flux.Predates(9) && (u.Manifest.Get("spec", "buildMetadata") != nil || u.Manifest.Get("spec", "postBuild", "substituteStrategy") != nil) {
		u.note("buildMetadata and substituteStrategy need Flux 2.9, but the cluster runs %s", flux)
	}
}

func (a asker) noteGuessedRoot() {
	if a.IsSubtree() {
		a.unit.note("no cluster has its root in %s, so it is built without what its owner adds, such as a namespace; leave out --path to get that", a.Dir)
	}
}

func noteOutput(u *Unit) {
	survey := u.Survey()
	for _, object := range u.Objects {
		id := object.ID()
		switch {
		case object.IsEncrypted() && id.Kind == manifest.Secret && u.Manifest.Get("spec", "decryption") == nil && !u.Implicit:
			u.note("%s is encrypted, but the Kustomization has no spec.decryption, so Flux applies nothing", id)
		case object.IsEncrypted() && id.Kind != manifest.Secret:
			u.note("%s is encrypted, so its values are approximate", id)
		case IsUnit(id) && u.Destination() != "":
			u.note("Flux objects that it applies to another cluster are not followed")
		case u.Parent != nil && u.Destination() == "" && id.Namespace == u.ID.Namespace && cannotDoWithout(u, id):
			u.note("it takes variables from %s, which it applies itself, so it fails unless that exists already; make the entry optional", id)
		}
	}
	// flux turns some of these into strings, so only the files show what the controller gets.
	for _, object := range survey.Objects(discover.RoleResource) {
		noteNonStrings(u, object, "labels", u.Job.Variables)
		noteNonStrings(u, object, "annotations", u.Job.Variables)
	}
	for _, document := range survey.Documents {
		fields, _ := document.Content.(map[string]any)
		if object := manifest.Object(fields); document.Role == discover.RolePatch && object.IsEncrypted() {
			u.note("the patch %s is encrypted, so what it sets is approximate", survey.Tree.Display(document.File))
		} else if object.Get("stringData", "sops_mac") != nil || object.IsSecret() && !object.IsEncrypted() && holdsEncryptedFile(object) {
			u.note("Secret %s holds an encrypted file, so its keys and any hash suffix may differ in the cluster", object.ID().Name)
		}
	}
	if survey.Kustomization == "" {
		for _, link := range slices.Sorted(slices.Values(survey.Tree.Symlinks(survey.Dir))) {
			u.note("%s is a symbolic link, which Flux leaves out", link)
		}
	}
	for _, name := range survey.Files {
		if data, _ := survey.Tree.ReadFile(name); manifest.IsUTF16(data) && strings.Contains(string(manifest.UTF8(data)), "\n---") {
			u.note("%s is UTF-16, of which Flux reads only the first document; save it as UTF-8", survey.Tree.Display(name))
		}
	}
}

func cannotDoWithout(u *Unit, id manifest.ID) bool {
	return slices.ContainsFunc(u.Manifest.Maps("spec", "postBuild", "substituteFrom"), func(from manifest.Object) bool {
		return from.Kind() == id.Kind && from.Text("name") == id.Name && !from.Bool("optional")
	})
}

func holdsEncryptedFile(secret manifest.Object) bool {
	for _, value := range secret.Data() {
		if manifest.IsEncryptedFile(value) {
			return true
		}
	}
	return false
}

func noteNonStrings(u *Unit, object manifest.Object, field string, variables map[string]string) {
	fields := object.Map("metadata", field)
	for _, key := range manifest.SortedKeys(fields) {
		value := fields[key]
		if text, ok := value.(string); ok && strings.HasPrefix(text, "${") && len(variables) > 0 && kustomization.Substituted(object) {
			if parsed, err := manifest.Documents([]byte(kustomization.Expand(text, variables))); err == nil && len(parsed) == 1 {
				value = parsed[0]
			}
		}
		if _, isText := value.(string); !isText && value != nil {
			u.note("%s: %s.%s is not a string, so Flux may drop all the other %s; quote it", object.ID(), field, key, field)
		}
	}
}

// Notes lists the notes of these units. One that several share is given once.
func Notes(units []*Unit) []string {
	return grouped(units, 3, func(u *Unit) []string { return u.Notes })
}

// grouped gives one line for each distinct text, led by the units that it is about.
func grouped(units []*Unit, limit int, textsOf func(*Unit) []string) []string {
	var order []string
	names := map[string][]string{}
	for _, u := range units {
		for _, text := range textsOf(u) {
			if names[text] == nil {
				order = append(order, text)
			}
			if name := u.ID.String(); !slices.Contains(names[text], name) {
				names[text] = append(names[text], name)
			}
		}
	}
	for i, text := range order {
		order[i] = manifest.FirstNames(names[text], limit) + ": " + text
	}
	return order
}

// Reasons lists why these units did not render. A reason that several share is given once.
func Reasons(units []*Unit) []string {
	return grouped(units, len(units), func(u *Unit) []string { return []string{u.Failure().Error()} })
}
