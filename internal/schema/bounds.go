package schema

import (
	"math/big"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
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

// numberOf is exact, since a bound may be the largest 64-bit integer.
func numberOf(value any) (number *big.Rat, isNumber bool) {
	if value == nil || typeOf(value) != "number" {
		return nil, false
	}
	return new(big.Rat).SetString(manifest.Scalar(value))
}

// brokenBounds words what a value has to be, and is not.
func (c *Catalog) brokenBounds(schema manifest.Object, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		count := 0
		for _, field := range value {
			if field != nil {
				count++
			}
		}
		return brokenSize(schema["minProperties"], schema["maxProperties"], count, "field")
	case []any:
		return brokenSize(schema["minItems"], schema["maxItems"], len(value), "item")
	case string:
		return c.brokenText(schema, value)
	}
	return brokenRange(schema, value)
}

func brokenSize(least, most any, size int, noun string) []string {
	if least == nil && most == nil {
		return nil
	}
	if bound, err := strconv.Atoi(manifest.Scalar(least)); err == nil && size < bound {
		return []string{"have at least " + phrase.Count(bound, noun)}
	}
	if bound, err := strconv.Atoi(manifest.Scalar(most)); err == nil && size > bound {
		return []string{"have at most " + phrase.Count(bound, noun)}
	}
	return nil
}

func (c *Catalog) brokenText(schema manifest.Object, text string) []string {
	if format, hasFormat := strings.CutPrefix(schema.Text("format"), formatPrefix); hasFormat && !formatParsers()[format](text) {
		return []string{"be a valid " + format}
	}
	broken := brokenSize(schema["minLength"], schema["maxLength"], utf8.RuneCountInString(text), "character")
	written := schema.Text("pattern")
	if written == "" {
		return broken
	}
	pattern, err := c.patterns.Do(written, func() (*regexp.Regexp, error) { return regexp.Compile(written) })
	if err == nil && !pattern.MatchString(text) { // one that does not compile is the CRD's fault
		broken = append(broken, "match "+written)
	}
	return broken
}

func brokenRange(schema manifest.Object, value any) (broken []string) {
	for _, rule := range []struct {
		key, words string
		// allowed are the results of comparing the value with the bound.
		allowed []int
	}{
		{"minimum", "at least", []int{0, 1}}, {"maximum", "at most", []int{-1, 0}},
		{"exclusiveMinimum", "above", []int{1}}, {"exclusiveMaximum", "below", []int{-1}},
	} {
		bound, isBound := numberOf(schema[rule.key])
		if !isBound {
			continue
		}
		if number, isNumber := numberOf(value); isNumber && !slices.Contains(rule.allowed, number.Cmp(bound)) {
			broken = append(broken, "be "+rule.words+" "+manifest.Scalar(schema[rule.key]))
		}
	}
	return broken
}
