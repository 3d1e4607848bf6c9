package manifest

import (
	"encoding/base64"
	"strings"
)

// IsCiphertext reports whether text is one value that SOPS encrypted, or the mask that flux puts in its place.
func IsCiphertext(text string) bool { return strings.HasPrefix(text, "ENC[") || text == "**SOPS**" }

// IsEncryptedFile reports whether text is a whole file that SOPS encrypted.
func IsEncryptedFile(text string) bool {
	return strings.Contains(text, "sops") && strings.Contains(text, "ENC[AES")
}

// IsEncrypted reports whether SOPS encrypted the object.
func (o Object) IsEncrypted() bool { return IsCiphertext(o.Text("sops", "mac")) }

// MaxDataSize is the most that a ConfigMap or a Secret holds, in bytes.
const MaxDataSize = 1 << 20

// IsSecret reports whether the object is a core Secret.
func (o Object) IsSecret() bool { return o.Kind() == Secret && GroupOf(o.APIVersion()) == "" }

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
