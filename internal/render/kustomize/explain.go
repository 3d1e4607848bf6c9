package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// explain turns flux's message into one about the repository's own files.
func explain(s *job.Surveyed, exit *runner.ExitError, private string) error {
	if names := manifest.SortedKeys(s.Unparsed); len(names) > 0 {
		if data, _ := s.Artifact.ReadFile(names[0]); source.IsLFSPointer(data) { // it was read in order to be parsed
			return shown(s.Artifact, manifest.InFile(names[0], errors.New("it is kept in Git LFS, so Flux gets only its pointer; store it in Git itself")))
		}
		return shown(s.Artifact, s.Unparsed[names[0]])
	}
	message := strings.Join(strings.Fields(strings.ReplaceAll(exit.Stderr, "✗", "")), " ")
	if message == "" {
		return exit
	}
	if strings.Contains(message, "already defined") { // kustomize does not say in which file
		for file := range s.Objects(discover.RoleResource) {
			if data, err := s.Artifact.ReadFile(file); err == nil {
				if _, err := manifest.StrictDocuments(data); err != nil {
					return shown(s.Artifact, manifest.InFile(file, err))
				}
			}
		}
	}
	if strings.Contains(message, "invalid literal source") {
		message = "a literal of a generator is not KEY=VALUE"
	}
	message = strings.NewReplacer(private+"/"+sourceDir+"/", "", private+"/"+sourceDir, ".", private+"/", "", "0/"+sourceDir+"/", "").Replace(message)
	layer := failingLayer(s, message)
	// kustomize tries each directory as a file first, and reports that at every level.
	message = regexp.MustCompile(`kustomize build failed: |accumulating (resources|components): |accumulation err='.*? (must resolve to a file|is a directory)': `+
		`|accumulateDirectory: "|recursed (accumulation of path '[^']*'|merging from path '[^']*'): |envsubst error: variable substitution failed: `).ReplaceAllString(message, "")
	// It also quotes whole patches and objects, which may hold a Secret.
	message = regexp.MustCompile("`.*`"+`|\[patch: .*\]|\{\{.*\}\}|\{".*\}|\[[\d ]{5,}\]|from \[(path|patch).*\]`).ReplaceAllString(message, "(…)")
	if strings.Count(message, `"`)%2 == 1 { // it closed the quote of a level that was removed
		message = strings.TrimSuffix(message, `"`)
	}
	cause := errors.New(secret.Redact(message, secretValues(s)))
	return shown(s.Artifact, &manifest.FileError{File: culprit(s, message, layer), Err: cause})
}

// failingLayer is the kustomization file of the innermost base or component that a message names, or a patch of it.
func failingLayer(s *job.Surveyed, message string) string {
	dir, names := s.Dir, []string(nil)
	for _, match := range regexp.MustCompile(`recursed (?:accumulation of|merging from) path '([^']*)'`).FindAllStringSubmatch(message, -1) {
		dir, names = match[1], paths.KustomizationFiles()
	}
	if match := regexp.MustCompile(`\[path: \\*"([^"\\]+)`).FindStringSubmatch(message); match != nil {
		names = append([]string{match[1]}, names...)
	}
	for _, name := range names {
		if name = path.Join(dir, name); slices.Contains(s.Files, name) {
			return name
		}
	}
	return ""
}

// culprit is the file that a message is most likely about.
func culprit(s *job.Surveyed, message, layer string) string {
	for file, object := range s.Objects(discover.RoleResource) {
		if strings.Contains(message, "var substitution failed for '"+object.ID().Name+"'") && strings.Contains(fmt.Sprint(object), "${") {
			return file
		}
	}
	longest := ""
	for _, name := range s.Files {
		below, _ := paths.Below(name, s.Dir)
		quoted := below != "" && strings.Contains(message, "'"+below+"'")
		named := quoted || strings.Contains(message, name)
		if named && len(name) > len(longest) {
			longest = name
		}
	}
	if len(s.Overlay.Patches) > 0 { // the fault may lie in the Kustomization itself
		return cmp.Or(longest, layer)
	}
	return cmp.Or(longest, layer, s.Kustomization)
}

func secretValues(s *job.Surveyed) []string {
	var values []string
	for _, role := range []discover.Role{discover.RoleResource, discover.RolePatch} {
		for _, object := range s.Objects(role) {
			if object.IsSecret() {
				for _, value := range object.Data() {
					values = append(values, value)
				}
			}
		}
	}
	return values
}
