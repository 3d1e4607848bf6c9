package run

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file says what substitution cannot change.

// isInert holds for what mentions no variable, and is too plain to suffer from being written as YAML and read again.
func isInert(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if isOpenKey(key) || !isInert(field) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isInert(item) })
	case json.Number:
		_, err := strconv.ParseInt(value.String(), 10, 32)
		return err == nil
	case string:
		mentions := strings.Contains(value, "${") || strings.Contains(value, "$$")
		return !mentions && survivesYAML(value)
	}
	return true
}

// survivesYAML leaves out what the YAML libraries under flux write in a way that they read as something else.
func survivesYAML(text string) bool {
	isOdd := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	startsBlank := strings.IndexFunc(text, unicode.IsSpace) == 0
	if startsBlank && hasLayout(text) {
		return false
	}
	return text != "<<" && !strings.ContainsFunc(text, isOdd)
}

// hasLayout holds for text with line breaks or tabs.
func hasLayout(text string) bool { return strings.ContainsAny(text, "\n\t") }

func isOpenKey(key string) bool { return hasLayout(key) || !isInert(key) }
