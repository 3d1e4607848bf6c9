package redact

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Screen is what every result passes through on its way to a printer. It masks the values of Secrets, what
// units made of them, and the logins in URLs. The zero value knows no Secret yet.
//
// A text that also names a file or an object in Git is no secret: a password "grafana" does not blank the app of that name.
type Screen struct {
	values []string
	units  []*model.Unit
	files  []model.Files
	// names are the identities of objects that no Secret has shaped.
	names []manifest.ID
}

// Add takes in what these units of a cluster have from Secrets. decoysOf gives a unit's output with other values in those.
func (s *Screen) Add(cluster *model.Snapshot, units []*model.Unit, decoysOf func(*model.Unit) []model.Object) {
	s.files = append(s.files, cluster.Files)
	seen := map[*model.Unit]bool{}
	for _, u := range units {
		for _, member := range u.Lineage() {
			if !seen[member] {
				seen[member] = true
				s.units = append(s.units, member)
				s.values = append(s.values, member.Secrets...)
			}
		}
		var decoys []model.Object
		if u.Tainted && decoysOf != nil {
			decoys = decoysOf(u)
			s.values = append(s.values, madeFromSecrets(u, decoys)...)
		}
		for i, decoy := range Counterparts(u.Objects, decoys) {
			if id := u.Objects[i].ID(); !u.Tainted || decoy.ID() == id {
				s.names = append(s.names, id)
			}
		}
	}
}

// madeFromSecrets lists the texts of a unit's objects that a diff would mask.
func madeFromSecrets(u *model.Unit, decoys []model.Object) []string {
	// An encoding of the shortest telling value is this long. With no decoy, shorter texts would blank common words.
	const shortestEncoding = 8
	var texts []string
	for i, decoy := range Counterparts(u.Objects, decoys) {
		_, hidden := new(Masks).hideCopy(Copy{Object: u.Objects[i].Object, Unit: u, Decoy: decoy})
		for _, text := range hidden {
			quotes := func(value string) bool { return strings.Contains(text, value) }
			if decoy != nil || len(text) >= shortestEncoding || slices.ContainsFunc(u.Secrets, quotes) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// public is the names of the files, of the objects that are not named from a Secret, and of all kinds, in small letters.
func (s *Screen) public() string {
	var names []string
	for _, files := range s.files {
		names = append(names, files.Names()...)
	}
	for _, id := range s.names {
		names = append(names, id.String())
	}
	for _, u := range s.units {
		for _, object := range u.Objects {
			names = append(names, object.APIVersion(), object.Kind())
		}
		if u.Survey != nil {
			for _, object := range u.Survey.Resources() {
				names = append(names, object.ID().String())
			}
		}
	}
	return strings.ToLower(strings.Join(names, "\n"))
}

// masker returns the function that masks one text.
func (s *Screen) masker() func(string) string {
	redactor := secret.NewRedactor(s.values)
	public := sync.OnceValue(s.public)
	known := map[string]bool{}
	isPublic := func(part string) bool {
		if _, isKnown := known[part]; !isKnown {
			known[part] = strings.Contains(public(), part)
		}
		return known[part]
	}
	return func(text string) string { return redactor.Redact(Logins(text), isPublic) }
}

// Logins masks the user and password of each URL in a text.
func Logins(text string) string {
	return secret.ReplaceLogins(text, func(string) string { return secret.Hidden })
}

// Through returns a copy of a result with every exported string masked, and likewise an error.
// Only a field with the tag mask:"-" is left as it is: a fixed word, a path of the repository, or an object that Masks has been through.
func Through[T any](s *Screen, result T, err error) (T, error) {
	mask := s.masker()
	var masked T
	reflect.ValueOf(&masked).Elem().Set(sweep(reflect.ValueOf(&result).Elem(), mask))
	if err != nil {
		err = maskedError{err, mask(err.Error())}
	}
	return masked, err
}

type maskedError struct {
	cause   error
	message string
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }

func sweep(value reflect.Value, mask func(string) string) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	switch kind := value.Kind(); {
	case value.IsZero():
	case kind == reflect.String:
		copied.SetString(mask(value.String()))
	case kind == reflect.Interface:
		inner := sweep(value.Elem(), mask)
		if inner.Kind() == reflect.String && inner.String() != value.Elem().String() { // a masked number is a text
			inner = reflect.ValueOf(inner.String())
		}
		copied.Set(inner)
	case kind == reflect.Pointer:
		copied.Set(sweep(value.Elem(), mask).Addr())
	case kind == reflect.Slice:
		copied.Set(reflect.MakeSlice(value.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			copied.Index(i).Set(sweep(value.Index(i), mask))
		}
	case kind == reflect.Map:
		copied.Set(reflect.MakeMap(value.Type()))
		// Of two keys that are masked alike, the same one must win on every run.
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			copied.SetMapIndex(sweep(key, mask), sweep(value.MapIndex(key), mask))
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.IsExported() && field.Tag.Get("mask") != "-" {
				copied.Field(i).Set(sweep(value.Field(i), mask))
			}
		}
	}
	return copied
}
