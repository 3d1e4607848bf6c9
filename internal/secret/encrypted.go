package secret

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file is about what SOPS has encrypted.

// Seal is a hash of the encrypted values in plain data, or "" if it has none. SOPS keeps the ciphertext of a value that stays.
func Seal(value any) string {
	var sealed []string
	manifest.EachString(value, func(text string) {
		if manifest.IsCiphertext(text) || manifest.IsEncryptedFile(text) {
			sealed = append(sealed, text)
		}
	})
	if sealed == nil {
		return ""
	}
	slices.Sort(sealed)
	return cache.Fingerprint(strings.Join(sealed, "\n"))
}

// Readable returns an encrypted object as near as one can get without the key:
// no sops block, and a stand-in for each encrypted value. It also returns those stand-ins.
func Readable(o manifest.Object) (readable manifest.Object, standIns []string) {
	if !o.IsEncrypted() {
		return o, nil
	}
	readable = o.With(nil, "sops").MapLeaves(func(path []string, leaf any) any {
		if text, _ := leaf.(string); !manifest.IsCiphertext(text) {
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

// WithStandIns is Readable, for a caller that needs only the object.
func WithStandIns(object manifest.Object) manifest.Object {
	readable, _ := Readable(object)
	return readable
}
