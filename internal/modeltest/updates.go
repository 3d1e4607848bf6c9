package modeltest

import (
	"cmp"
	_ "embed"
	"fmt"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

//go:embed updates.yaml
var updates []byte

// Update is two versions of an object. Outcome is "ok", "immutable" or "invalid".
type Update struct {
	Before, After manifest.Object
	Edit          manifest.Object
	Outcome       string
}

// Updates returns a list of updates, and the other objects of the cluster in which they happen.
func Updates() (all []Update, cluster []manifest.Object) {
	file, err := manifest.DecodeMap(updates)
	if err != nil {
		panic(err)
	}
	for i, entry := range file.Maps("updates") {
		before := entry.Map("object")
		before = before.With(cmp.Or(before.ID().Name, fmt.Sprintf("object-%d", i)), "metadata", "name")
		for _, edit := range entry.Maps("edits") {
			outcome := manifest.SortedKeys(edit)[0]
			all = append(all, Update{before, merged(before, edit.Map(outcome)), edit.Map(outcome), outcome})
		}
	}
	return all, file.Maps("cluster")
}

func merged(object, patch manifest.Object) manifest.Object {
	for key, value := range patch {
		if inner := patch.Map(key); inner != nil && object.Map(key) != nil {
			value = map[string]any(merged(object.Map(key), inner))
		}
		object = object.With(value, key)
	}
	return object
}
