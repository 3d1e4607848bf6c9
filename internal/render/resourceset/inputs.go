package resourceset

import (
	"encoding/json"
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

const maxPermutations = 10_000

type inputGroup struct {
	provider string
	sets     []map[string]any
}

func inputSets(set manifest.Object, providers []manifest.Object) ([]map[string]any, error) {
	groups := []inputGroup{groupOf(set, set.Maps("spec", "inputs"))}
	byName := func(a, b manifest.Object) int { return a.ID().Compare(b.ID()) }
	providers = slices.SortedFunc(slices.Values(providers), byName)
	for _, provider := range slices.CompactFunc(providers, func(a, b manifest.Object) bool { return byName(a, b) == 0 }) {
		if provider.Get("status", "exportedInputs") != nil {
			groups = append(groups, groupOf(provider, provider.Maps("status", "exportedInputs")))
			continue
		}
		if kind := provider.Text("spec", "type"); kind != "Static" {
			return nil, model.Skip{Cause: model.InputsFromCluster, Object: provider.ID(), Name: kind}
		}
		values := provider.Map("spec", "defaultValues").With(StandInID(provider), "id")
		groups = append(groups, groupOf(provider, []manifest.Object{values}))
	}
	sets, err := combine(groups, set.Map("spec", "inputStrategy"))
	if len(sets) == 0 && set.Get("spec", "inputsFrom") == nil {
		return []map[string]any{{}}, err
	}
	return sets, err
}

func combine(groups []inputGroup, strategy manifest.Object) ([]map[string]any, error) {
	switch name := strategy.Text("name"); name {
	case "", "Flatten":
		var sets []map[string]any
		for _, group := range groups {
			sets = append(sets, group.sets...)
		}
		return sets, nil
	case "Permute":
		isEmpty := func(group inputGroup) bool { return len(group.sets) == 0 }
		if strategy.Bool("includeEmptyProviders") && slices.ContainsFunc(groups[1:], isEmpty) {
			return nil, nil
		}
		return permute(groups)
	default:
		return nil, fmt.Errorf("inputStrategy.name is %q, and must be Flatten or Permute", name)
	}
}

// StandInID stands for the id of a provider's inputs, which derives from its UID.
func StandInID(provider manifest.Object) string { return secret.StandIn(provider.ID().Name) }

func groupOf(provider manifest.Object, inputs []manifest.Object) inputGroup {
	id := provider.ID()
	group := inputGroup{provider: id.Name}
	for _, input := range inputs {
		set := input.MapLeaves(plainNumber)
		set["provider"] = map[string]any{"apiVersion": provider.APIVersion(), "kind": id.Kind, "name": id.Name, "namespace": id.Namespace}
		group.sets = append(group.sets, set)
	}
	return group
}

// plainNumber gives templates numbers that they can compare and add.
func plainNumber(_ []string, leaf any) any {
	number, isNumber := leaf.(json.Number)
	if !isNumber {
		return leaf
	}
	if whole, err := number.Int64(); err == nil {
		return whole
	}
	fraction, _ := number.Float64() // it came from a parser
	return fraction
}

func permute(groups []inputGroup) ([]map[string]any, error) {
	var sets []map[string]any
	for _, group := range groups {
		if len(group.sets) == 0 {
			continue
		}
		if sets == nil {
			sets = []map[string]any{{"id": ""}}
		}
		if len(sets)*len(group.sets) > maxPermutations {
			return nil, fmt.Errorf("%w: more than %d permutations of inputs", manifest.ErrLimit, maxPermutations)
		}
		words := manifest.Words(group.provider)
		name := strings.Join(words, "_")
		var next []map[string]any
		for _, set := range sets {
			for i, choice := range group.sets {
				combined := maps.Clone(set)
				combined[name], combined["id"] = choice, fmt.Sprintf("%s/%s=%d", set["id"], name, i)
				next = append(next, combined)
			}
		}
		sets = next
	}
	for _, set := range sets {
		set["id"] = checksumID(strings.TrimPrefix(fmt.Sprint(set["id"]), "/"))
	}
	return sets, nil
}

func checksumID(text string) string { return fmt.Sprint(adler32.Checksum([]byte(text))) }
