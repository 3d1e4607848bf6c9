package fluxv1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
)

// patch applies the patch file: a strategic merge for built-in kinds, and a JSON merge for the rest.
func (t target) patch(ctx context.Context, config Config, objects []manifest.Object) ([]manifest.Object, error) {
	name := path.Join(t.Dir, config.PatchFile)
	data, err := t.Tree.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return objects, nil
	}
	patches, decodeErr := manifest.Decode(data)
	if err = cmp.Or(err, decodeErr); err != nil {
		return nil, manifest.InFile(name, err)
	}
	var strategic []manifest.Patch
	var targets []int
	orders := map[int]manifest.Object{}
	for _, patch := range patches {
		at := slices.IndexFunc(objects, func(object manifest.Object) bool { return identity(object) == identity(patch) })
		if at < 0 {
			line, _ := manifest.Locate(data).Line(patch.ID(), "metadata", "name")
			return nil, &manifest.FileError{File: name, Line: line,
				Err: fmt.Errorf("the patch for %s matches nothing; correct its kind, namespace and name, or remove it", patch.ID())}
		}
		if !isBuiltIn(objects[at]) {
			objects[at] = mergePatch(objects[at], patch)
			continue
		}
		text := manifest.Encode(withoutDirectives(map[string]any(patch.With(objects[at].APIVersion(), "apiVersion"))))
		if strategic = append(strategic, manifest.Patch{Patch: string(text)}); orders[at] == nil {
			targets = append(targets, at)
		}
		orders[at] = patch
	}
	if len(strategic) == 0 {
		return objects, nil
	}
	var chosen []manifest.Object
	for _, at := range targets {
		chosen = append(chosen, objects[at])
	}
	merged, err := job.Patch(ctx, t.runner, manifest.ID{Kind: "patch", Name: name}, chosen, manifest.Overlay{Patches: strategic})
	if err == nil && len(merged) != len(targets) {
		err = errors.New("a patch removes its whole object, which Flux v1 cannot do")
	}
	if err != nil {
		return nil, &manifest.FileError{File: name, Err: errors.New(err.Error())}
	}
	for i, at := range targets {
		patched := merged[i].Clone()
		restoreOrder(patched, objects[at], orders[at])
		objects[at] = patched
	}
	return objects, nil
}

func isBuiltIn(object manifest.Object) bool {
	return slices.ContainsFunc(manifest.KubernetesAPIs(), func(api manifest.API) bool {
		return api.APIVersion == object.APIVersion() && api.Kind == object.Kind()
	})
}

// mergePatch is RFC 7386: lists replace, and null deletes.
func mergePatch(target, patch map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, target)
	for key, value := range patch {
		if fields, isMap := value.(map[string]any); isMap {
			inner, _ := merged[key].(map[string]any)
			value = mergePatch(inner, fields)
		}
		if merged[key] = value; value == nil {
			delete(merged, key)
		}
	}
	return merged
}

const orderDirective = "$setElementOrder/"

// withoutDirectives drops the ordering hints that fluxd writes, which kustomize would copy into the object.
func withoutDirectives(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range value {
			if !strings.HasPrefix(key, orderDirective) && key != "$retainKeys" {
				kept[key] = withoutDirectives(field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutDirectives(item)
		}
		return kept
	}
	return value
}

// restoreOrder undoes kustomize's habit of moving patched items to the front of
// a list. Named items follow the patch's hint, or else the order that they had.
func restoreOrder(patched, before, patch manifest.Object) {
	for key := range patched {
		restoreOrder(patched.Map(key), before.Map(key), patch.Map(key))
		order := patch.Maps(orderDirective + key)
		if len(order) < len(patched.List(key)) {
			order = before.Maps(key)
		}
		rank := func(item any, among []manifest.Object) int {
			fields, _ := item.(map[string]any)
			name := manifest.Object(fields).Text("name")
			return slices.IndexFunc(among, func(other manifest.Object) bool { return name != "" && other.Text("name") == name })
		}
		slices.SortStableFunc(patched.List(key), func(a, b any) int { return rank(a, order) - rank(b, order) })
		for _, item := range patched.Maps(key) {
			if was, hint := rank(map[string]any(item), before.Maps(key)), rank(map[string]any(item), patch.Maps(key)); was >= 0 && hint >= 0 {
				restoreOrder(item, before.Maps(key)[was], patch.Maps(key)[hint])
			}
		}
	}
}
