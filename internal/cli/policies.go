package cli

import (
	"fmt"
	"path/filepath"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/directory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// readPolicies takes a directory of the repository from a tree that the change cannot edit. It is nil if there are no directories.
func (a *app) readPolicies(dirs []string, repo *repository, trusted *source.Tree) ([]manifest.Object, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	working, err := repo.workingTree()
	if err != nil {
		return nil, err
	}
	policies := []manifest.Object{}
	for _, dir := range dirs {
		whole := dir
		if !filepath.IsAbs(dir) {
			whole = filepath.Join(repo.Root, dir)
		}
		tree := trusted
		inside, isInside := repo.relative(whole)
		switch {
		case !isInside:
			if tree, err = directory.Read(whole); err != nil {
				return nil, fmt.Errorf("--policy: %w", err)
			}
			inside = "."
		case !trusted.IsDir(inside) && working.IsDir(inside):
			a.console.notice("warning", "--policy "+dir+" is not in the baseline, so its rules count once this change is merged")
			continue
		}
		own, err := policiesIn(tree, inside)
		if err == nil && len(own) == 0 {
			err = fmt.Errorf("%s has no Kyverno policy and no ValidatingAdmissionPolicy", dir)
		}
		if err != nil {
			return nil, fmt.Errorf("--policy: %w", err)
		}
		policies = append(policies, own...)
	}
	return policies, nil
}

func policiesIn(tree *source.Tree, dir string) ([]manifest.Object, error) {
	var policies []manifest.Object
	for _, name := range tree.Names() {
		if !paths.Within(name, dir) || !paths.IsYAMLFile(name) || paths.IsKustomizationFile(name) {
			continue
		}
		data, err := tree.ReadFile(name)
		if err != nil {
			return nil, err
		}
		documents, err := manifest.Documents(data)
		objects, _ := manifest.Objects(documents) // a test's values may lie beside the policies
		if err != nil {
			return nil, manifest.InFile(name, err)
		}
		policies = append(policies, lists.Filter(objects, policy.IsPolicy)...)
	}
	return policies, nil
}
