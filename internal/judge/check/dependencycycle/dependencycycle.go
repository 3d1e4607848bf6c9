// Package dependencycycle finds the units that wait for each other.
package dependencycycle

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "dependency-cycle", Severity: check.Error, Doc: doc, Run: check.EachCluster(run)}
}

func run(c check.Cluster) []check.Finding {
	s := &search{Cluster: c, done: map[*model.Unit]bool{}}
	for _, u := range c.Units {
		if !s.done[u] {
			s.visit([]*model.Unit{u})
		}
	}
	return s.findings
}

type search struct {
	check.Cluster
	done     map[*model.Unit]bool
	findings []check.Finding
}

func (s *search) visit(path []*model.Unit) {
	u := path[len(path)-1]
	for i, id := range u.Manifest.DependsOn() {
		next := s.Unit(id)
		start := slices.Index(path, next)
		switch {
		case start >= 0:
			s.report(path[start:], i)
		case next != nil && !s.done[next]:
			s.visit(append(path, next))
		}
	}
	s.done[u] = true
}

// report places a cycle at the entry of its last unit that closes it.
func (s *search) report(cycle []*model.Unit, entry int) {
	if !slices.ContainsFunc(cycle, s.Selection.Has) {
		return
	}
	var names []string
	for _, member := range cycle {
		names = append(names, member.ID.Path())
	}
	last := cycle[len(cycle)-1]
	at := s.PlaceOfUnit(last, "spec", "dependsOn", strconv.Itoa(entry))
	s.findings = append(s.findings, s.Finding(last, at, "remove one of these dependsOn entries",
		"%ss wait for each other for ever: %s -> %s", last.ID.Kind, strings.Join(names, " -> "), names[0]))
}
