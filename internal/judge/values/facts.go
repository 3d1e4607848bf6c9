package values

import (
	"maps"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Fact is one scalar of an object, or one line of it. Its field has no positions, so a new item of a list moves no other.
type Fact struct {
	Object manifest.ID
	Field  string
	Text   string
}

// IsChecksum holds for an annotation that only sums up other things.
func (f Fact) IsChecksum() bool {
	_, name, _ := strings.Cut(f.Field, "metadata.annotations.")
	return strings.Contains(strings.ToLower(name), "checksum")
}

// Facts counts each.
type Facts map[Fact]int

// FactsOf leaves out the schemas of CRDs, which are large and follow from no value.
func FactsOf(objects ...model.Object) Facts {
	facts := Facts{}
	for _, object := range objects {
		fields := object.Object
		switch {
		case object.IsCRD():
			fields = fields.With(nil, "spec", "versions")
		case object.IsSecret():
			fields = fields.With(nil, "data").With(nil, "stringData")
			for key, text := range object.Data() {
				facts.add(object.ID(), "data."+key, text)
			}
		}
		facts.add(object.ID(), "", map[string]any(fields))
	}
	return facts
}

// FactsOfFields are those of any map, under no identity.
func FactsOfFields(fields manifest.Object) Facts {
	facts := Facts{}
	facts.add(manifest.ID{}, "fields", map[string]any(fields))
	return facts
}

func (f Facts) add(id manifest.ID, field string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			f.add(id, strings.TrimPrefix(field+"."+key, "."), inner)
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			f.add(id, field+"["+manifest.Object(fields).Text("name")+"]", item)
		}
	case nil:
	default:
		for line := range strings.SplitSeq(manifest.Scalar(value), "\n") {
			f[Fact{id, field, line}]++
		}
	}
}

// Minus has what the other lacks.
func (f Facts) Minus(other Facts) Facts {
	rest := Facts{}
	for fact, count := range f {
		if count > other[fact] {
			rest[fact] = count - other[fact]
		}
	}
	return rest
}

// Apart has what only one of the two has.
func (f Facts) Apart(other Facts) Facts {
	apart := f.Minus(other)
	maps.Copy(apart, other.Minus(f))
	return apart
}

// Where has those for which holds is true.
func (f Facts) Where(holds func(Fact) bool) Facts {
	kept := Facts{}
	for fact, count := range f {
		if holds(fact) {
			kept[fact] = count
		}
	}
	return kept
}

// Among has those that the other has too.
func (f Facts) Among(other Facts) Facts {
	return f.Where(func(fact Fact) bool { return other[fact] > 0 })
}

// Size counts them with their repeats.
func (f Facts) Size() int {
	size := 0
	for _, count := range f {
		size += count
	}
	return size
}
