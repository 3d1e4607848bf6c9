package walk

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// This file follows values from where they are made up, secret or encrypted to the units that use them.

// taint is what some text carries.
type taint struct {
	standIns secret.StandIns
	secrets  secret.Values
	// seal is a hash of the encrypted values behind it, or "".
	seal string
}

// carriedBy is what the parts of a unit's output carry of that unit's inputs.
func carriedBy(from *model.Unit, parts ...any) taint {
	t := taint{standIns: from.StandIns.FoundIn(parts), secrets: from.Secrets.FoundIn(parts)}
	for _, standIn := range t.standIns {
		t.seal += from.Sealed[standIn]
	}
	return t
}

// inherit records what an object that another unit emitted carries to this one.
func (u *unit) inherit(from *model.Unit, object manifest.Object) {
	u.Tainted = u.Tainted || from.Tainted
	if len(from.StandIns)+len(from.Secrets) == 0 {
		return
	}
	parts := []any{object}
	for _, value := range object.Data() {
		parts = append(parts, value)
	}
	carried := carriedBy(from, parts...)
	u.record(carried.standIns...)
	u.Secrets = u.Secrets.With(carried.secrets...)
}

// seal records that the unit uses an encrypted value.
func (u *unit) seal(name, sum string) {
	if sum == "" {
		return
	}
	if u.Sealed == nil {
		u.Sealed = map[string]string{}
	}
	u.Sealed[name] = sum
}

// sealManifest records the encrypted values behind the unit's own manifest.
func (u *unit) sealManifest() {
	u.seal("its own manifest", secret.Seal(u.Manifest["spec"]))
	if u.Parent == nil {
		return
	}
	for _, standIn := range u.Parent.StandIns.FoundIn(u.Manifest["spec"]) {
		u.seal(standIn, u.Parent.Sealed[standIn])
	}
}

// sealOf is a hash of the encrypted values behind one key of a ConfigMap or Secret, or "".
func (c *Cluster) sealOf(id manifest.ID, key string) string {
	supplied := c.supplied[id]
	if supplied.from == nil {
		return ""
	}
	value := supplied.object.Data()[key]
	return secret.Seal(value) + carriedBy(&supplied.from.Unit, value).seal
}

// reveal records that the unit uses these values of Secrets.
func (a asker) reveal(values ...string) {
	a.unit.Secrets = a.unit.Secrets.With(values...)
	a.unit.Tainted = a.unit.Tainted || len(values) > 0
	a.walker.kit.Secrets.Add(values...)
}

// decoys gives a Secret's readable values their decoys. Those count as stand-ins, which keeps them off the network.
func (u *unit) decoys(data map[string]string, reference manifest.DataReference) map[string]string {
	decoy := func(value string) string {
		if !isReadable(u, value) {
			return value
		}
		if secret.IsTelling(value) {
			u.record(strings.ToLower(secret.Decoy(value)))
		}
		return secret.Decoy(value)
	}
	isValuesFile := u.IsRelease() && reference.TargetPath == ""
	decoys := map[string]string{}
	for key, value := range data {
		values, err := manifest.DecodeMap([]byte(value))
		if !isValuesFile || err != nil || !isReadable(u, value) {
			decoys[key] = decoy(value)
			continue
		}
		// A switch keeps its value, since another would change which objects there are.
		decoys[key] = string(manifest.Encode(values.MapLeaves(func(_ []string, leaf any) any {
			switch leaf := leaf.(type) {
			case string:
				return decoy(leaf)
			case json.Number:
				return json.Number(secret.Decoy(leaf.String()))
			}
			return leaf
		})))
	}
	return decoys
}

func isReadable(u *unit, value string) bool {
	return value != "" && secret.Seal(value) == "" && !slices.Contains(u.StandIns, value)
}
