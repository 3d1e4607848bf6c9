package helm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Values are what helm-controller would hand to Helm.
type Values struct {
	Map map[string]any
	// Incomplete means that a whole entry of valuesFrom could not be known, so keys may be missing.
	Incomplete bool
	Notes      []model.Note
	// StandIns are the values that were made up, here or before.
	StandIns secret.StandIns
	// Secrets are the values that came from Secrets. Tainted is true if any can have reached the release, in any form.
	Secrets []string
	Tainted bool
}

// Data is what a ConfigMap or Secret holds.
type Data struct {
	Keys     map[string]string
	StandIns secret.StandIns
	// Unknown means that there is no such object, but that it must be taken to exist all the same.
	Unknown bool
}

// Lookup finds the object of an entry of valuesFrom.
type Lookup func(manifest.DataReference) Data

// ComposeValues follows helm-controller's algorithm. That includes its writes
// through maps shared with spec.values, which decide whether a targetPath wins.
// It may therefore change spec.Values.
func ComposeValues(spec manifest.ReleaseSpec, namespace string, standIns secret.StandIns, lookup Lookup) (Values, error) {
	values := Values{Map: map[string]any{}, StandIns: standIns}
	for _, reference := range spec.ValuesFrom {
		id := reference.In(namespace)
		key := cmp.Or(reference.ValuesKey, "values.yaml")
		if id.Kind != manifest.ConfigMap && id.Kind != manifest.Secret {
			return values, fmt.Errorf("valuesFrom: the kind %q is neither ConfigMap nor Secret", id.Kind)
		}
		data := lookup(reference)
		values.StandIns = values.StandIns.With(data.StandIns...)
		content, present := data.Keys[key]
		switch {
		case data.Unknown:
			content = values.guess(reference, key, model.Note{Kind: model.ValuesNotInGit, Object: id})
		case !present && reference.Optional:
			continue
		case !present:
			return values, fmt.Errorf("valuesFrom: %s has no key %s%s", id, key, phrase.DidYouMean(key, manifest.SortedKeys(data.Keys)))
		case isUnreadable(content, data.StandIns, reference):
			content = values.guess(reference, key, model.Note{Kind: model.ValuesUnreadable, Object: id, Name: key})
		}
		if err := values.add(reference, content, spec.Values); err != nil {
			return values, fmt.Errorf("valuesFrom: key %s of %s: %w", key, id, err)
		}
	}
	values.Map = manifest.Merge(values.Map, spec.Values)
	return values, nil
}

func isUnreadable(content string, standIns secret.StandIns, reference manifest.DataReference) bool {
	if slices.Contains(standIns, content) || manifest.IsCiphertext(content) {
		return true
	}
	return reference.TargetPath != "" && manifest.IsEncryptedFile(content)
}

// guess returns the content that takes the place of an entry's.
func (v *Values) guess(reference manifest.DataReference, key string, why model.Note) string {
	why.Detail = reference.TargetPath
	v.Notes = append(v.Notes, why)
	if reference.TargetPath == "" {
		v.Incomplete = true
		return ""
	}
	v.StandIns = v.StandIns.With(secret.StandIn(key))
	return secret.StandIn(key)
}

func (v *Values) add(reference manifest.DataReference, content string, inline map[string]any) error {
	if reference.TargetPath != "" {
		v.noteSecret(reference, strings.Trim(content, `'"`))
		v.Map = manifest.Merge(v.Map, inline)
		return setPath(v.Map, reference, content)
	}
	parsed, err := manifest.DecodeMap([]byte(content))
	if parsed.IsEncrypted() {
		var standIns []string
		parsed, standIns = secret.Readable(parsed)
		v.StandIns = v.StandIns.With(standIns...)
		v.Notes = append(v.Notes, model.Note{Kind: model.ValuesEncrypted, Object: reference.In("")})
	}
	parsed.MapLeaves(func(_ []string, leaf any) any {
		v.noteSecret(reference, manifest.Scalar(leaf))
		return nil
	})
	v.Map = manifest.Merge(v.Map, parsed)
	return err
}

func (v *Values) noteSecret(from manifest.DataReference, value string) {
	if from.Kind == manifest.Secret && value != "" && !v.StandIns.In(value) {
		v.Secrets = append(v.Secrets, value)
	}
}

func setPath(values map[string]any, reference manifest.DataReference, content string) (err error) {
	quotedBy := func(quote string) bool { return strings.HasPrefix(content, quote) && strings.HasSuffix(content, quote) }
	switch assignment := reference.TargetPath + "="; {
	case reference.Literal:
		err = strvals.ParseIntoFile(assignment+"x", values, func([]rune) (any, error) { return content, nil })
	case quotedBy("'") || quotedBy(`"`):
		err = strvals.ParseIntoString(assignment+strings.Trim(content, `'"`), values)
	default:
		err = strvals.ParseInto(assignment+content, values)
	}
	if err != nil { // the parser's message quotes the value
		return errors.New("it cannot be set at targetPath " + reference.TargetPath + ", which reads it like --set; escape its commas, or use literal: true")
	}
	return nil
}

// integerFlags repeats each integer that a targetPath set, because Helm reads every number in a file as a float.
func integerFlags(value any, path string) []string {
	var flags []string
	switch value := value.(type) {
	case int64:
		flags = []string{fmt.Sprintf("--set=%s=%d", path, value)}
	case []any:
		for i, item := range value {
			flags = append(flags, integerFlags(item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case map[string]any:
		if path != "" {
			path += "."
		}
		for _, key := range manifest.SortedKeys(value) {
			var escaped strings.Builder
			for _, r := range key {
				if strings.ContainsRune(`\.,=[`, r) {
					escaped.WriteByte('\\')
				}
				escaped.WriteRune(r)
			}
			flags = append(flags, integerFlags(value[key], path+escaped.String())...)
		}
	}
	return flags
}

// blamesStandIn reports whether a message is about a value that we made up.
func (v *Values) blamesStandIn(message string) bool {
	blamed := false
	manifest.MapLeaves(v.Map, func(path []string, leaf any) any {
		if v.StandIns.In(leaf) {
			namesKey := strings.Contains(message, "/"+path[len(path)-1]+"'") || strings.Contains(message, strings.Join(path, "."))
			blamed = blamed || namesKey || v.StandIns.In(message)
		}
		return leaf
	})
	return blamed
}
