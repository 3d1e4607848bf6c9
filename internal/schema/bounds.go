package schema

import (
	"errors"
	"math/big"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the limits on a single value.

func bounds(openAPI manifest.Object) map[string]any {
	kept := map[string]any{}
	for key := range strings.FieldsSeq("pattern minLength maxLength minItems maxItems minProperties maxProperties minimum maximum") {
		if openAPI[key] != nil {
			kept[key] = openAPI[key]
		}
	}
	// OpenAPI 3.0 marks a bound as exclusive, where JSON Schema has a bound of its own.
	for mark, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if openAPI.Bool(mark) && kept[bound] != nil {
			kept[mark] = kept[bound]
			delete(kept, bound)
		}
	}
	if name := openAPI.Text("format"); formatParsers()[name] != nil {
		kept["format"] = formatPrefix + name
	}
	return kept
}

// The API server's formats are not those of JSON Schema, so they go by other names.
const formatPrefix = "kubernetes-"

// They are compiled on first use, to keep start-up short.
var formatParsers = sync.OnceValue(func() map[string]func(text string) bool {
	return map[string]func(string) bool{
		"ipv4": func(text string) bool { return isAddress(text) && strings.Contains(text, ".") },
		"ipv6": func(text string) bool { return isAddress(text) && strings.Contains(text, ":") },
		"cidr": func(text string) bool {
			address, bits, _ := strings.Cut(text, "/")
			size, err := strconv.Atoi(bits)
			return isAddress(address) && err == nil && size <= 128
		},
		"date":      regexp.MustCompile(`^\d{4}-\d\d-\d\d$`).MatchString,
		"date-time": regexp.MustCompile(`(?i)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$`).MatchString,
		"uuid":      regexp.MustCompile(`(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`).MatchString,
		"duration":  regexp.MustCompile(`^0$|\d\s*[A-Za-zµ]`).MatchString,
		"uri": func(text string) bool {
			_, err := url.ParseRequestURI(text)
			return err == nil
		},
	}
})

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func addFormats(compiler *jsonschema.Compiler) {
	compiler.AssertFormat()
	for name, parses := range formatParsers() {
		compiler.RegisterFormat(&jsonschema.Format{Name: formatPrefix + name, Validate: func(value any) error {
			if text, isText := value.(string); isText && !parses(text) {
				return errors.ErrUnsupported
			}
			return nil
		}})
	}
}

// brokenBound words what a value has to be, or is "" for another kind of fault.
func brokenBound(fault jsonschema.ErrorKind) string {
	number := func(value *big.Rat) string {
		return strings.TrimSuffix(strings.TrimRight(value.FloatString(6), "0"), ".")
	}
	switch fault := fault.(type) {
	case *kind.Pattern:
		return "match " + fault.Want
	case *kind.Format:
		return "be a valid " + strings.TrimPrefix(fault.Want, formatPrefix)
	case *kind.Minimum:
		return "be at least " + number(fault.Want)
	case *kind.Maximum:
		return "be at most " + number(fault.Want)
	case *kind.ExclusiveMinimum:
		return "be above " + number(fault.Want)
	case *kind.ExclusiveMaximum:
		return "be below " + number(fault.Want)
	case *kind.MinLength:
		return "have at least " + manifest.Count(fault.Want, "character")
	case *kind.MaxLength:
		return "have at most " + manifest.Count(fault.Want, "character")
	case *kind.MinItems:
		return "have at least " + manifest.Count(fault.Want, "item")
	case *kind.MaxItems:
		return "have at most " + manifest.Count(fault.Want, "item")
	case *kind.MinProperties:
		return "have at least " + manifest.Count(fault.Want, "field")
	case *kind.MaxProperties:
		return "have at most " + manifest.Count(fault.Want, "field")
	}
	return ""
}
