//go:build conformance

package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

var (
	changes   = flag.Int("changes", 300, "how many random changes the conformance test draws")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first of them")
)

// scenario is a repository, an earlier change that has been reconciled, the change to judge, and the seed of the order of the controllers.
type scenario struct {
	shop            shop
	earlier, change []edit
	order           uint64
}

func drawScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	s := scenario{shop: drawShop(random), order: random.Uint64()}
	for _, at := range random.Perm(len(edits()))[:oneOf(random, 1, 2, 2, 3)] {
		s.change = append(s.change, edits()[at])
	}
	// What an earlier change did to a chart in Git may not have shipped.
	if s.shop.chartFrom == "ChartVersion" && random.IntN(2) == 0 {
		name := oneOf(random, "rename-value-in-chart", "toggle-keep", "edit-chart")
		s.earlier = slices.DeleteFunc(edits(), func(e edit) bool { return e.name != name })
		s.change = append(s.change, slices.DeleteFunc(edits(), func(e edit) bool { return e.name != "bump-chart" || random.IntN(2) == 0 })...)
	}
	return s
}

func (s scenario) String() string {
	names := func(edits []edit) (all []string) {
		for _, e := range edits {
			all = append(all, e.name)
		}
		return all
	}
	return fmt.Sprintf("%+v\nearlier: %v\nchange: %v", s.shop, names(s.earlier), names(s.change))
}

// conformance counts what the scenarios came to, so that a run in which nothing happens does not pass for agreement.
type conformance struct {
	*fluxCluster
	namespaces atomic.Int64
	published  sync.Map

	mu    sync.Mutex
	tally map[string]int
}

func (c *conformance) count(what string, holds bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if holds {
		c.tally[what]++
	}
}

// TestConformance holds the plugin's verdicts against what Flux's own controllers do.
func TestConformance(t *testing.T) {
	c := &conformance{fluxCluster: startFlux(t), tally: map[string]int{}}
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*changes; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				s := drawScenario(uint64(seed))
				if faults := c.disagreements(t, s, c.count); len(faults) > 0 {
					s, faults = c.shrink(t, s, faults)
					t.Errorf("%s\n%s", s, strings.Join(faults, "\n"))
				}
			})
		}
	})
	for _, what := range manifest.SortedKeys(c.tally) {
		t.Logf("%4d %s", c.tally[what], what)
	}
	if c.tally["changes"] >= 100 && (c.tally[lostInRace] == 0 || c.tally[green] == 0) {
		t.Error("no race was forced, or no change was green")
	}
}

const (
	green      = "were green"
	lostInRace = "lost an object that was announced as at risk"
)

// shrink leaves out each edit without which there is still a disagreement.
func (c *conformance) shrink(t *testing.T, s scenario, faults []string) (scenario, []string) {
	for at := len(s.change) - 1; at >= 0 && len(s.change) > 1; at-- {
		smaller := s
		smaller.change = slices.Delete(slices.Clone(s.change), at, at+1)
		if still := c.disagreements(t, smaller, func(string, bool) {}); len(still) > 0 {
			s, faults = smaller, still
		}
	}
	return s, faults
}

// trial is one scenario in a namespace of its own.
type trial struct {
	*conformance
	*sandbox
	t         *testing.T
	namespace string
	shop      shop
}

func (c *conformance) disagreements(t *testing.T, s scenario, count func(string, bool)) []string {
	r := &trial{conformance: c, t: t, namespace: fmt.Sprint("n", c.namespaces.Add(1)), shop: s.shop}
	r.bootstrap()
	defer c.retire(t, r.namespace)
	if len(s.earlier) > 0 {
		r.merge(s.earlier)
		r.fetch()
		c.settle(t, r.namespace)
	}
	if waiting := r.notReady(); len(waiting) > 0 {
		t.Fatalf("%s\nthe baseline does not reconcile: %s", s, waiting)
	}
	before := r.inventory()
	random := rand.New(rand.NewPCG(s.order, 0))
	held := r.suspend(s, random)
	r.merge(s.change)
	said := r.review()
	r.fetch(held...)
	c.settle(t, r.namespace, held...)
	for len(held) > 0 {
		c.poke(t, held[0], false)
		held = held[1:]
		c.settle(t, r.namespace, held...)
	}
	return r.compare(said, before, count)
}

func (r *trial) bootstrap() {
	r.sandbox = &sandbox{TB: r.t, work: r.t.TempDir(), repo: filepath.Join(r.conformance.work, "git", r.namespace)}
	r.env = append(sandboxEnv(r.work), "SSL_CERT_FILE="+r.origin.certFile())
	r.writeShop()
	r.must("git", "init", "-q", "-b", "main")
	r.commit()
	r.create(r.t, manifest.Object{"apiVersion": "v1", "kind": manifest.Namespace}.With(r.namespace, "metadata", "name"))
	for _, object := range modeltest.Objects(r.files()["clusters/prod/sync.yaml"]) {
		r.create(r.t, object.Object)
	}
	r.fetch()
	r.settle(r.t, r.namespace)
}

func (r *trial) files() map[string]string { return r.shop.files(r.namespace, r.origin.URL) }

func (r *trial) writeShop() {
	for _, dir := range []string{"clusters", "config", "app", "moved", "charts"} {
		_ = os.RemoveAll(filepath.Join(r.repo, dir))
	}
	r.write(r.files())
	if version, files := r.shop.chart(); r.shop.chartFrom == "repository" {
		publish, _ := r.published.LoadOrStore(version, sync.OnceFunc(func() {
			inArchive := map[string]string{}
			for name, text := range files {
				inArchive["db/"+name] = text
			}
			r.origin.addChart("db", version, inArchive)
		}))
		publish.(func())()
	}
}

func (r *trial) merge(edits []edit) {
	for _, e := range edits {
		e.apply(&r.shop)
	}
	r.writeShop()
	r.commit()
}

// fetch wakes the sources, as a push would.
func (r *trial) fetch(except ...manifest.ID) {
	for _, object := range r.list(r.t, r.namespace, manifest.GitRepository, manifest.HelmRepository) {
		if !slices.Contains(except, object.ID()) {
			r.poke(r.t, object.ID(), false)
		}
	}
}

// suspend holds back Flux objects, and returns them in the order in which they are to go on.
// It leaves those alone that may be deleted, since a suspended one would then keep its objects.
func (r *trial) suspend(s scenario, random *rand.Rand) (held []manifest.ID) {
	after := r.shop
	for _, e := range s.change {
		e.apply(&after)
	}
	appStays := !after.isGone && after.name == r.shop.name
	mayHold := map[string]bool{
		"flux-system": true, "config": true, "second": true, "app": appStays,
		"db": appStays && after.hasRelease && after.leftover == "", "vars": after.variablesIn == "chart",
	}
	for _, object := range r.list(r.t, r.namespace, manifest.GitRepository, manifest.Kustomization, manifest.HelmRelease) {
		if id := object.ID(); mayHold[id.Name] && (id.Kind != manifest.GitRepository || id.Name == "second") && random.IntN(4) > 0 {
			r.poke(r.t, id, true)
			held = append(held, id)
		}
	}
	random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
	return held
}

func (r *trial) review() gate.Review {
	got := r.exec(plugin, "review", "--base", "HEAD~1", "--path", "clusters/prod", "--fail-on", "delete", "-o", "json")
	var said gate.Review
	if err := json.Unmarshal([]byte(got.stdout), &said); err != nil {
		r.Fatalf("%v: %s", err, got.stderr)
	}
	return said
}

// inventory has the UID of each object that Flux has applied.
func (r *trial) inventory() map[manifest.ID]string {
	uids := map[manifest.ID]string{}
	for _, object := range r.list(r.t, r.namespace, manifest.ConfigMap, manifest.Claim, manifest.Kustomization, manifest.HelmRelease, manifest.HelmRepository) {
		uids[object.ID()] = object.Text("metadata", "uid")
	}
	return uids
}

func (r *trial) notReady() (faults []string) {
	for _, object := range r.list(r.t, r.namespace, manifest.Kustomization, manifest.HelmRelease) {
		if ready := readyOf(object); ready.Text("status") != "True" {
			faults = append(faults, fmt.Sprintf("%s: %s", object.ID(), ready.Text("message")))
		}
	}
	return faults
}

func (r *trial) compare(said gate.Review, before map[manifest.ID]string, count func(string, bool)) (faults []string) {
	cluster := said.Diff.Clusters[0]
	announced := map[manifest.ID]string{}
	for _, risk := range cluster.AllRisks() {
		if risk.Destroys() {
			announced[risk.Object] = risk.Type
		}
	}
	after, waiting := r.inventory(), r.notReady()
	isGreen := said.Verdict.Level == gate.Clear || said.Verdict.Level == gate.Unchanged
	// A review that cannot pass says that it does not know, or that the change will not be applied.
	isOpen := len(cluster.NotCompared) > 0
	mayStall := isOpen || cluster.Refuses || said.Test.Errors > 0
	lost := map[string]bool{}
	for id, uid := range before {
		isLost := after[id] != uid
		lost[announced[id]] = lost[announced[id]] || isLost
		switch {
		case isLost && announced[id] == "" && (!isOpen || said.Verdict.Status == gate.Passes):
			faults = append(faults, fmt.Sprintf("%s was deleted, and that was not announced", id))
		case !isLost && announced[id] == lifecycle.Deleted && !mayStall:
			faults = append(faults, fmt.Sprintf("%s was announced as deleted, and is still there", id))
		}
	}
	if isGreen && len(waiting) > 0 {
		faults = append(faults, fmt.Sprintf("the change was green, and does not reconcile: %s", waiting))
	}
	count("changes", true)
	count(green, isGreen)
	count("had a unit that was not compared", isOpen)
	count("lost an object that was not announced", lost[""])
	count("lost an object that was announced as deleted", lost[lifecycle.Deleted])
	count(lostInRace, lost[lifecycle.AtRisk])
	count("had an object at risk", cluster.Summary.AtRisk > 0)
	if len(faults) > 0 {
		faults = append(faults, fmt.Sprintf("not ready: %v\nrisks: %+v", waiting, cluster.Risks))
	}
	return faults
}
