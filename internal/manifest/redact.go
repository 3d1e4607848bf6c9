package manifest

import (
	"encoding/base64"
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

// Redact removes from a message what it quotes of these values: in any case, in base64, and in part,
// since a parser may cut a value short or quote only what follows its first character.
func Redact(message string, secrets []string) string {
	const window = 8 // a shorter part of a value gives little away, and would shred the message
	parts := map[string]bool{}
	for _, secret := range secrets {
		if !IsTelling(secret) {
			continue
		}
		trimmed := strings.TrimSpace(secret)
		bare := strings.TrimFunc(trimmed, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		for _, form := range []string{trimmed, bare, base64.StdEncoding.EncodeToString([]byte(secret)), base64.StdEncoding.EncodeToString([]byte(trimmed))} {
			form = lowerASCII(form)
			size := min(window, len(form))
			for at := 0; IsTelling(form) && at+size <= len(form); at++ {
				parts[form[at:at+size]] = true
			}
		}
	}
	if len(parts) == 0 {
		return message
	}
	lower := lowerASCII(message)
	var out strings.Builder
	hiddenUntil := -1
	for at := range len(message) {
		wasHidden := at <= hiddenUntil
		for size := 1; size <= window && at+size <= len(lower); size++ {
			if parts[lower[at:at+size]] {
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

// Decoy returns another value of the same shape, so that it parses as the same type and fits the same places.
func Decoy(value string) string {
	if opposite := map[string]string{"true": "false", "false": "true"}[value]; opposite != "" {
		return opposite
	}
	decoy := strings.Map(func(r rune) rune {
		switch {
		case '0' <= r && r <= '9':
			return '1' + (r-'0')%9
		case 'a' <= r && r <= 'z':
			return 'a' + (r-'a'+7)%26
		case 'A' <= r && r <= 'Z':
			return 'A' + (r-'A'+7)%26
		case r > unicode.MaxASCII:
			return 'x'
		}
		return r
	}, value)
	if decoy == value && value != "" {
		return value + "x"
	}
	return decoy
}
