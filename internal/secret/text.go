package secret

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
)

// Hidden takes the place of a Secret's value.
const Hidden = "(hidden)"

// IsTelling reports whether a value is distinct enough to be looked for in text that it was not traced to.
func IsTelling(value string) bool {
	const shortest = 4
	value = strings.ToLower(strings.TrimSpace(value))
	return len(value) >= shortest && !slices.Contains([]string{"true", "false", "null"}, value)
}

// window is the shortest part of a value that is looked for. A shorter one gives little away, and would shred a message.
const window = 8

// Redactor finds values in text: in any case, in base64 or hex, and in part,
// since a parser may cut a value short or quote only what follows its first character.
type Redactor struct{ parts map[string]bool }

// NewRedactor leaves out the values that are not telling.
func NewRedactor(secrets []string) Redactor {
	parts := map[string]bool{}
	for _, secret := range secrets {
		if !IsTelling(secret) {
			continue
		}
		for _, form := range formsOf(secret) {
			form = lowerASCII(form)
			size := min(window, len(form))
			for at := 0; IsTelling(form) && at+size <= len(form); at++ {
				parts[form[at:at+size]] = true
			}
		}
	}
	return Redactor{parts}
}

// formsOf lists the ways in which a value may be written.
func formsOf(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	bare := strings.TrimFunc(trimmed, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	forms := []string{trimmed, bare, encode(secret), encode(trimmed), hex.EncodeToString([]byte(trimmed))}
	// Inside a longer text, such as user:password, a value can start at any of three places in a group of base64.
	for skipped := range 3 {
		rest := trimmed[skipped:]
		forms = append(forms, encode(rest[:len(rest)/3*3]))
	}
	return forms
}

// Redact removes from a message what it quotes of the values, but for the parts, in small letters, that are public.
func (r Redactor) Redact(message string, isPublic func(part string) bool) string {
	if len(r.parts) == 0 {
		return message
	}
	lower := lowerASCII(message)
	var out strings.Builder
	hiddenUntil := -1
	for at := range len(message) {
		wasHidden := at <= hiddenUntil
		for size := 1; size <= window && at+size <= len(lower); size++ {
			if part := lower[at : at+size]; r.parts[part] && !isPublic(part) {
				hiddenUntil = max(hiddenUntil, at+size)
			}
		}
		switch {
		case at >= hiddenUntil:
			out.WriteByte(message[at])
		case !wasHidden:
			out.WriteString(Hidden)
		}
	}
	return out.String()
}

// Redact removes from a message all that it quotes of these values.
func Redact(message string, secrets []string) string {
	return NewRedactor(secrets).Redact(message, func(string) bool { return false })
}

// lowerASCII keeps every byte in its place.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
