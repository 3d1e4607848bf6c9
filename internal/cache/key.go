// Package cache names results by the hash of their inputs, and keeps them in memory for one run.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Key is the hash of everything that decides a result. Equal keys count as equal results.
type Key [sha256.Size]byte

// KeyOf hashes plain data. The purpose keeps equal inputs to different jobs apart.
func KeyOf(purpose string, inputs ...any) Key {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{purpose, inputs}); err != nil {
		panic(fmt.Sprintf("the inputs of a %s key are not plain data: %v", purpose, err))
	}
	return Key(hash.Sum(nil))
}

// Sum hashes content.
func Sum(data []byte) Key { return sha256.Sum256(data) }

// MarshalText lets a key be an input of another.
func (k Key) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// String is a prefix of the key, for logs.
func (k Key) String() string { return hex.EncodeToString(k[:6]) }

// Fingerprint is a SHA-256 in hex.
func Fingerprint(text string) string {
	sum := Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}
