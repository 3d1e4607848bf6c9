package redact

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file masks the Secrets that are not objects yet: in patches, in templates and in the inputs of templates.

func mayPatchSecret(patch manifest.Object) bool {
	target := patch.Map("target")
	if target.Kind() != "" {
		return manifest.MayTarget(target, manifest.Secret)
	}
	return target != nil && namesData().MatchString(patch.Text("patch"))
}

// concealInputs masks the inputs of a ResourceSet that its templates put into the data of a Secret.
func concealInputs(kept, set, other manifest.Object, changed string) map[string]any {
	secret := secretInputs(set)
	maps.Copy(secret, secretInputs(other))
	if len(secret) == 0 || kept.List("spec", "inputs") == nil {
		return kept
	}
	var inputs []any
	for i, input := range kept.Maps("spec", "inputs") {
		for name := range secret {
			place := []string{"spec", "inputs", strconv.Itoa(i), name}
			input = input.With(maskFor(set.At(place...), other.At(place...), changed), name)
		}
		inputs = append(inputs, map[string]any(input))
	}
	return kept.With(inputs, "spec", "inputs")
}

// secretInputs names the inputs that the templates use in a Secret's data. One that also names an object is no secret.
func secretInputs(set manifest.Object) map[string]bool {
	text := set.Text("spec", "resourcesTemplate")
	for _, resource := range set.Maps("spec", "resources") {
		text += "\n---\n" + string(manifest.Encode(resource))
	}
	uses := func(text string) map[string]int {
		counts := map[string]int{}
		for _, match := range usesInput().FindAllStringSubmatch(text, -1) {
			counts[match[1]]++
		}
		return counts
	}
	inTheOpen := uses(maskSecretLines(text, false))
	inNames := uses(strings.Join(namingLine().FindAllString(text, -1), "\n"))
	secret := map[string]bool{}
	for name, count := range uses(text) {
		if count > inTheOpen[name] && inNames[name] == 0 {
			secret[name] = true
		}
	}
	return secret
}

// concealText masks the Secrets in a patch or a template, which need not parse.
func concealText(text, other string, targetsSecret bool, changed string) string {
	masked, maskedOther := maskSecretLines(text, targetsSecret), maskSecretLines(other, targetsSecret)
	if changed != "" && masked == maskedOther && text != other {
		return strings.ReplaceAll(masked, "(hidden)", "(hidden, "+changed+" value)")
	}
	return masked
}

func maskSecretLines(text string, targetsSecret bool) string {
	if !targetsSecret && !strings.Contains(text, manifest.Secret) {
		return text
	}
	documents := strings.Split(text, "\n---")
	for i, document := range documents {
		holdsSecret := isSecret().MatchString(document) && hasData().MatchString(document)
		if !targetsSecret && !holdsSecret {
			continue
		}
		var kept []string
		below := -1 // the indentation of the key whose value is being left out
		for line := range strings.SplitSeq(document, "\n") {
			indent := len(line) - len(strings.TrimLeft(line, " "))
			isPartOfValue := indent > below || strings.TrimSpace(line) == ""
			if below >= 0 && isPartOfValue {
				continue
			}
			below = -1
			if match := holdsValues().FindStringSubmatch(line); match != nil {
				line = match[0] + " (hidden)"
				below = len(match[1])
			}
			kept = append(kept, line)
		}
		documents[i] = strings.Join(kept, "\n")
	}
	return strings.Join(documents, "\n---")
}

// The patterns are compiled on first use, to keep start-up short.
var (
	namesData   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)stringData|/data\b|^\s*data:`) })
	usesInput   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\binputs(?:\.| +\\?")([\w-]+)`) })
	namingLine  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^  (?:name|namespace):.*`) })
	isSecret    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^[ -]*|[{,]\s*)"?kind"?:\s*["']?Secret\b`) })
	hasData     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(data|stringData)"?:`) }) // which a reference to a Secret lacks
	holdsValues = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(\s*)(|.*?[\s{,])("?(?:data|stringData|value)"?:)`)
	})
)
