package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

// Use is one reference.
type Use struct {
	Unit   *model.Unit
	From   model.Object
	Field  []string
	Target Name
	// Keys are those that it reads, and Port is a name or a number.
	Keys     []string
	Port     string
	Optional bool
}

// PodSpecAt is where a workload has its pod spec, or nil for any other object.
func PodSpecAt(id manifest.ID) []string {
	switch id.Group + "/" + id.Kind {
	case "/Pod":
		return []string{"spec"}
	case "batch/CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	case "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "batch/Job", "/ReplicationController", "argoproj.io/Rollout":
		return []string{"spec", "template", "spec"}
	}
	return nil
}

func (v *Inventory) addUses(u *model.Unit, object model.Object, table Table) {
	id := object.ID()
	follow := func(rules []rule, start []string) {
		from := object.Get(start...)
		at := slices.Grow(start, 16) // so that the search seldom allocates
		for _, r := range rules {
			for _, path := range r.steps {
				eachField(from, at, path, func(field []string, name string) {
					v.addUse(Use{Unit: u, From: object, Field: field, Target: Name{r.target, id.Namespace, name}})
				})
			}
		}
	}
	if start := PodSpecAt(id); start != nil {
		follow(table.rulesFor(manifest.ID{Kind: "Pod"}), start)
	}
	if !id.Is("", "Pod") {
		follow(table.rulesFor(id), nil)
	}
}

// addUse reads the fields beside the name, which are spelt alike in nearly every kind.
func (v *Inventory) addUse(use Use) {
	var beside manifest.Object
	if last := use.Field[len(use.Field)-1]; last == "name" || last == "secretName" {
		beside, _ = use.From.At(use.Field[:len(use.Field)-1]...).(map[string]any)
	}
	use.Target.Kind = cmp.Or(beside.Kind(), use.Target.Kind)
	use.Target.Namespace = cmp.Or(beside.Text("namespace"), use.Target.Namespace)
	use.Target = v.placed(use.Target)
	v.used[use.Target] = true
	v.usedKinds[use.Target.Kind] = use.Target.Kind != manifest.Kustomization && use.Target.Kind != manifest.HelmRelease // which need no user
	isNoObject := slices.Contains([]string{"User", "Group", "TraefikService"}, use.Target.Kind) || strings.ContainsAny(use.Target.Name, "*@")
	use.Optional = beside.Bool("optional")
	if isNoObject || use.Unit.StandIns.In(use.Target.Namespace+"/"+use.Target.Name) {
		return
	}
	for _, item := range append(beside.Maps("items"), beside) {
		if key := item.Text("key"); key != "" && !use.Unit.StandIns.In(key) {
			use.Keys = append(use.Keys, key)
		}
	}
	if use.Target.Kind == "Service" {
		use.Port = manifest.Scalar(beside["port"])
		if port := beside.Map("port"); port != nil {
			use.Port = cmp.Or(port.Text("name"), manifest.Scalar(port["number"]))
		}
	}
	if use.Port == "use-annotation" { // an action of an ingress controller
		return
	}
	v.usesOf[use.Target] = append(v.usesOf[use.Target], len(v.Uses))
	v.Uses = append(v.Uses, use)
}
