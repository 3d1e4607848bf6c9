package render

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/kustomization"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// bootstrap finds the cluster's root, the source that is this repository, and the version of Flux.
// If the directory declares no root, it keeps the one that the same cluster had in the baseline.
func (c *Cluster) bootstrap(ctx context.Context, instance manifest.Object, before *Cluster) error {
	files := c.plant(ctx, c.Dir)
	root := c.findRoot()
	if own := path.Join(c.Dir, manifest.FluxSystem); root == nil && c.Side.Tree.IsDir(own) &&
		(len(c.seed) == 0 || !slices.ContainsFunc(files, func(name string) bool { return manifest.Within(name, own) })) {
		c.plant(ctx, own)
		root = c.findRoot()
	}
	for _, id := range c.seedIDs(manifest.OperatorGroup, manifest.FluxInstance) {
		// The built instance has its patches, which the file may lack.
		if built := c.seed[id]; instance == nil || manifest.CleanPath(built.Text("spec", "sync", "path")) == c.Dir {
			instance = built
		}
	}
	if root == nil {
		root = c.findMovedRoot(before)
	}
	implicit := root == nil
	switch {
	case root != nil:
	case instance.Text("spec", "sync", "path") != "":
		c.FromInstance = true
		if dir := manifest.CleanPath(instance.Text("spec", "sync", "path")); c.Side.Tree.IsDir(dir) || before != nil && before.FromInstance {
			c.rootDir = dir
		}
		var err error
		if root, err = c.instanceRoot(ctx, instance); err != nil {
			return err
		}
	case before != nil && before.Root.Is(manifest.Kustomization) && (!before.Root.Implicit || len(c.seed) == 0):
		root = before.Root.Manifest
	default:
		root = newRoot(manifest.ID{Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}, c.guessSource(), c.Dir)
	}
	c.Root = &Unit{ID: root.ID(), Manifest: root, Implicit: implicit}
	c.self, _ = root.SourceRef()
	return c.readFlux(ctx, instance)
}

// plant builds a directory as bootstrap would, adds its output to the seed, and returns the files it read.
// A failure is left for the root's own build to report.
func (c *Cluster) plant(ctx context.Context, dir string) []string {
	id := manifest.ID{Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	artifact, _ := asker{c, &Unit{}}.filtered(ctx, manifest.ID{Kind: manifest.GitRepository}, manifest.SourceSpec{}, 0, onThisMachine("", c.Side.Tree))
	tree, err := artifact.open(ctx)
	if err != nil {
		return nil
	}
	survey := c.renderer.kustomize.Survey(ctx, tree, dir, manifest.Overlay{})
	result := c.renderer.build(ctx, kustomization.Job{Name: id, Survey: survey})[0]
	for _, object := range result.Objects {
		c.seed[object.ID()] = object
	}
	if result.Err != nil {
		// The root's own settings may be what the build lacks, so look for it in the files.
		for _, object := range survey.Objects(discover.RoleResource) {
			if id := object.ID(); id.Group == manifest.SourceGroup || id.Group == manifest.KustomizeGroup {
				c.seed[id] = object
			}
		}
	}
	return survey.Files
}

func (c *Cluster) seedIDs(group, kind string) []manifest.ID {
	ids := slices.SortedFunc(maps.Keys(c.seed), manifest.ID.Compare)
	return slices.DeleteFunc(ids, func(id manifest.ID) bool { return !id.Is(group, kind) })
}

// findRoot returns the Kustomization whose path, after its own variables, is the cluster's directory.
func (c *Cluster) findRoot() manifest.Object {
	var root manifest.Object
	for _, id := range c.seedIDs(manifest.KustomizeGroup, manifest.Kustomization) {
		object := c.seed[id]
		spec, _ := manifest.Spec[manifest.KustomizationSpec](object) // a root with a bad field is still the root
		variables, _ := asker{c, &Unit{ID: id}}.variables(spec)
		from := spec.SourceRef.Source(id.Namespace)
		isBootstrap := from.Name == manifest.FluxSystem
		if manifest.CleanPath(kustomization.Expand(spec.Path, variables.values)) != c.Dir || object.Get("spec", "kubeConfig") != nil ||
			!isBootstrap && (spec.Path == "" || c.isElsewhere(from, c.Dir == ".")) {
			continue
		}
		if root == nil || isBootstrap && id.Name == manifest.FluxSystem {
			root = object
		}
	}
	return root
}

// findMovedRoot returns a root that the directory holds but that points at another, which it then builds.
func (c *Cluster) findMovedRoot(before *Cluster) manifest.Object {
	id := manifest.ID{Group: manifest.KustomizeGroup, Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	if before != nil {
		id = before.Root.ID
	}
	dir := manifest.CleanPath(c.seed[id].Text("spec", "path"))
	if c.seed[id] == nil || !c.declared || strings.Contains(dir, "$") {
		return nil
	}
	c.rootDir = dir
	return c.seed[id]
}

// isElsewhere reports whether a source is plainly another repository: its name
// differs from that of every remote, and another source has a remote's URL or doubt is enough.
func (c *Cluster) isElsewhere(id manifest.ID, onDoubt bool) bool {
	var remotes []string
	for _, address := range c.Side.Upstream.URLs {
		if canonical := source.CanonicalURL(address); canonical != "" {
			remotes = append(remotes, path.Base(canonical)) // a fork keeps the name
		}
	}
	isRemote := func(id manifest.ID) bool {
		return slices.Contains(remotes, path.Base(source.CanonicalURL(c.seed[id].Text("spec", "url"))))
	}
	if c.seed[id] == nil || isRemote(id) {
		return false
	}
	return onDoubt && len(remotes) > 0 || slices.ContainsFunc(c.seedIDs(manifest.SourceGroup, manifest.GitRepository), isRemote)
}

// guessSource is the source of a root that nothing declares: bootstrap's, or
// else the one with which most Kustomizations name paths that exist here.
func (c *Cluster) guessSource() manifest.ID {
	best := manifest.Reference{Kind: manifest.GitRepository, Name: manifest.FluxSystem}.Source(manifest.FluxSystem)
	votes := map[manifest.ID]int{}
	for _, id := range c.seedIDs(manifest.KustomizeGroup, manifest.Kustomization) {
		from, _ := c.seed[id].SourceRef()
		if from.Name == manifest.FluxSystem && from.Namespace == manifest.FluxSystem && from.Kind != manifest.ExternalArtifact {
			return from
		}
		dir := manifest.CleanPath(c.seed[id].Text("spec", "path"))
		if dir != "." && c.Side.Tree.IsDir(dir) && from.Kind != manifest.ExternalArtifact && from.Name != "" && !c.isElsewhere(from, true) {
			if votes[from]++; votes[from] > votes[best] {
				best = from
			}
		}
	}
	return best
}

func newRoot(id, from manifest.ID, dir string) manifest.Object {
	return manifest.Object{
		"apiVersion": manifest.KustomizeGroup + "/v1", "kind": manifest.Kustomization,
		"metadata": map[string]any{"name": id.Name, "namespace": id.Namespace},
		"spec": map[string]any{
			"path": "./" + dir, "prune": true, "interval": "10m",
			"sourceRef": map[string]any{"kind": from.Kind, "name": from.Name, "namespace": from.Namespace},
		},
	}
}
