package manifest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// StandInPrefix starts every stand-in. A real value may start with it too.
const StandInPrefix = "placeholder-"

// StandIn returns the value that replaces one which cannot be known offline.
// It is a valid DNS label, and differs for each key so that names made from it never collide.
func StandIn(key string) string {
	const longest = 40 // leaves room in a 63-character label for what surrounds it
	words := Words(key)
	name := StandInPrefix + strings.Join(words, "-")
	if len(words) > 0 && len(name) <= longest && strings.ToUpper(strings.Join(words, "_")) == key {
		return name
	}
	// The name alone no longer tells this key from its look-alikes.
	return strings.TrimRight(name[:min(len(name), longest-7)], "-") + "-" + Fingerprint(key)[:6]
}

// Fingerprint is a SHA-256 in hex.
func Fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// IsCiphertext reports whether text is one value that SOPS encrypted, or the mask that flux puts in its place.
func IsCiphertext(text string) bool { return strings.HasPrefix(text, "ENC[") || text == "**SOPS**" }

// Seal is a hash of the encrypted values in plain data, or "" if it has none. SOPS keeps the ciphertext of a value that stays.
func Seal(value any) string {
	var sealed []string
	EachString(value, func(text string) {
		if IsCiphertext(text) || IsEncryptedFile(text) {
			sealed = append(sealed, text)
		}
	})
	if sealed == nil {
		return ""
	}
	slices.Sort(sealed)
	return Fingerprint(strings.Join(sealed, "\n"))
}

// IsEncryptedFile reports whether text is a whole file that SOPS encrypted.
func IsEncryptedFile(text string) bool {
	return strings.Contains(text, "sops") && strings.Contains(text, "ENC[AES")
}

// IsEncrypted reports whether SOPS encrypted the object.
func (o Object) IsEncrypted() bool { return IsCiphertext(o.Text("sops", "mac")) }

// IsSecret reports whether the object is a core Secret.
func (o Object) IsSecret() bool { return o.Kind() == Secret && GroupOf(o.APIVersion()) == "" }

// WithStandIns returns an encrypted object as near as one can get without the
// key: no sops block, and a stand-in for each encrypted value.
func (o Object) WithStandIns() Object {
	readable, _ := o.StandIns()
	return readable
}

// StandIns is WithStandIns, and also returns the values that it made up.
func (o Object) StandIns() (readable Object, standIns []string) {
	if !o.IsEncrypted() {
		return o, nil
	}
	readable = o.With(nil, "sops").MapLeaves(func(path []string, leaf any) any {
		if text, _ := leaf.(string); !IsCiphertext(text) {
			return leaf
		}
		key := strings.Join(path, ".")
		if len(path) == 2 && slices.Contains([]string{"data", "stringData"}, path[0]) {
			key = path[1]
		}
		standIns = append(standIns, StandIn(key))
		if o.IsSecret() && len(path) == 2 && path[0] == "data" {
			return base64.StdEncoding.EncodeToString([]byte(StandIn(key)))
		}
		return StandIn(key)
	})
	return readable, standIns
}

// Data returns what a ConfigMap or Secret holds, as a controller reads it:
// decoded, with stringData on top. Ciphertext stays as it is.
func (o Object) Data() map[string]string {
	data := map[string]string{}
	for key, value := range o.Map("data") {
		data[key] = Scalar(value)
		if o.IsSecret() {
			if decoded, err := base64.StdEncoding.DecodeString(data[key]); err == nil {
				data[key] = string(decoded)
			}
		}
	}
	for key, value := range o.Map("stringData") {
		data[key] = Scalar(value)
	}
	return data
}
