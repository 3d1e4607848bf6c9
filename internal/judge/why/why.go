// Package why finds the lines that give an object's fields their values. Text only picks the lines to try:
// a line counts once editing it, and rendering again, has changed the field.
package why

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/values"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret/redact"
)

// Edits are files of the repository with another content.
type Edits map[string][]byte

// Try renders the subject once for each set of edits. It gives nil where that fails.
type Try func(trials []Edits) ([]manifest.Object, error)

// Subject is one object of a cluster.
type Subject struct {
	Cluster *model.Snapshot
	Unit    *model.Unit
	Object  model.Object
	// Decoy is the object with other values in the Secrets, or nil.
	Decoy manifest.Object
}

// Answer is why an object's fields have their values. Its JSON field names are a public interface.
type Answer struct {
	Version int         `json:"version"`
	Cluster string      `json:"cluster" mask:"-"`
	Object  manifest.ID `json:"object"`
	Owner   manifest.ID `json:"owner"`
	// Source is the file or the template in which the object is written.
	Source string `json:"source"`
	// Chart is the name and version of a release's.
	Chart  string  `json:"chart,omitempty"`
	Fields []Field `json:"fields"`

	Shown manifest.Object `json:"-" mask:"-"`
}

// Field is one value, and its writers in order. It has none if none could be established.
type Field struct {
	Path    string   `json:"path" mask:"-"`
	Value   any      `json:"value" mask:"-"`
	Writers []Writer `json:"writers"`
}

// Writer is a line that sets a field, or a part of it. A default of a chart outside the repository has no file.
type Writer struct {
	File  string `json:"file" mask:"-"`
	Line  int    `json:"line"`
	Value string `json:"value"`
	Role  string `json:"role"`
	// Key is the Helm value to set, for a default or a switch.
	Key string `json:"key,omitempty"`
	// Overridden is true if it would count only without the later ones.
	Overridden bool `json:"overridden"`
}

// leaf is a scalar of an object, by its positions and by the name that a diff gives it.
type leaf struct {
	path []string
	name string
}

// isKept reports whether an edited object still has the leaf's value, if only at another position of a list.
func (l leaf) isKept(object, edited manifest.Object) bool {
	without := object.MapLeaves(func(path []string, value any) any {
		if slices.Equal(path, l.path) {
			return nil
		}
		return value
	})
	all := values.FactsOfFields(object) // an edit may change its identity
	return len(all.Minus(values.FactsOfFields(edited)).Among(all.Minus(values.FactsOfFields(without)))) == 0
}

func leavesOf(value any, path []string, at *manifest.Field) []leaf {
	var leaves []leaf
	switch value := value.(type) {
	case map[string]any:
		for _, key := range manifest.SortedKeys(value) {
			leaves = append(leaves, leavesOf(value[key], append(slices.Clip(path), key), &manifest.Field{Parent: at, Name: key})...)
		}
	case []any:
		for i, item := range value {
			leaves = append(leaves, leavesOf(item, append(slices.Clip(path), strconv.Itoa(i)), at.Item(i, item))...)
		}
	default:
		leaves = []leaf{{path, at.String()}}
	}
	return leaves
}

// Explain answers for the fields at or below a path, or for all if that is "". Only a single field gets its overridden writers too.
func Explain(subject Subject, path string, try Try, tryValues TryValues) (Answer, error) {
	u := subject.Unit
	answer := Answer{
		Version: 1, Cluster: subject.Cluster.Dir, Object: subject.Object.ID(), Owner: u.ID,
		Source: cmp.Or(subject.Object.Origin.File, subject.Object.Origin.Template), Chart: strings.TrimSpace(u.Chart.Name + " " + u.Chart.Version),
	}
	var masks redact.Masks
	shown, _ := masks.Both(redact.Copy{Object: subject.Object.Object, Unit: u, Decoy: subject.Decoy}, redact.Copy{})
	shown, _ = masks.HandedOn(shown, nil, subject.Object.ID(), subject.Cluster)
	answer.Shown, _ = redact.SecretsOfBoth(shown, nil)
	all := leavesOf(map[string]any(answer.Shown), nil, nil)
	leaves := lists.Without(all, func(l leaf) bool {
		rest, found := strings.CutPrefix(l.name, path)
		endsThere := path == "" || rest == "" || strings.ContainsAny(rest[:1], ".[")
		return !found || !endsThere
	})
	if len(leaves) == 0 {
		var names []string
		for _, l := range all {
			names = append(names, l.name)
		}
		return answer, fmt.Errorf("%s has no field %s%s", answer.Object, path, phrase.DidYouMean(path, names))
	}
	s := &search{Subject: subject, try: try, candidates: candidatesOf(subject)}
	layers, err := s.layers(leaves)
	if err != nil {
		return answer, err
	}
	ofChart, err := chartWriters(subject, leaves, append(layers, nil)[0], tryValues)
	for _, l := range leaves {
		field := Field{Path: l.name, Value: answer.Shown.At(l.path...), Writers: []Writer{}}
		isMasked := !reflect.DeepEqual(field.Value, subject.Object.At(l.path...))
		for _, value := range ofChart[l.name] {
			field.Writers = append(field.Writers, value.writer(subject, isMasked))
		}
		for depth, layer := range slices.Backward(layers) {
			for _, index := range layer[l.name] {
				field.Writers = append(field.Writers, s.candidates[index].writer(depth > 0, isMasked))
			}
		}
		answer.Fields = append(answer.Fields, field)
	}
	return answer, err
}
