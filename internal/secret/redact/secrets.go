// Package redact hides what must not be shown or compared: the values of Secrets, and what a chart draws from chance.
package redact

import (
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Secrets returns an object with the data of every Secret in it masked, be that in a patch, a template or values.
func Secrets(object manifest.Object) manifest.Object {
	concealed, _ := conceal(map[string]any(object), nil, "").(map[string]any)
	return concealed
}

// conceal masks Secrets. On a side of a diff, which changed names, it also shortens
// ciphertext, and a masked value shows whether other has the same one.
func conceal(value, other any, changed string) any {
	switch value := value.(type) {
	case string:
		if changed != "" && manifest.IsCiphertext(value) {
			return "(encrypted " + cache.Fingerprint(value)[:8] + ")"
		}
		if partner, _ := other.(string); changed != "" { // a chart's values or a ConfigMap may hold a manifest
			return concealLogins(concealText(value, partner, false, changed), partner, changed)
		}
	case []any:
		others, _ := other.([]any)
		kept := make([]any, len(value))
		for i, item := range value {
			var partner any
			if i < len(others) {
				partner = others[i]
			}
			kept[i] = conceal(item, partner, changed)
		}
		return kept
	case map[string]any:
		others, _ := other.(map[string]any)
		kept := make(map[string]any, len(value))
		for key, field := range value {
			kept[key] = conceal(field, others[key], changed)
		}
		if isWholeSecret(value) {
			return concealSecret(kept, value, others, changed)
		}
		for _, key := range []string{"patch", "resourcesTemplate"} {
			if text, ok := value[key].(string); ok {
				partner := manifest.Object(others).Text(key)
				kept[key] = concealLogins(concealText(text, partner, mayPatchSecret(value), changed), partner, changed)
			}
		}
		if manifest.Object(value).Kind() == manifest.ResourceSet {
			return concealInputs(kept, value, others, changed)
		}
		return kept
	}
	return value
}

// concealLogins masks, on a side of a diff, the password of each URL, or a token that stands in the place of the user.
func concealLogins(text, other, changed string) string {
	const shortestToken = 16
	if changed == "" {
		return text
	}
	return secret.ReplaceLogins(text, func(login string) string {
		user, password, hasPassword := strings.Cut(login, ":")
		if !hasPassword {
			user, password = "", login
		} else {
			user += ":"
		}
		isUser := !hasPassword && len(login) < shortestToken
		isReference := slices.ContainsFunc([]string{"${", "$(", "{{", "<<", "(hidden", "(random"}, func(start string) bool { return strings.HasPrefix(password, start) })
		switch {
		case isUser || isReference || password == "":
			return login
		case strings.Contains(other, "@") && !strings.Contains(other, login+"@"):
			return user + "(hidden, " + changed + " value)"
		}
		return user + secret.Hidden
	})
}

// isWholeSecret tells a Secret from a reference to one, which has its kind too.
func isWholeSecret(object manifest.Object) bool {
	hasBody := object["metadata"] != nil || object["data"] != nil || object["stringData"] != nil
	return object.IsSecret() && hasBody
}

func maskFor(value, partner any, changed string) any {
	switch {
	case value == nil:
		return nil
	case partner != nil && !reflect.DeepEqual(partner, value):
		return "(hidden, " + changed + " value)"
	}
	return secret.Hidden
}

func concealSecret(kept, secret, other manifest.Object, changed string) map[string]any {
	mask := func(keys ...string) any { return maskFor(secret.Get(keys...), other.Get(keys...), changed) }
	hide := func(keys ...string) {
		masked := mask(keys...)
		if data := secret.Map(keys...); data != nil {
			byKey := map[string]any{}
			for key := range data {
				byKey[key] = mask(append(slices.Clip(keys), key)...)
			}
			masked = byKey
		}
		kept = kept.With(masked, keys...)
	}
	// A stringData that is misspelt, or indented too far, holds the same values.
	for field := range secret {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field) {
			hide(field)
		}
	}
	for field := range secret.Map("metadata") {
		if !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}, field) {
			hide("metadata", field)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		for key := range secret.Map("metadata", field) {
			if secret.Map("metadata", field, key) != nil {
				hide("metadata", field, key)
			}
		}
	}
	copyOfItself := []string{"metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"}
	return kept.With(mask(copyOfItself...), copyOfItself...)
}

// SecretsOfBoth masks two versions of an object together, so that a reader sees which value changed. Either may be nil.
func SecretsOfBoth(before, after manifest.Object) (concealedBefore, concealedAfter manifest.Object) {
	if before != nil {
		concealedBefore, _ = conceal(map[string]any(before), map[string]any(after), "old").(map[string]any)
	}
	if after != nil {
		concealedAfter, _ = conceal(map[string]any(after), map[string]any(before), "new").(map[string]any)
	}
	return concealedBefore, concealedAfter
}
