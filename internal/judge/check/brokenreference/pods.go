package brokenreference

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

// This file has the references that go by labels, or that stay inside one pod.

func missingVolumes(c check.Cluster) []check.Finding {
	var findings []check.Finding
	for u, object := range c.SelectedObjects() {
		at := inventory.PodSpecAt(object.ID())
		if at == nil || object.Kind() != "Rollout" { // the schema check has Kubernetes' own kinds
			continue
		}
		var volumes []string
		for _, volume := range slices.Concat(object.Map(at...).Maps("volumes"), object.Maps("spec", "volumeClaimTemplates")) {
			volumes = append(volumes, cmp.Or(volume.Text("name"), volume.Text("metadata", "name")))
		}
		for _, list := range []string{"initContainers", "containers"} {
			for i, container := range object.Map(at...).Maps(list) {
				for j, mount := range container.Maps("volumeMounts") {
					name := mount.Text("name")
					if name == "" || slices.Contains(volumes, name) || u.StandIns.In(name+strings.Join(volumes, " ")) {
						continue
					}
					fix := "add the volume" + phrase.DidYouMean(name, volumes)
					place := c.PlaceOf(u, object, slices.Concat(at, []string{list, strconv.Itoa(i), "volumeMounts", strconv.Itoa(j)})...)
					findings = append(findings, c.Finding(u, place, fix, "%s mounts the volume %s, which it does not have", object.ID(), name))
				}
			}
		}
	}
	return findings
}

// pods are those of one workload.
type pods struct {
	owner        manifest.ID
	unit         *model.Unit
	labels, spec manifest.Object
}

func podsByNamespace(snapshot *model.Snapshot) map[string][]pods {
	all := map[string][]pods{}
	for _, u := range snapshot.Units {
		for _, object := range u.Objects {
			id := object.ID()
			if at := inventory.PodSpecAt(id); at != nil && u.Destination() == "" {
				template := object.Object
				if len(at) > 1 {
					template = object.Map(at[:len(at)-1]...)
				}
				all[id.Namespace] = append(all[id.Namespace], pods{id, u, template.Map("metadata", "labels"), template.Map("spec")})
			}
		}
	}
	return all
}

// has reports whether the pods meet one key of a selector. A StatefulSet adds some labels by itself.
func (p pods) has(key string, value any) bool {
	isAdded := strings.HasSuffix(key, "kubernetes.io/pod-name") || strings.HasSuffix(key, "kubernetes.io/pod-index")
	return isAdded || reflect.DeepEqual(p.labels[key], value) || p.unit.StandIns.In(p.labels[key])
}

func (p pods) meets(selector manifest.Object) bool {
	for key, value := range selector {
		if !p.has(key, value) {
			return false
		}
	}
	return true
}

// misses lists the keys of a selector that the pods do not meet.
func (p pods) misses(selector manifest.Object) []string {
	return slices.DeleteFunc(manifest.SortedKeys(selector), func(key string) bool { return p.has(key, selector[key]) })
}

func selectedBy(selector manifest.Object, all []pods) []pods {
	var selected []pods
	for _, p := range all {
		if p.meets(selector) {
			selected = append(selected, p)
		}
	}
	return selected
}

func missingPods(c check.Cluster) []check.Finding {
	var findings []check.Finding
	all := podsByNamespace(c.Snapshot)
	old := sync.OnceValue(func() map[string][]pods {
		if was := c.OldInventory(); was != nil {
			return podsByNamespace(was.Snapshot)
		}
		return nil
	})
	for u, service := range c.SelectedObjects() {
		id, selector := service.ID(), service.Map("spec", "selector")
		isGuessed := len(u.StandIns.FoundIn(map[string]any(selector))) > 0
		selects := id.Is("", "Service") && len(selector) > 0
		if !selects || isGuessed || u.Destination() != "" {
			continue
		}
		if selected := selectedBy(selector, all[id.Namespace]); len(selected) > 0 {
			findings = append(findings, missingPorts(c, u, service, selected)...)
			continue
		}
		at := c.PlaceOf(u, service, "spec", "selector")
		if was := selectedBy(selector, old()[id.Namespace]); len(was) > 0 && isStillKnown(c, was[0].unit) {
			if c.IsOrphaned(inventory.NameOf(was[0].owner)) {
				continue
			}
			fix := "give its pods these labels, or change the selector"
			findings = append(findings, c.Finding(u, at, fix, "%s selects no pod, since this change takes away those of %s", id, was[0].owner).As(check.Error))
			continue
		}
		absence := c.Inventory().AbsenceOf(inventory.Name{Kind: "Deployment", Namespace: id.Namespace, Name: id.Name})
		if meant, found := meantPods(u, id, selector, all[id.Namespace]); found && !absence.Explained {
			key := meant.misses(selector)[0]
			fix := fmt.Sprintf("the pods of %s have %s: %s", meant.owner, key, cmp.Or(manifest.Scalar(meant.labels[key]), "(none)"))
			findings = append(findings, c.Finding(u, at, fix, "%s selects no pod%s", id, absence.Doubting()).About(id))
		}
	}
	return findings
}

// meantPods finds a workload that has the Service's name, or whose labels nearly fit.
func meantPods(u *model.Unit, service manifest.ID, selector manifest.Object, all []pods) (pods, bool) {
	at := slices.IndexFunc(all, func(p pods) bool {
		misses := p.misses(selector)
		key := misses[0]
		if u.IsRelease() && p.labels[key] == nil { // such as a leader's label, which the pods set themselves
			return false
		}
		isNear := inventory.NearMiss(selector.Text(key), []string{p.labels.Text(key)}, func(_ string, likeness inventory.Likeness) bool { return likeness < inventory.WordSwapped }) != ""
		isAlone := len(all) == 1 && p.unit == u && !u.IsRelease()
		nearlyFits := len(misses) == 1 && isNear && !u.IsRelease()
		return p.owner.Name == service.Name || isAlone || nearlyFits
	})
	if at < 0 {
		return pods{}, false
	}
	return all[at], true
}

func missingPorts(c check.Cluster, u *model.Unit, service model.Object, selected []pods) []check.Finding {
	var names []string
	for _, p := range selected {
		for _, container := range slices.Concat(p.spec.Maps("containers"), p.spec.Maps("initContainers")) {
			for _, port := range container.Maps("ports") {
				names = append(names, port.Text("name"))
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	var findings []check.Finding
	for i, port := range service.Maps("spec", "ports") {
		name := port.Text("targetPort")
		_, notNumber := strconv.Atoi(name)
		// A chart often offers a port for a feature that is off.
		isSpare := u.IsRelease() && len(service.Maps("spec", "ports")) > 1
		if name == "" || notNumber == nil || isSpare {
			continue
		}
		if !slices.Contains(names, name) && !u.StandIns.In(name) {
			fix := "use a number, or name the container's port" + phrase.DidYouMean(name, names)
			at := c.PlaceOf(u, service, "spec", "ports", strconv.Itoa(i), "targetPort")
			findings = append(findings, c.Finding(u, at, fix, "%s targets the port %s, which the pods of %s do not have", service.ID(), name, selected[0].owner))
		}
	}
	return findings
}
