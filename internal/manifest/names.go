package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// IsName reports whether text has only the characters of an object's name, and cannot pass for a flag.
func IsName(text string) bool {
	return text != "" && text[0] != '-' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}

// WithoutHash returns the identity of a generated ConfigMap or Secret without its hash, or false.
func (id ID) WithoutHash() (ID, bool) {
	const length, alphabet = 10, "2456789bcdfghkmt"
	if !id.Is("", ConfigMap) && !id.Is("", Secret) {
		return id, false
	}
	at := len(id.Name) - length - 1
	if at < 1 || id.Name[at] != '-' || strings.Trim(id.Name[at+1:], alphabet) != "" {
		return id, false
	}
	id.Name = id.Name[:at]
	return id, true
}

// Words gives the runs of ASCII letters and digits in a text, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", r) })
}

// IsImpossible holds for an identity that the API server refuses, such as one in which a variable came out empty.
func (id ID) IsImpossible() bool {
	if id.Namespace != "" && len(validation.IsDNS1123Label(id.Namespace)) > 0 {
		return true
	}
	takesSubdomains := slices.Contains([]string{"", "apps", "batch", KustomizeGroup, HelmGroup, SourceGroup}, id.Group)
	return id.Name == "" || takesSubdomains && len(validation.IsDNS1123Subdomain(id.Name)) > 0
}
