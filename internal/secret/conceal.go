package secret

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// Conceal keeps a Secret's keys, and the shape of a values file in it, and has a stand-in for each text and number.
func (m *Marks) Conceal(object manifest.Object) manifest.Object {
	concealLeaf := func(path []string, leaf any) any {
		if _, isSwitch := leaf.(bool); isSwitch || leaf == nil {
			return leaf
		}
		return m.MakeUp(strings.Join(path, "."))
	}
	data := map[string]any{}
	for key, value := range object.Data() {
		hidden := []byte(m.MakeUp(key))
		if values, err := manifest.DecodeMap([]byte(value)); err == nil && paths.IsYAMLFile(key) {
			hidden = manifest.Encode(values.MapLeaves(concealLeaf))
		}
		data[key] = base64.StdEncoding.EncodeToString(hidden)
	}
	return object.With(nil, "stringData").With(data, "data")
}

// ConcealKeys is Conceal for some keys of a Secret, each with a hash that is another whenever its real value may be.
func (m *Marks) ConcealKeys(object manifest.Object, seals map[string]string) manifest.Object {
	m.Sealed = maps.Clone(m.Sealed)
	for _, key := range manifest.SortedKeys(seals) {
		var own Marks
		alone := object.With(nil, "data").With(map[string]any{key: object.Data()[key]}, "stringData")
		object = object.With(nil, "stringData", key).With(own.Conceal(alone).Get("data", key), "data", key)
		for _, standIn := range own.StandIns {
			m.AddStandIns(standIn)
			m.AddSeal(standIn, seals[key])
		}
	}
	return object
}
