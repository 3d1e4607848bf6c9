package bootstrap

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/reconcile"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/walk"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file chooses the root among the objects of the seed, or makes one up.

func bootstrapSource() manifest.ID {
	return manifest.Reference{Kind: manifest.GitRepository, Name: manifest.FluxSystem}.Source(manifest.FluxSystem)
}

// declaredRoot makes the seed, and returns the root that it holds, or nil.
func (s *search) declaredRoot(ctx context.Context, before *walk.Root) manifest.Object {
	files := s.addToSeed(ctx, s.Dir)
	if root := s.findRoot(); root != nil {
		return root
	}
	own := path.Join(s.Dir, manifest.FluxSystem)
	isInSeed := len(s.seed) > 0 && slices.ContainsFunc(files, func(name string) bool { return paths.Within(name, own) })
	if s.Side.Tree.IsDir(own) && !isInSeed {
		s.addToSeed(ctx, own)
	}
	if root := s.findRoot(); root != nil {
		return root
	}
	return s.findMovedRoot(before)
}

// implicitRoot is a FluxInstance's, or else the one that the same cluster had in the baseline, or else a guess.
func (s *search) implicitRoot(ctx context.Context, instance manifest.Object, before *walk.Root) (manifest.Object, error) {
	if written := instance.Text("spec", "sync", "path"); written != "" {
		s.FromInstance = true
		hadInstance := before != nil && before.Setting.FromInstance
		isOwn := s.isOwnPath(instance.Text("spec", "sync", "kind"), written)
		mayBeElsewhere := s.Side.Tree.IsDir(paths.Clean(written)) || hadInstance
		if mayBeElsewhere && !isOwn {
			s.RootDir = paths.Clean(written)
		}
		return s.instanceRoot(ctx, instance)
	}
	hadRoot := before != nil && before.ID.Kind == manifest.Kustomization
	canGuessAgain := hadRoot && before.Setting.ImplicitRoot && len(s.seed) > 0
	if hadRoot && !canGuessAgain {
		return before.Manifest, nil
	}
	return newRoot(manifest.ID{Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}, s.guessSource(), s.Dir), nil
}

// findRoot returns the Kustomization whose path, after its own variables, is the cluster's directory.
func (s *search) findRoot() manifest.Object {
	var root manifest.Object
	for _, id := range s.seedIDs(manifest.KustomizeGroup, manifest.Kustomization) {
		object := s.seed[id]
		from, _ := object.SourceRef()
		isBootstrap := from.Name == manifest.FluxSystem
		buildsDir := s.isOwnPath(from.Kind, reconcile.Path(object, &s.Setting, seedView(s.seed)))
		if !buildsDir || object.Get("spec", "kubeConfig") != nil {
			continue
		}
		mayBeForeign := object.Text("spec", "path") == "" || s.isElsewhere(from, s.Dir == ".")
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
func (s *search) findMovedRoot(before *walk.Root) manifest.Object {
	id := manifest.ID{Group: manifest.KustomizeGroup, Kind: manifest.Kustomization, Namespace: manifest.FluxSystem, Name: manifest.FluxSystem}
	if before != nil {
		id = before.ID
	}
	dir := s.seed[id].Path()
	if s.seed[id] == nil || !s.Declared || strings.Contains(dir, "$") {
		return nil
	}
	s.RootDir = dir
	return s.seed[id]
}

// isElsewhere reports whether a source is plainly another repository: its name
// differs from that of every remote, and another source has a remote's URL or doubt is enough.
func (s *search) isElsewhere(id manifest.ID, onDoubt bool) bool {
	var remotes []string
	for _, address := range s.Side.Remotes {
		if canonical := source.CanonicalURL(address); canonical != "" {
			remotes = append(remotes, path.Base(canonical)) // a fork keeps the name
		}
	}
	isRemote := func(id manifest.ID) bool {
		return slices.Contains(remotes, path.Base(source.CanonicalURL(s.seed[id].Text("spec", "url"))))
	}
	if s.seed[id] == nil || isRemote(id) {
		return false
	}
	if onDoubt && len(remotes) > 0 {
		return true
	}
	return slices.ContainsFunc(s.seedIDs(manifest.SourceGroup, manifest.GitRepository), isRemote)
}

// guessSource is the source of a root that nothing declares: bootstrap's, or
// else the one with which most Kustomizations name paths that exist here.
func (s *search) guessSource() manifest.ID {
	best := bootstrapSource()
	votes := map[manifest.ID]int{}
	for _, id := range s.seedIDs(manifest.KustomizeGroup, manifest.Kustomization) {
		from, _ := s.seed[id].SourceRef()
		if from.Kind == manifest.ExternalArtifact || from.Name == "" {
			continue
		}
		if from.Name == manifest.FluxSystem && from.Namespace == manifest.FluxSystem {
			return from
		}
		dir := s.seed[id].Path()
		if dir != "." && s.Side.Tree.IsDir(dir) && !s.isElsewhere(from, true) {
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
