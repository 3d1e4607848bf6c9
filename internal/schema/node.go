package schema

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// node is one place of a reduced schema, read once for all the objects that have a value there. Those below it are read on first use.
type node struct {
	catalog *Catalog
	schema  manifest.Object

	types, required []string
	allowed         []any
	hasBounds       bool
	// isClosed refuses the fields that it does not name.
	isClosed bool
	// below has nil for what may hold anything.
	below map[step]*node
}

// step leads to a named field, or else by that keyword to the items or the other fields.
type step struct{ field, keyword string }

func (c *Catalog) nodeOf(schema manifest.Object) *node {
	if schema == nil {
		return nil
	}
	for schema["$ref"] != nil {
		schema = c.definition(strings.TrimPrefix(schema.Text("$ref"), referencePrefix))
	}
	n := &node{
		catalog: c, schema: schema, below: map[step]*node{},
		types: slices.Sorted(slices.Values(schema.Texts("type"))), required: schema.Texts("required"), allowed: schema.List("enum"),
		isClosed: schema["additionalProperties"] == false,
	}
	if one := schema.Text("type"); one != "" {
		n.types = []string{one}
	}
	for keyword := range schema {
		n.hasBounds = n.hasBounds || !slices.Contains([]string{"type", "required", "enum", "properties", "additionalProperties", "items"}, keyword)
	}
	return n
}

func (n *node) at(next step) *node {
	below, isRead := n.below[next]
	if isRead {
		return below
	}
	if next.keyword == "" {
		below = n.catalog.nodeOf(n.schema.Map("properties", next.field))
	} else {
		below = n.catalog.nodeOf(n.schema.Map(next.keyword))
	}
	n.below[next] = below
	return below
}
