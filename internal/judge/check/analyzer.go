// Package check runs analyzers over snapshots, and gathers their findings: the mistakes that Flux accepts in silence.
// Each package below it is one analyzer. No finding rests on a stand-in or on a unit that was skipped.
package check

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/inventory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/policy"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/schema"
)

// Analyzer is one check.
type Analyzer struct {
	Name string
	// Severity is that of its findings, unless one has its own.
	Severity string
	// Doc is its section of docs/checks.md. Each diff in it is an example, and runs as a test.
	Doc string
	Run func(*Pass) []Finding
	// Ask lists the other renders that it needs, given those that it has. It may be nil.
	Ask func(Cluster) []model.Question
}

// Input is what the checks look at. The clusters come from a traced run.
type Input struct {
	Snapshots []*model.Snapshot
	Selection model.Selection
	Schemas   *schema.Catalog
	// FetchedSchemas are those from the user's locations, by "apiVersion/Kind".
	FetchedSchemas map[string]*schema.JSONSchema
	// ListedElsewhere has the files that builds which were not run may read.
	ListedElsewhere map[string]bool
	Silences        []Silence
	// Table says what makes objects at run time, and what refers to them. Nil stands for the built-in one.
	Table inventory.Table
	// Answers has the other renders that were asked for, by cluster.
	Answers map[string]model.Answers
	// Baseline, if there is one, has the clusters before the change. Only what the change brings is then reported.
	Baseline *Input
	// Policies has what came of each set that was run, by cluster.
	Policies map[string][]policy.Outcome
	// Images has those that were looked up, by reference. Platforms are those that the user's nodes have.
	Images    map[string]model.ImageFacts
	Platforms []string
	// Rehearsals has those that were asked for, by cluster.
	Rehearsals map[string]*model.Rehearsal
}

// Pass is one run of the analyzers.
type Pass struct {
	Input
	positions     map[string]manifest.Positions
	lines         map[string][]string
	isManifest    map[string]bool
	withoutSchema []string
	notices       []string
	policyLines   []string
	// inventories are shared with the pass over the baseline.
	inventories *inventories
	losses      map[*model.Snapshot]map[inventory.Name]string
}

type inventories = cache.Memo[*model.Snapshot, *inventory.Inventory]

// CountWithoutSchema records an object that could not be validated.
func (p *Pass) CountWithoutSchema(id manifest.ID) {
	p.withoutSchema = append(p.withoutSchema, kindAndGroup(id))
}

func kindAndGroup(id manifest.ID) string { return strings.TrimSuffix(id.Kind+"."+id.Group, ".") }

// Notice says what a check could not look at.
func (c Cluster) Notice(lines ...string) {
	for _, line := range lines {
		if len(c.Snapshots) > 1 {
			line = c.Dir + ": " + line
		}
		c.notices = append(c.notices, line)
	}
}

// SayOfPolicies says what was evaluated, and what was not.
func (c Cluster) SayOfPolicies(lines ...string) {
	c.policyLines = lists.Extended(c.policyLines, lines)
}

// Cluster is one cluster in a pass.
type Cluster struct {
	*Pass
	*model.Snapshot
}

// Clusters lists the clusters.
func (p *Pass) Clusters() []Cluster {
	var clusters []Cluster
	for _, snapshot := range p.Snapshots {
		clusters = append(clusters, Cluster{p, snapshot})
	}
	return clusters
}

// ClustersOf lists the clusters of an input outside any run.
func ClustersOf(input Input) []Cluster { return newPass(input, &inventories{}).Clusters() }

// Alone is one cluster, for a judge that needs the lines of its files.
func Alone(snapshot *model.Snapshot) Cluster {
	return ClustersOf(Input{Snapshots: []*model.Snapshot{snapshot}})[0]
}

// EachCluster makes the Run of an analyzer that looks at one cluster at a time.
func EachCluster(run func(Cluster) []Finding) func(*Pass) []Finding {
	return func(pass *Pass) []Finding {
		var findings []Finding
		for _, cluster := range pass.Clusters() {
			findings = append(findings, run(cluster)...)
		}
		return findings
	}
}

// Inventory is what exists in the cluster, and what refers to what.
func (c Cluster) Inventory() *inventory.Inventory { return c.inventoryOf(c.Snapshot) }

// OldInventory is that of the baseline, or nil if there is none or it lacks this cluster.
func (c Cluster) OldInventory() *inventory.Inventory {
	if old := c.Sides().Before; old != nil {
		return c.inventoryOf(old)
	}
	return nil
}

// Sides has no Before if there is no baseline, or it lacks this cluster.
func (c Cluster) Sides() model.Sides {
	sides := model.Sides{Name: c.Dir, After: c.Snapshot}
	if c.Baseline != nil {
		sides.Before = snapshotOf(c.Baseline.Snapshots, c.Dir)
	}
	return sides
}

func (p *Pass) inventoryOf(snapshot *model.Snapshot) *inventory.Inventory {
	if p.Table == nil {
		p.Table, _ = inventory.NewTable(nil) // a test holds that it parses
	}
	found, _ := p.inventories.Do(snapshot, func() (*inventory.Inventory, error) { return inventory.Of(snapshot, p.Table), nil })
	return found
}

// Selected lists the selected units.
func (c Cluster) Selected() []*model.Unit { return c.Select(c.Selection.Has) }

// SelectedObjects yields each object of the selected units.
func (c Cluster) SelectedObjects() iter.Seq2[*model.Unit, model.Object] {
	return func(yield func(*model.Unit, model.Object) bool) {
		for _, u := range c.Selected() {
			for _, object := range u.Objects {
				if !yield(u, object) {
					return
				}
			}
		}
	}
}

// Existing has every object of the cluster, including the Flux objects in charts, which are not followed.
func (c Cluster) Existing() model.IDs {
	ids := model.IDs{}
	for _, u := range c.Units {
		ids[u.ID] = true
		for _, object := range u.Objects {
			ids[object.ID()] = true
		}
	}
	return ids
}

// Finding returns a finding on a unit of this cluster. Its text has no value of a Secret, so it stays the same finding when that changes.
func (c Cluster) Finding(u *model.Unit, at Place, fix, format string, args ...any) Finding {
	return Finding{
		File: cmp.Or(at.File, c.Dir), Line: at.Line, Message: u.Hide(fmt.Sprintf(format, args...)), Fix: u.Hide(fix),
		Unit: u.ID, Clusters: []string{c.Dir},
	}
}
