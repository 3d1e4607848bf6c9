package why

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// role is what a line is to the unit that reads it.
type role struct {
	kind roleKind
	// name is that of the input, or the whole description of any other line.
	name string
}

type roleKind int

const (
	// noInput is a line of an object, a patch or a kustomization file.
	noInput roleKind = iota
	releaseValue
	chartDefault
	variable
	setInput
)

func (r role) String() string {
	start := map[roleKind]string{releaseValue: "value ", chartDefault: "the chart's default for ", variable: "variable ", setInput: "input "}
	return start[r.kind] + r.name
}

// inputRole goes by the field alone. It is the zero role where that says nothing.
func inputRole(s scalar) role {
	inner := strings.Join(s.Inner, ".")
	for start, kind := range map[string]roleKind{"spec.values.": releaseValue, "spec.postBuild.substitute.": variable, "spec.inputs.": setInput} {
		if name, found := strings.CutPrefix(inner, start); found {
			return role{kind, name}
		}
	}
	switch {
	case slices.Contains(s.Path, "postRenderers"):
		return role{name: "post-renderer"}
	case slices.Contains(s.Path, "patches"):
		return role{name: "patch"}
	}
	return role{}
}

func roleIn(cluster *model.Snapshot, u *model.Unit, file string, s scalar) role {
	switch {
	case u.IsRelease():
		return role{chartDefault, strings.Join(s.Path, ".")}
	case paths.IsKustomizationFile(file):
		return role{name: s.Path[0]}
	case u.Survey == nil || declaresOthers(u, file):
		return role{}
	}
	for _, list := range lists.Filter(u.Files, paths.IsKustomizationFile) {
		data, _ := cluster.Files.ReadFile(list) // a build has read it
		for _, entry := range scalarsIn(data) {
			if path.Join(path.Dir(list), entry.Text) == file {
				return role{name: fmt.Sprintf("patch, listed in %s:%d", list, entry.Line)}
			}
		}
	}
	return role{name: "patch"}
}

// dataRole is that of a line of a ConfigMap or Secret to which the unit refers.
func dataRole(u *model.Unit, s scalar) role {
	if u.IsRelease() {
		return role{releaseValue, strings.Join(s.Inner, ".")}
	}
	name := s.Path[len(s.Path)-1]
	if slices.Contains(s.Path, "literals") {
		name, _, _ = strings.Cut(s.Text, "=")
	}
	return role{variable, name}
}
