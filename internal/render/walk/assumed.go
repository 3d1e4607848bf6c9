package walk

import (
	"encoding/base64"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// assumed are the objects of --assume, as units may see them.
type assumed struct {
	objects  model.Assumed
	standIns secret.StandIns
}

func newAssumed(options Options) assumed {
	var a assumed
	for _, object := range options.Assumed {
		if object.IsSecret() && !options.RevealAssumed {
			object = a.conceal(object)
		}
		a.objects = append(a.objects, object)
	}
	return a
}

// conceal keeps a Secret's keys, and the shape of a values file in it, but no text or number.
func (a *assumed) conceal(object manifest.Object) manifest.Object {
	standIn := func(key string) string {
		a.standIns = a.standIns.With(secret.StandIn(key))
		return secret.StandIn(key)
	}
	data := map[string]any{}
	for key, value := range object.Data() {
		hidden := []byte(standIn(key))
		if values, err := manifest.DecodeMap([]byte(value)); err == nil && paths.IsYAMLFile(key) {
			hidden = manifest.Encode(values.MapLeaves(func(path []string, leaf any) any {
				if _, isSwitch := leaf.(bool); isSwitch || leaf == nil {
					return leaf
				}
				return standIn(strings.Join(path, "."))
			}))
		}
		data[key] = base64.StdEncoding.EncodeToString(hidden)
	}
	return object.With(nil, "stringData").With(data, "data")
}
