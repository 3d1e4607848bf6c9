package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Selector is a Kubernetes label selector. The empty one matches everything.
type Selector []requirement

type requirement struct {
	key     string
	values  []string // nil asks only whether the key exists
	negated bool
}

// ParseSelector reads the forms that kubectl takes: k=v, k!=v, k in (a,b), k notin (a,b), k and !k.
func ParseSelector(text string) (Selector, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	term := regexp.MustCompile(`^\s*(?:!\s*([\w./-]+)|([\w./-]+)(?:\s*(==|=|!=)\s*([\w./-]*)|\s+(in|notin)\s*\(([^()]*)\))?)\s*(,|$)`)
	var selector Selector
	for rest := text; ; {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%q is not a label selector", text)
		}
		next := requirement{key: match[1] + match[2], negated: match[1] != "" || match[3] == "!=" || match[5] == "notin"}
		if match[3]+match[5] != "" {
			for value := range strings.SplitSeq(match[4]+match[6], ",") {
				next.values = append(next.values, strings.TrimSpace(value))
			}
		}
		if selector, rest = append(selector, next), rest[len(match[0]):]; match[7] == "" {
			return selector, nil
		}
	}
}

// SelectorOf reads a selector in its object form, with matchLabels and matchExpressions.
func SelectorOf(fields Object) Selector {
	var selector Selector
	for key, value := range fields.Map("matchLabels") {
		selector = append(selector, requirement{key: key, values: []string{Scalar(value)}})
	}
	for _, expression := range fields.Maps("matchExpressions") {
		next := requirement{key: expression.Text("key"), negated: strings.Contains(expression.Text("operator"), "Not")}
		for _, value := range expression.List("values") {
			next.values = append(next.values, Scalar(value))
		}
		selector = append(selector, next)
	}
	return selector
}

// Matches reports whether the labels meet every requirement.
func (s Selector) Matches(labels map[string]any) bool {
	for _, r := range s {
		value, present := labels[r.key]
		if holds := present && (r.values == nil || slices.Contains(r.values, Scalar(value))); holds == r.negated {
			return false
		}
	}
	return true
}
