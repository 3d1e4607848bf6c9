package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector is a Kubernetes label selector. The nil one matches everything.
type Selector []labels.Requirement

// ParseSelector reads the forms that kubectl takes.
func ParseSelector(text string) (Selector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector", text)
	}
	return requirements, nil
}

// SelectorOf reads a selector in its object form, with matchLabels and matchExpressions.
func SelectorOf(fields Object) (Selector, error) {
	operators := map[string]selection.Operator{
		"In": selection.In, "NotIn": selection.NotIn, "Exists": selection.Exists, "DoesNotExist": selection.DoesNotExist,
	}
	selector := Selector{}
	expressions := fields.Maps("matchExpressions")
	for _, key := range SortedKeys(fields.Map("matchLabels")) {
		expressions = append(expressions, Object{"key": key, "operator": "In", "values": []any{fields.Get("matchLabels", key)}})
	}
	for _, expression := range expressions {
		requirement, err := labels.NewRequirement(expression.Text("key"), operators[expression.Text("operator")], expression.Texts("values"))
		if err != nil {
			return nil, fmt.Errorf("the selector on %q is not valid", expression.Text("key"))
		}
		selector = append(selector, *requirement)
	}
	return selector, nil
}

// Matches reports whether the labels meet every requirement.
func (s Selector) Matches(fields map[string]any) bool {
	if len(s) == 0 {
		return true
	}
	set := labels.Set{}
	for key, value := range fields {
		set[key] = Scalar(value)
	}
	return labels.NewSelector().Add(s...).Matches(set)
}
