package review

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file follows Kubernetes' controllers in how they replace a workload's pods.

// rollout is one version of a workload, in its cluster.
type rollout struct {
	workload manifest.Object
	cluster  *inventory.Inventory
	// replicas is the fewest pods that it runs.
	replicas int
}

func rolloutOf(workload manifest.Object, cluster *inventory.Inventory) rollout {
	r := rollout{workload: workload, cluster: cluster, replicas: integerOr(workload.Get("spec", "replicas"), 1)}
	if least, isScaled := autoscaledMinimum(workload.ID(), cluster); isScaled && r.replicas > 0 { // no autoscaler acts on a count of 0
		r.replicas = max(least, 1)
	}
	return r
}

func integerOr(value any, otherwise int) int {
	if number, err := strconv.Atoi(manifest.Scalar(value)); err == nil {
		return number
	}
	return otherwise
}

func autoscaledMinimum(workload manifest.ID, cluster *inventory.Inventory) (int, bool) {
	for _, use := range cluster.UsesOf(inventory.NameOf(workload)) {
		switch use.From.Kind() {
		case "HorizontalPodAutoscaler":
			return integerOr(use.From.Get("spec", "minReplicas"), 1), true
		case "ScaledObject":
			return integerOr(use.From.Get("spec", "minReplicaCount"), 0), true
		}
	}
	return 0, false
}

// rules are those of a rolling update.
func (r rollout) rules() manifest.Object {
	if r.workload.Kind() == "Deployment" {
		return r.workload.Map("spec", "strategy", "rollingUpdate")
	}
	return r.workload.Map("spec", "updateStrategy", "rollingUpdate")
}

func (r rollout) partition() int { return integerOr(r.rules()["partition"], 0) }

func (r rollout) replacesPods() bool {
	spec := r.workload.Map("spec")
	waitsForUser := spec.Text("updateStrategy", "type") == "OnDelete" || spec.Bool("paused")
	return !waitsForUser && !strings.HasPrefix(r.workload.Kind(), "Replica") && r.partition() < r.replicas
}

// pods resolves a rule that is a count or a percentage.
func (r rollout) pods(rule, otherwise string, roundsUp bool) int {
	written := intstr.Parse(cmp.Or(manifest.Scalar(r.rules()[rule]), otherwise))
	count, _ := intstr.GetScaledValueFromIntOrPercent(&written, r.replicas, roundsUp) // the server refuses a broken one
	return count
}

// unavailable is how many pods of a Deployment may be down at once. One may be if none could be added either.
func (r rollout) unavailable() int {
	count := r.pods("maxUnavailable", "25%", false)
	if count == 0 && r.pods("maxSurge", "25%", true) == 0 {
		return 1
	}
	return count
}

func (r rollout) recreates() bool { return r.workload.Text("spec", "strategy", "type") == "Recreate" }

// downtime says why no pod runs for a while, or is "".
func (r rollout) downtime() string {
	const coversAll = "its maxUnavailable covers every replica"
	switch kind := r.workload.Kind(); {
	case r.recreates():
		return "its strategy is Recreate"
	case kind == "Deployment" && r.unavailable() >= r.replicas:
		return coversAll
	case kind == "StatefulSet" && r.replicas == 1:
		return "it has one replica"
	case kind == "StatefulSet" && r.partition() == 0 && r.pods("maxUnavailable", "1", false) >= r.replicas:
		return coversAll
	case kind == "DaemonSet" && r.rules()["maxUnavailable"] == "100%":
		return coversAll
	}
	return ""
}

// waitsForClaim names a claim that the old pod holds until the new one is ready, or is "".
func (r rollout) waitsForClaim() string {
	if r.workload.Kind() != "Deployment" || r.downtime() != "" {
		return ""
	}
	for _, volume := range r.workload.Maps("spec", "template", "spec", "volumes") {
		name := volume.Text("persistentVolumeClaim", "claimName")
		claim, _ := r.cluster.Find(inventory.Name{Kind: manifest.Claim, Namespace: r.workload.ID().Namespace, Name: name})
		switch strings.Join(claim.Object.Texts("spec", "accessModes"), ",") {
		case "ReadWriteOnce":
			return "on another node it waits for its own ReadWriteOnce claim " + name
		case "ReadWriteOncePod":
			return "it waits for its own ReadWriteOncePod claim " + name
		}
	}
	return ""
}
