package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// Violation is one thing that the API server has against an object. Its text never quotes a value.
type Violation struct {
	Field   []string
	Problem string
	Fix     string
	Cause   Cause
	// MayBeInjected is true if what is missing is often added by a webhook.
	MayBeInjected bool

	// restsOn is plain data that decides it, besides the field's own name and value.
	restsOn any
}

// Evidence is the plain data that decides a violation, which is in doubt if any of that was made up.
func (v Violation) Evidence(object manifest.Object) []any {
	evidence := []any{strings.Join(v.Field, "."), v.restsOn}
	if text, isText := object.At(v.Field...).(string); isText {
		evidence = append(evidence, text)
	}
	return evidence
}

// Cause is a kind of Violation.
type Cause int

// The server refuses the first three from any client. It refuses the others in a server-side apply, and else lets them pass.
const (
	// Malformed is what the server cannot read, such as a wrong type.
	Malformed Cause = iota
	Invalid
	Missing
	// Unknown is a field that the kind does not have. A plain create drops it.
	Unknown
	// Null is a custom resource's field with no value and no default. A plain create drops it.
	Null
	// Repeated is an item with the key of an earlier one, in a kind of Kubernetes.
	Repeated
)

// IsOnlyServerSide holds for what only a server-side apply is refused for.
func (v Violation) IsOnlyServerSide() bool { return v.Cause >= Unknown }

func (v Violation) isMalformed() bool { return v.Cause == Malformed }

// IsInvalid reports whether the server answers "invalid". It gives another answer to what it cannot read.
func (v Violation) IsInvalid() bool {
	return v.Cause == Invalid || v.Cause == Missing || v.Cause == Null
}

func compareViolations(a, b Violation) int {
	return cmp.Or(slices.Compare(a.Field, b.Field), strings.Compare(a.Problem, b.Problem))
}

// The functions below word what all kinds of schema can find.

func invalid(field []string, problem string) Violation {
	return Violation{Field: field, Problem: problem, Fix: "correct the value", Cause: Invalid}
}

func missing(field []string) Violation {
	return Violation{Field: field, Problem: "is required", Fix: "add it", Cause: Missing}
}

func null(field []string) Violation {
	return Violation{Field: field, Problem: "is null", Fix: "remove the key, or give it a value", Cause: Null}
}

func unknown(field, known []string) Violation {
	fix := "remove it, or check its indentation"
	if nearest := phrase.Nearest(field[len(field)-1], known); nearest != "" {
		fix = "rename it to " + nearest
	}
	return Violation{Field: field, Problem: "is not a known field", Fix: fix, Cause: Unknown}
}

func wrongType(field []string, value any, wanted ...string) Violation {
	got := typeOf(value)
	either := strings.Join(wanted, " or ")
	fix := "make it " + either
	if isScalar := got == "number" || got == "boolean"; isScalar && slices.Contains(wanted, "string") {
		fix = "quote it; a substituted variable loses its quotes unless its value has its own"
	}
	return Violation{Field: field, Problem: "has the type " + got + ", not " + either, Fix: fix, Cause: Malformed}
}

func notAllowed(field []string, allowed []string) Violation {
	return Violation{Field: field, Problem: "has a value that is not allowed", Fix: "use one of [" + strings.Join(allowed, " ") + "]", Cause: Invalid}
}

func badForm(field []string, value any, problem string) Violation {
	return Violation{Field: field, Problem: problem, Fix: "compare it with the schema of its kind", Cause: Invalid, restsOn: value}
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	}
	return "number"
}

func scalars(values []any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = manifest.Scalar(value)
	}
	return texts
}
