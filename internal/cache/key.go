// Package cache names results by the hash of their inputs, and keeps them in memory for one run.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Key is the hash of everything that decides a result. Equal keys count as equal results.
type Key [sha256.Size]byte

// KeyOf hashes plain data. The purpose keeps equal inputs to different jobs apart.
func KeyOf(purpose string, inputs ...any) Key {
	text := appendText(make([]byte, 0, 512), purpose)
	return sha256.Sum256(appendInputs(text, purpose, inputs))
}

func appendInputs(text []byte, purpose string, inputs []any) []byte {
	for _, input := range inputs {
		// The commonest inputs are spared the encoder. No JSON starts as they do.
		switch input := input.(type) {
		case nil:
		case Key:
			text = append(append(text, 'K'), input[:]...)
		case string:
			text = appendText(text, input)
		case bool:
			text = strconv.AppendBool(text, input)
		case []any:
			text = append(appendInputs(append(text, '('), purpose, input), ')')
		case json.Number:
			text = appendText(append(text, 'N'), string(input))
		case map[string]any:
			text = append(text, 'M')
			for _, name := range slices.Sorted(maps.Keys(input)) {
				text = appendInputs(appendText(text, name), purpose, []any{input[name]})
			}
			text = append(text, ')')
		default:
			encoded, err := json.Marshal(input)
			if err != nil {
				panic(fmt.Sprintf("the inputs of a %s key are not plain data: %v", purpose, err))
			}
			text = append(text, encoded...)
		}
		text = append(text, '\n')
	}
	return text
}

func appendText(to []byte, text string) []byte {
	to = strconv.AppendInt(append(to, 'S'), int64(len(text)), 10)
	return append(append(to, ':'), text...)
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
