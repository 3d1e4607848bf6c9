package reconcile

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
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// values are a release's, with what had to be guessed for them.
type values struct {
	job.Values
	notes []model.Note
	// unread are the entries whose whole content is not known. outside are those that are not in Git, optional or not.
	unread  []manifest.ID
	outside []manifest.DataReference
}

// composeValues follows helm-controller's algorithm. That includes its writes
// through maps shared with spec.values, which decide whether a targetPath wins.
// It may therefore change spec.Values.
func composeValues(spec manifest.ReleaseSpec, namespace string, standIns secret.StandIns, lookup func(manifest.DataReference) data) (values, error) {
	var v values
	v.Map = map[string]any{}
	v.StandIns = standIns
	for _, reference := range spec.ValuesFrom {
		id := reference.In(namespace)
		key := cmp.Or(reference.ValuesKey, "values.yaml")
		if id.Kind != manifest.ConfigMap && id.Kind != manifest.Secret {
			return v, fmt.Errorf("valuesFrom: the kind %q is neither ConfigMap nor Secret", id.Kind)
		}
		found := lookup(reference)
		v.StandIns = v.StandIns.With(found.standIns...)
		if found.isOutside {
			v.outside = append(v.outside, reference)
		}
		content, present := found.keys[key]
		switch {
		case found.unknown:
			content = v.guess(reference, key, model.Note{Kind: model.ValuesNotInGit, Object: id})
		case !present && reference.Optional:
			continue
		case !present:
			return v, fmt.Errorf("valuesFrom: %s has no key %s%s", id, key, phrase.DidYouMean(key, manifest.SortedKeys(found.keys)))
		case isUnreadable(content, found.standIns, reference):
			content = v.guess(reference, key, model.Note{Kind: model.ValuesUnreadable, Object: id, Name: key})
		}
		if err := v.add(reference, content, spec.Values); err != nil {
			return v, fmt.Errorf("valuesFrom: key %s of %s: %w", key, id, err)
		}
	}
	v.Map = manifest.Merge(v.Map, spec.Values)
	return v, nil
}

func isUnreadable(content string, standIns secret.StandIns, reference manifest.DataReference) bool {
	if slices.Contains(standIns, content) || manifest.IsCiphertext(content) {
		return true
	}
	return reference.TargetPath != "" && manifest.IsEncryptedFile(content)
}

// guess returns the content that takes the place of an entry's.
func (v *values) guess(reference manifest.DataReference, key string, why model.Note) string {
	why.Detail = reference.TargetPath
	v.notes = append(v.notes, why)
	if reference.TargetPath == "" {
		v.Incomplete = true
		v.unread = append(v.unread, why.Object)
		return ""
	}
	v.StandIns = v.StandIns.With(secret.StandIn(key))
	return secret.StandIn(key)
}

func (v *values) add(reference manifest.DataReference, content string, inline map[string]any) error {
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
		v.notes = append(v.notes, model.Note{Kind: model.ValuesEncrypted, Object: reference.In("")})
	}
	parsed.MapLeaves(func(_ []string, leaf any) any {
		v.noteSecret(reference, manifest.Scalar(leaf))
		return nil
	})
	v.Map = manifest.Merge(v.Map, parsed)
	return err
}

func (v *values) noteSecret(from manifest.DataReference, value string) {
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
