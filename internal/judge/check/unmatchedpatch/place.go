package unmatchedpatch

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/discover"
)

// placeOfPatch finds a patch's target. It is false for one that is not meant to match everywhere, or cannot be judged.
func placeOfPatch(c check.Cluster, u *model.Unit, patch discover.Document) (check.Place, bool) {
	target := manifest.Object(patch.Target)
	name := target.Text("name")
	at := c.PlaceOfUnit(u, "spec", "patches")
	switch {
	case name == "" && target.Kind() == manifest.Kustomization, u.StandIns.In(target):
		return at, false
	case patch.File != "":
		at = placeOfTarget(c, u, patch)
	case name != "":
		at.Line = max(at.Line, c.LineOf(at.File, name))
	case handsDownPatches(c, cmp.Or(u.Parent, u), at.File):
		return at, false
	}
	return at, at.File != "" && !awaitsBootstrap(c, path.Dir(at.File))
}

// handsDownPatches reports whether the spec.patches found in this file are a parent's, for all its children.
func handsDownPatches(c check.Cluster, parent *model.Unit, file string) bool {
	if c.LineOf(file, "patches:") == 0 && c.LineOf(file, `patches"`) == 0 {
		return true
	}
	return parent.Survey != nil && slices.ContainsFunc(parent.Survey.Patches(), func(patch discover.Document) bool {
		isBlanket := patch.Target != nil && patch.Target["name"] == nil
		return isBlanket && parent.Survey.Artifact.Origin(patch.File) == file
	})
}

// awaitsBootstrap reports whether a directory has the empty files that flux bootstrap fills in later.
func awaitsBootstrap(c check.Cluster, dir string) bool {
	name := path.Join(dir, "gotk-components.yaml")
	return c.Files.Has(name) && !strings.Contains(c.Text(name), "apiVersion")
}

// placeOfTarget finds the kustomization file that holds a target, which is not the patch's own file if it has one.
func placeOfTarget(c check.Cluster, u *model.Unit, patch discover.Document) check.Place {
	for file, settings := range u.Survey.Objects(discover.RoleSettings) {
		for _, list := range []string{"patches", "patchesJson6902"} {
			for i, entry := range settings.Maps(list) {
				mayHoldIt := file == patch.File || entry["path"] != nil
				if file != "" && mayHoldIt && fmt.Sprint(entry["target"]) == fmt.Sprint(patch.Target) {
					origin := u.Survey.Artifact.Origin(file)
					line, _ := c.Positions(origin).Line(manifest.ID{}, list, strconv.Itoa(i), "target")
					return check.Place{File: origin, Line: line}
				}
			}
		}
	}
	return check.Place{}
}
