package walk

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/kustomize"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/substitute"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// bootstrapped is what is known of a cluster before anything is reconciled.
type bootstrapped struct {
	root *unit
	// rootDir is what the root builds. It is the cluster's directory, unless the root there points elsewhere.
	rootDir string
	// self is the source that stands for this repository.
	self manifest.ID
	// seed is bootstrap's output.
	seed         map[manifest.ID]manifest.Object
	flux         model.Flux
	fromInstance bool
	subtree      bool
	// pushedFrom is the directory of which the root's artifact is made, or "" for the whole repository.
	pushedFrom string
}

func bootstrapSource() manifest.ID {
	return manifest.Reference{Kind: manifest.GitRepository, Name: manifest.FluxSystem}.Source(manifest.FluxSystem)
}

// bootstrap finds the cluster's root, the source that is this repository, and the version of Flux.
func (c *Cluster) bootstrap(ctx context.Context, instance manifest.Object, before *Cluster) error {
	root := c.declaredRoot(ctx, before)
	for _, id := range c.seedIDs(manifest.OperatorGroup, manifest.FluxInstance) {
		// The built instance has its patches, which the file may lack.
		if built := c.seed[id]; instance == nil || c.isOwnPath(built.Text("spec", "sync", "kind"), built.Text("spec", "sync", "path")) {
			instance = built
		}
	}
	implicit := root == nil
	if implicit {
		var err error
		if root, err = c.implicitRoot(ctx, instance, before); err != nil {
			return err
		}
	}
	c.root = newUnit(root, nil)
	c.root.Implicit = implicit
	c.self, _ = root.SourceRef()
	c.subtree = c.isSubtree()
	c.pushedFrom = c.topOf(c.self.Kind, cmp.Or(instance.Text("spec", "sync", "path"), root.Path()))
	return c.readFlux(ctx, instance)
}

// topOf is the directory from which a root's path leads to the cluster's, or "" if that is the repository or there is none.
// Git gives a whole repository, but any directory can be pushed to a registry or a bucket.
func (c *Cluster) topOf(sourceKind, written string) string {
	dir := paths.Clean(written)
	top, isEnd := strings.CutSuffix(c.dir, "/"+dir)
	if !isEnd || !manifest.MayBePushed(sourceKind) || c.side.Tree.IsDir(dir) {
		return ""
	}
	return top
}

func (c *Cluster) isOwnPath(sourceKind, written string) bool {
	return paths.Clean(written) == c.dir || c.topOf(sourceKind, written) != ""
}

// declaredRoot plants the seed, and returns the root that it holds, or nil.
func (c *Cluster) declaredRoot(ctx context.Context, before *Cluster) manifest.Object {
	files := c.plant(ctx, c.dir)
	if root := c.findRoot(); root != nil {
		return root
	}
	own := path.Join(c.dir, manifest.FluxSystem)
	planted := len(c.seed) > 0 && slices.ContainsFunc(files, func(name string) bool { return paths.Within(name, own) })
	if c.side.Tree.IsDir(own) && !planted {
		c.plant(ctx, own)
	}
	if root := c.findRoot(); root != nil {
		return root
	}
	return c.findMovedRoot(before)
}

// implicitRoot is a FluxInstance's, or else the one that the same cluster had in the baseline, or else a guess.
func (c *Cluster) implicitRoot(ctx context.Context, instance manifest.Object, before *Cluster) (manifest.Object, error) {
	if written := instance.Text("spec", "sync", "path"); written != "" {
		c.fromInstance = true
		hadInstance := before != nil && before.fromInstance
		isOwn := c.isOwnPath(instance.Text("spec", "sync", "kind"), written)
		mayBeElsewhere := c.side.Tree.IsDir(paths.Clean(written)) || hadInstance
		if mayBeElsewhere && !isOwn {
			c.rootDir = paths.Clean(written)
		}
		return c.instanceRoot(ctx, instance)
	}
	hadRoot := before != nil && before.root.Is(manifest.Kustomization)
	canGuessAgain := hadRoot && before.root.Implicit && len(c.seed) > 0
	if hadRoot && !canGuessAgain {
		return before.root.Manifest, nil
	}
	return newRoot(manifest.ID{Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}, c.guessSource(), c.dir), nil
}

// plant builds a directory as bootstrap would, adds its output to the seed, and returns the files it read.
// A failure is left for the root's own build to report.
func (c *Cluster) plant(ctx context.Context, dir string) []string {
	id := manifest.ID{Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	artifact, _ := c.askAside().filtered(ctx, manifest.ID{Kind: manifest.GitRepository}, manifest.SourceSpec{}, 0, onThisMachine("", c.side.Tree))
	tree, err := artifact.open(ctx)
	if err != nil {
		return nil
	}
	survey := c.walker.kustomize.Survey(ctx, tree, dir, manifest.Overlay{})
	go c.workBeside(ctx, survey.Survey)
	result := c.walker.build(ctx, kustomize.Job{Name: id, Survey: survey})[0]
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
		variables, _ := asker{c, newUnit(object, nil)}.variables(spec)
		from := spec.SourceRef.Source(id.Namespace)
		isBootstrap := from.Name == manifest.FluxSystem
		buildsDir := c.isOwnPath(from.Kind, substitute.Expand(spec.Path, variables.values))
		if !buildsDir || object.Get("spec", "kubeConfig") != nil {
			continue
		}
		mayBeForeign := spec.Path == "" || c.isElsewhere(from, c.dir == ".")
		if !isBootstrap && mayBeForeign {
			continue
		}
		hasBootstrapsNames := isBootstrap && id.Name == manifest.FluxSystem
		if root == nil || hasBootstrapsNames {
			root = object
		}
	}
	return root
}

// findMovedRoot returns a root that the directory holds but that points at another, which it then builds.
func (c *Cluster) findMovedRoot(before *Cluster) manifest.Object {
	id := manifest.ID{Group: manifest.KustomizeGroup, Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	if before != nil {
		id = before.root.ID
	}
	dir := c.seed[id].Path()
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
	for _, address := range c.side.Upstream.URLs {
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
	if onDoubt && len(remotes) > 0 {
		return true
	}
	return slices.ContainsFunc(c.seedIDs(manifest.SourceGroup, manifest.GitRepository), isRemote)
}

// guessSource is the source of a root that nothing declares: bootstrap's, or
// else the one with which most Kustomizations name paths that exist here.
func (c *Cluster) guessSource() manifest.ID {
	best := bootstrapSource()
	votes := map[manifest.ID]int{}
	for _, id := range c.seedIDs(manifest.KustomizeGroup, manifest.Kustomization) {
		from, _ := c.seed[id].SourceRef()
		if from.Kind == manifest.ExternalArtifact || from.Name == "" {
			continue
		}
		if from.Name == manifest.FluxSystem && from.Namespace == manifest.FluxSystem {
			return from
		}
		dir := c.seed[id].Path()
		if dir != "." && c.side.Tree.IsDir(dir) && !c.isElsewhere(from, true) {
			votes[from]++
		}
		if votes[from] > votes[best] {
			best = from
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
