package why

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
)

// The search stops at these, and what it has not established by then has no writer.
const (
	maxTrials = 80
	maxLayers = 6
)

type search struct {
	Subject
	try        Try
	candidates []candidate
	trials     int
	// settled are the writers of the layers so far, and removed those of them that are left out of each trial.
	settled, removed []int
}

// writers has the candidates that decide each leaf, by its name.
type writers map[string][]int

// layers gives the writers that count, and for a single leaf those that would if the earlier layers were removed.
func (s *search) layers(leaves []leaf) ([]writers, error) {
	var layers []writers
	for object := s.Object.Object; len(layers) < maxLayers; {
		found, err := s.establish(object, leaves, s.likely(object, leaves))
		mayBeComputed := len(leaves) == 1 && len(layers) == 0
		if err == nil && len(found) == 0 && mayBeComputed {
			found, err = s.establish(object, leaves, s.inputs())
		}
		if err != nil || len(found) == 0 {
			return layers, err
		}
		if layers = append(layers, found); len(leaves) > 1 {
			break
		}
		removable := s.removable(found[leaves[0].name])
		if len(removable) == 0 {
			break
		}
		s.removed = append(s.removed, removable...)
		s.settled = append(s.settled, found[leaves[0].name]...)
		peeled, err := s.try([]Edits{s.edits(nil)})
		if err != nil || peeled[0].At(leaves[0].path...) == nil {
			return layers, err
		}
		object = peeled[0]
	}
	return layers, nil
}

// removable spares a chart's defaults, which nothing lies beneath, and variables, which go with the line that uses them.
func (s *search) removable(indexes []int) []int {
	return lists.Without(indexes, func(i int) bool {
		return s.candidates[i].role.kind == variable || s.candidates[i].role.kind == chartDefault
	})
}

// likely lists the candidates whose text is in one of the values, or that could be what put it there.
func (s *search) likely(object manifest.Object, leaves []leaf) []int {
	var values, keys []string
	for _, l := range leaves {
		values = append(values, manifest.Scalar(object.At(l.path...)))
		keys = append(keys, l.path[len(l.path)-1])
	}
	used := map[role]bool{} // a template may encode a variable's text
	for _, candidate := range s.candidates {
		if strings.Contains(candidate.Text, "${") && len(leaves) == 1 {
			for _, name := range substitute.Used(candidate.Text) {
				used[role{variable, name}] = true
			}
		}
	}
	var indexes []int
	for i, candidate := range s.candidates {
		text := candidate.value()
		isThere := slices.ContainsFunc(values, func(value string) bool {
			isPart := len(text) > 1 && strings.Contains(value, text)
			return value == text || isPart
		})
		isTemplate := strings.Contains(text, "${") || strings.Contains(text, "<<") || strings.Contains(text, "{{")
		isNamed := slices.Contains(keys, candidate.key())
		isThere = isThere || used[candidate.role]
		if candidate.Type == "bool" { // each takes a render of its own
			isThere = isThere && isNamed
		}
		namesOnlyField := isNamed && len(leaves) == 1
		mayWriteIt := isThere || isTemplate || namesOnlyField
		if mayWriteIt && !candidate.selects() && !slices.Contains(s.settled, i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// inputs lists the values and variables, from any of which a template may compute a field.
func (s *search) inputs() []int {
	var indexes []int
	for i, candidate := range s.candidates {
		if candidate.role.kind != noInput && !candidate.selects() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// marked is a candidate's text after an edit, and the mark by which that can be recognised, if it has one.
func (s *search) marked(index int) (text, mark string) {
	switch candidate := s.candidates[index]; candidate.Type {
	case "bool":
		return strconv.FormatBool(!strings.EqualFold(candidate.Text, "true")), ""
	case "int", "float":
		mark = strconv.Itoa(41000 + index)
		return mark, mark
	}
	mark = "zq" + strconv.Itoa(index) + "q"
	return s.candidates[index].Text + mark, mark
}

func (s *search) edits(group []int) Edits {
	byFile := map[string]map[int]int{}
	for _, i := range slices.Concat(group, s.removed) {
		if byFile[s.candidates[i].file] == nil {
			byFile[s.candidates[i].file] = map[int]int{}
		}
		byFile[s.candidates[i].file][s.candidates[i].index] = i
	}
	edits := Edits{}
	for file, edited := range byFile {
		data, _ := s.Cluster.Files.ReadFile(file) // its candidates were read from it
		edits[file] = editScalars(data, func(index int, old scalar) (string, bool) {
			i, isEdited := edited[index]
			if !isEdited {
				return old.Text, true
			}
			text, _ := s.marked(i)
			return text, !slices.Contains(s.removed, i)
		})
	}
	return edits
}

// establish edits candidates in groups, each with its own mark, and splits a group whose effect the marks do not explain.
func (s *search) establish(object manifest.Object, leaves []leaf, candidates []int) (writers, error) {
	found := writers{}
	groups := s.firstGroups(candidates)
	for len(groups) > 0 && s.trials < maxTrials {
		var trials []Edits
		for _, group := range groups {
			trials = append(trials, s.edits(group))
		}
		s.trials += len(trials)
		results, err := s.try(trials)
		if err != nil {
			return nil, err
		}
		var next [][]int
		for i, group := range groups {
			if !s.read(found, group, leaves, object, results[i]) && len(group) > 1 {
				next = append(next, group[:len(group)/2], group[len(group)/2:])
			}
		}
		groups = next
	}
	for name, indexes := range found {
		// Variables are substituted last.
		isVariable := func(i int) bool { return s.candidates[i].role.kind == variable }
		indexes = lists.Set(indexes)
		others := lists.Without(indexes, isVariable)
		found[name] = append(others, slices.DeleteFunc(indexes, func(i int) bool { return !isVariable(i) })...)
	}
	return found, nil
}

// firstGroups keeps apart what would hide another edit: switches, and the names and paths by which patches find their places.
func (s *search) firstGroups(candidates []int) [][]int {
	byKind := map[string][]int{}
	for _, i := range candidates {
		candidate := s.candidates[i]
		kind := ""
		switch {
		case candidate.Type == "bool":
			kind = "switch"
		case slices.Contains([]string{"name", "path", "namespace", "targetNamespace"}, candidate.key()):
			kind = "place"
		case candidate.role.kind == variable: // which may be part of a name
			kind = "variable"
		}
		byKind[kind] = append(byKind[kind], i)
	}
	var groups [][]int
	for _, kind := range manifest.SortedKeys(byKind) {
		groups = append(groups, byKind[kind])
	}
	return groups
}

// read records what a trial shows, and reports whether that explains all that it changed.
func (s *search) read(found writers, group []int, leaves []leaf, before, after manifest.Object) (explained bool) {
	if after == nil {
		return false
	}
	explained = true
	for _, l := range leaves {
		is := after.At(l.path...)
		if reflect.DeepEqual(is, before.At(l.path...)) {
			continue
		}
		shown := lists.Without(group, func(i int) bool {
			_, mark := s.marked(i)
			return mark == "" || !strings.Contains(manifest.Scalar(is), mark)
		})
		// A name that moves an item of a list shifts the others, and writes none of them.
		isPlace := s.candidates[group[0]].key() == "name" || s.candidates[group[0]].key() == "path"
		if isCause := len(group) == 1 && is != nil && !isPlace && !l.isKept(before, after); isCause {
			shown = group
		}
		if len(shown) > 0 {
			found[l.name] = append(found[l.name], shown...)
		}
		explained = explained && len(shown) > 0
	}
	return explained
}
