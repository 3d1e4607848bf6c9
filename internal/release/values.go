package release

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Values are what helm-controller would hand to Helm.
type Values struct {
	Map map[string]any
	// Incomplete means that a whole entry of valuesFrom could not be known, so keys may be missing.
	Incomplete bool
	Notes      []string

	secrets []string
}

// Lookup returns the data of a ConfigMap or Secret. If there is none,
// unknown says whether it must be taken to exist all the same.
type Lookup func(manifest.DataReference) (data map[string]string, unknown bool)

// ComposeValues follows helm-controller's algorithm. That includes its writes
// through maps shared with spec.values, which decide whether a targetPath wins.
// It may therefore change spec.Values.
func ComposeValues(spec manifest.ReleaseSpec, namespace string, lookup Lookup) (Values, error) {
	values := Values{Map: map[string]any{}}
	for _, reference := range spec.ValuesFrom {
		id, key := reference.In(namespace), cmp.Or(reference.ValuesKey, "values.yaml")
		if id.Kind != manifest.ConfigMap && id.Kind != manifest.Secret {
			return values, fmt.Errorf("valuesFrom: the kind %q is neither ConfigMap nor Secret", id.Kind)
		}
		data, unknown := lookup(reference)
		content, present := data[key]
		switch {
		case unknown:
			content = values.guess(reference, key, id.String()+" is not in Git")
		case !present && reference.Optional:
			continue
		case !present:
			return values, fmt.Errorf("valuesFrom: %s has no key %s%s", id, key, manifest.DidYouMean(key, manifest.SortedKeys(data)))
		case content == manifest.StandIn(key) || manifest.IsCiphertext(content) || reference.TargetPath != "" && manifest.IsEncryptedFile(content):
			content = values.guess(reference, key, fmt.Sprintf("the value of %s in %s is not readable", key, id))
		}
		if err := values.add(reference, content, spec.Values); err != nil {
			return values, fmt.Errorf("valuesFrom: key %s of %s: %w", key, id, err)
		}
	}
	values.Map = manifest.Merge(values.Map, spec.Values)
	return values, nil
}

func (v *Values) guess(reference manifest.DataReference, key, why string) string {
	if reference.TargetPath != "" {
		v.Notes = append(v.Notes, fmt.Sprintf("%s, so %s is a stand-in", why, reference.TargetPath))
		return manifest.StandIn(key)
	}
	v.Incomplete = true
	v.Notes = append(v.Notes, why+", so its values are left out")
	return ""
}

func (v *Values) add(reference manifest.DataReference, content string, inline map[string]any) error {
	if reference.TargetPath != "" {
		if reference.Kind == manifest.Secret {
			v.secrets = append(v.secrets, content)
		}
		v.Map = manifest.Merge(v.Map, inline)
		return setPath(v.Map, reference, content)
	}
	parsed, err := manifest.DecodeMap([]byte(content))
	if parsed.IsEncrypted() {
		v.Notes = append(v.Notes, fmt.Sprintf("%s %s is encrypted, so its values are stand-ins", reference.Kind, reference.Name))
		parsed = parsed.WithStandIns()
	}
	if reference.Kind == manifest.Secret {
		parsed.MapLeaves(func(_ []string, leaf any) any {
			if text, ok := leaf.(string); ok {
				v.secrets = append(v.secrets, text)
			}
			return leaf
		})
	}
	v.Map = manifest.Merge(v.Map, parsed)
	return err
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
		if text, _ := leaf.(string); manifest.HasStandIn(text) {
			blamed = blamed || manifest.HasStandIn(message) ||
				strings.Contains(message, "/"+path[len(path)-1]+"'") || strings.Contains(message, strings.Join(path, "."))
		}
		return leaf
	})
	return blamed
}
