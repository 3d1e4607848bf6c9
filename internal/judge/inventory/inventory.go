// Package inventory says what will exist in a cluster, what refers to what, and how sure it is that something is missing.
package inventory

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Name is an object as a reference names it. References seldom give a group, so it has none.
type Name struct{ Kind, Namespace, Name string }

func (n Name) String() string {
	return manifest.ID{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
}

// NameOf drops the group.
func NameOf(id manifest.ID) Name { return Name{id.Kind, id.Namespace, id.Name} }

// Entry is an object that will exist.
type Entry struct {
	// Unit applies it, or what makes it. It is nil for one that is assumed.
	Unit *model.Unit
	// Object is nil for one that is made at run time, by Maker.
	Object, Maker manifest.Object
}

// Inventory is what exists in the cluster that Flux runs in, and what refers to what.
type Inventory struct {
	*model.Snapshot
	// Uses has every reference.
	Uses []Use

	entries map[Name]Entry
	byKind  map[string][]Name
	// patterns are made at run time. Their names may have a *, and an empty namespace is any.
	patterns []pattern
	// operands are the custom resources, by namespace, of which nothing is known. Their operators name what they make after them.
	operands      map[string][]manifest.ID
	used          map[Name]bool
	usesOf        map[Name][]int
	usedKinds     map[string]bool
	clusterScoped map[string]bool
	unrendered    []*model.Unit
}

type pattern struct {
	Name
	entry Entry
}

// Of takes stock of a snapshot.
func Of(snapshot *model.Snapshot, table Table) *Inventory {
	v := &Inventory{
		Snapshot: snapshot, entries: map[Name]Entry{}, byKind: map[string][]Name{},
		operands: map[string][]manifest.ID{}, used: map[Name]bool{}, usesOf: map[Name][]int{}, usedKinds: map[string]bool{}, clusterScoped: map[string]bool{},
	}
	for _, api := range manifest.KubernetesAPIs() {
		v.clusterScoped[api.Kind] = api.ClusterScoped
	}
	for _, crd := range snapshot.CRDs() {
		v.clusterScoped[crd.Text("spec", "names", "kind")] = crd.Text("spec", "scope") == "Cluster"
	}
	for _, object := range snapshot.Assumed {
		v.add(nil, object, table)
		if id := object.ID(); id.Namespace == "" {
			v.patterns = append(v.patterns, pattern{Name: NameOf(id)})
		}
	}
	for _, u := range snapshot.Units {
		v.put(NameOf(u.ID), Entry{Unit: u.Parent, Object: u.Manifest})
		if u.State != model.Rendered {
			v.unrendered = append(v.unrendered, u)
		}
		if u.Destination() != "" {
			continue
		}
		for _, object := range u.Objects {
			v.add(u, object.Object, table)
			v.addUses(u, object, table)
		}
	}
	v.put(NameOf(snapshot.Self), Entry{})
	return v
}

// placed drops the namespace of a kind that has none.
func (v *Inventory) placed(name Name) Name {
	isClusterScoped, known := v.clusterScoped[name.Kind]
	if !known {
		isClusterScoped = manifest.SoundsClusterScoped(name.Kind)
	}
	if isClusterScoped {
		name.Namespace = ""
	}
	return name
}

func (v *Inventory) put(name Name, entry Entry) {
	name = v.placed(name)
	old, known := v.entries[name]
	if !known {
		v.byKind[name.Kind] = append(v.byKind[name.Kind], name)
	}
	if old.Object == nil {
		v.entries[name] = entry
	}
}

func (v *Inventory) add(u *model.Unit, object manifest.Object, table Table) {
	id := object.ID()
	v.put(NameOf(id), Entry{Unit: u, Object: object})
	rules := table.rulesFor(id)
	if len(rules) == 0 && mayHaveOperator(id) {
		v.operands[id.Namespace] = append(v.operands[id.Namespace], id)
	}
	if hasAnnotation(object, "reflection-auto-enabled", "replicate-to", "kubed.appscode.com/sync") {
		v.patterns = append(v.patterns, pattern{Name: Name{Kind: id.Kind, Name: id.Name}})
	}
	for _, r := range slices.Concat(rules, certificateRules(object)) {
		if r.verb == "uses" || !r.holdsFor(object) {
			continue
		}
		for _, form := range r.paths {
			for _, made := range expand(form, object) {
				if strings.Contains(made, "ENC[") { // it may be any name
					made = "*"
				}
				v.addMade(Name{r.target, id.Namespace, made}, r.verb == "spreads" || isReflected(object), Entry{Unit: u, Maker: object})
			}
		}
	}
}

func (v *Inventory) addMade(name Name, anywhere bool, entry Entry) {
	switch {
	case anywhere:
		v.patterns = append(v.patterns, pattern{Name{Kind: name.Kind, Name: name.Name}, entry})
	case strings.Contains(name.Name, "*"):
		v.patterns = append(v.patterns, pattern{name, entry})
	default:
		v.put(name, entry)
	}
}

// certificateRules covers the annotations by which an Ingress or a Gateway has its certificates made.
func certificateRules(object manifest.Object) []rule {
	if !hasAnnotation(object, "cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "tls-acme") {
		return nil
	}
	return []rule{newRule("makes", manifest.Secret, "{spec.tls.*.secretName}", "{spec.listeners.*.tls.certificateRefs.*.name}")}
}

func isReflected(maker manifest.Object) bool {
	return slices.ContainsFunc([]manifest.Object{maker.Map("spec", "secretTemplate"), maker.Map("spec", "template", "metadata"), maker.Map("spec", "target", "template", "metadata")},
		func(metadata manifest.Object) bool {
			return hasAnnotation(manifest.Object{"metadata": map[string]any(metadata)}, "reflection-auto-enabled", "replicate-to")
		})
}

func hasAnnotation(object manifest.Object, parts ...string) bool {
	for key := range object.Map("metadata", "annotations") {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(key, part) }) {
			return true
		}
	}
	return false
}

// mayHaveOperator is false for the kinds that are known to make nothing.
func mayHaveOperator(id manifest.ID) bool {
	isOwn := !strings.Contains(id.Group, ".") || strings.HasSuffix(id.Group, ".k8s.io") || strings.HasSuffix(id.Group, ".fluxcd.io")
	return !isOwn && !slices.ContainsFunc([]string{"Monitor", "Rule", "Policy", "Dashboard", "Route", "Scrape", "Probe", "Endpoint"}, func(end string) bool {
		return strings.HasSuffix(id.Kind, end)
	})
}

// Find returns an object that will exist, or false.
func (v *Inventory) Find(name Name) (Entry, bool) {
	name = v.placed(name)
	if entry, found := v.entries[name]; found {
		return entry, true
	}
	for _, p := range v.patterns {
		matches, _ := path.Match(p.Name.Name, name.Name) // a bad pattern matches nothing
		if matches && p.Kind == name.Kind && cmp.Or(p.Namespace, name.Namespace) == name.Namespace {
			return p.entry, true
		}
	}
	return Entry{}, isEverywhere(name)
}

// UsesOf lists the references to an object.
func (v *Inventory) UsesOf(name Name) []Use {
	var uses []Use
	for _, at := range v.usesOf[v.placed(name)] {
		uses = append(uses, v.Uses[at])
	}
	return uses
}

// isEverywhere covers what each cluster has.
func isEverywhere(name Name) bool {
	switch name.Kind {
	case "ServiceAccount":
		isFluxOwn := name.Namespace == manifest.FluxSystem && strings.HasSuffix(name.Name, "-controller")
		return name.Name == "default" || isFluxOwn
	case manifest.ConfigMap:
		return name.Name == "kube-root-ca.crt"
	case "Service":
		return name.Name == "kubernetes"
	case manifest.Namespace:
		return name.Name == "default" || strings.HasPrefix(name.Name, "kube-")
	case "Role", "ClusterRole", "PriorityClass":
		return strings.HasPrefix(name.Name, "system") || slices.Contains([]string{"cluster-admin", "admin", "edit", "view", "extension-apiserver-authentication-reader"}, name.Name)
	}
	return false
}
