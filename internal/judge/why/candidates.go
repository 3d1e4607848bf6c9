package why

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// candidate is a scalar of a file that the subject may depend on.
type candidate struct {
	scalar
	file  string
	index int // in its file
	role  role
}

func (s candidate) key() string { return strings.Join(s.Path[max(0, len(s.Path)-1):], "") }

func (s candidate) isSecret() bool {
	return s.Kind == manifest.Secret || slices.Contains(s.Path, "secretGenerator") || manifest.IsCiphertext(s.Text)
}

// value is what the candidate sets: of a generator's literal, the part after the name.
func (s candidate) value() string {
	if _, value, isPair := strings.Cut(s.Text, "="); isPair && slices.Contains(s.Path, "literals") {
		return value
	}
	return s.Text
}

// selects holds for what says which object or file is meant. An edit to it would lose the subject, and show nothing.
func (s candidate) selects() bool {
	inner := strings.Join(s.Inner, ".")
	isList := slices.ContainsFunc([]string{"resources.", "components.", "bases.", "spec.components."}, func(start string) bool { return strings.HasPrefix(inner, start) })
	isReference := slices.ContainsFunc([]string{"sourceRef", "chartRef", "target", "dependsOn", "substituteFrom", "valuesFrom", "healthChecks"}, func(key string) bool {
		return slices.Contains(s.Inner, key) && !slices.Contains(s.Path, "values") && !slices.Contains(s.Inner, "template")
	})
	isIdentity := slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace", "spec.path"}, inner)
	isImageName := s.key() == "name" && slices.Contains(s.Path, "images")
	isOfKustomize := s.Kind == manifest.Kustomization || paths.IsKustomizationFile(s.file)
	listsFiles := isList && isOfKustomize
	namesTarget := isReference || isImageName || s.key() == "op"
	return listsFiles || namesTarget || isIdentity
}

func (s candidate) writer(overridden, masked bool) Writer {
	w := Writer{File: s.file, Line: s.Line, Value: s.value(), Role: s.role.String(), Overridden: overridden}
	if givesAway := masked && !strings.Contains(s.Text, "${"); givesAway || s.isSecret() {
		w.Value = secret.Hidden
	}
	return w
}

// candidatesOf lists them in the order in which they take effect: the object's own file, the rest of its build, and then each unit's inputs.
func candidatesOf(subject Subject) []candidate {
	var candidates []candidate
	seen := map[string]bool{"": true}
	add := func(file string, roleOf func(scalar) role) {
		isOfChart := subject.Unit.IsRelease() && slices.Contains(subject.Unit.Files, file)
		if isTemplate := isOfChart && strings.Contains(file, "/templates/"); isTemplate || seen[file] {
			return
		}
		seen[file] = true
		data, _ := subject.Cluster.Files.ReadFile(file) // a build has read it
		for i, found := range scalarsIn(data) {
			candidates = append(candidates, candidate{found, file, i, cmp.Or(inputRole(found), roleOf(found))})
		}
	}
	none := func(scalar) role { return role{} }
	object := subject.Object
	for _, u := range subject.Unit.Lineage() {
		if !u.IsRelease() {
			add(object.Origin.File, none)
		}
		for _, file := range u.Files {
			if u == subject.Unit || !declaresOthers(u, file) {
				add(file, func(found scalar) role { return roleIn(subject.Cluster, u, file, found) })
			}
		}
		for _, reference := range u.References {
			if supplier := subject.Cluster.SupplierOf(reference.ID); supplier != nil && reference.ID.Group != manifest.SourceGroup {
				for _, file := range filesBehind(supplier, reference.ID) {
					add(file, func(found scalar) role { return dataRole(u, found) })
				}
			}
		}
		if u.Parent != nil && u.Parent.Object(u.ID) != nil {
			object = *u.Parent.Object(u.ID)
		}
	}
	return candidates
}

// declaresOthers holds for a file of plain objects, which cannot write to another.
func declaresOthers(u *model.Unit, file string) bool {
	return u.Survey == nil || !slices.ContainsFunc(u.Survey.Documents, func(document discover.Document) bool {
		return document.Role != discover.RoleResource && u.Survey.Artifact.Origin(document.File) == file
	})
}

// filesBehind is the file of a ConfigMap or Secret, and all that may patch or generate it.
func filesBehind(supplier *model.Unit, id manifest.ID) []string {
	origin := supplier.Object(id).Origin
	return append([]string{origin.File}, lists.Without(supplier.Files, func(file string) bool {
		isBesideGenerator := paths.IsKustomizationFile(origin.File) && paths.Within(file, path.Dir(origin.File))
		return !isBesideGenerator && declaresOthers(supplier, file)
	})...)
}
