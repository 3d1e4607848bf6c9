package secret

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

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

// DecoyFor is Decoy. A decoy counts as a stand-in, which keeps it off the network.
func (m *Marks) DecoyFor(value string) string {
	if IsTelling(value) {
		m.AddStandIns(strings.ToLower(Decoy(value)))
	}
	return Decoy(value)
}

// DecoyData gives a Secret's readable values their decoys. In a values file each scalar gets its own.
func (m *Marks) DecoyData(data map[string]string, isValuesFile bool) map[string]string {
	decoyText := func(value string) string {
		if !m.IsReadable(value) {
			return value
		}
		return m.DecoyFor(value)
	}
	// A switch keeps its value, since another would change which objects there are.
	decoyLeaf := func(_ []string, leaf any) any {
		switch leaf := leaf.(type) {
		case string:
			return decoyText(leaf)
		case json.Number:
			return json.Number(Decoy(leaf.String()))
		}
		return leaf
	}
	decoys := map[string]string{}
	for _, key := range manifest.SortedKeys(data) {
		value := data[key]
		values, err := manifest.DecodeMap([]byte(value))
		if isValuesFile && err == nil && m.IsReadable(value) {
			decoys[key] = string(manifest.Encode(values.MapLeaves(decoyLeaf)))
		} else {
			decoys[key] = decoyText(value)
		}
	}
	return decoys
}
