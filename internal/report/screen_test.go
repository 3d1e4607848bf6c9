package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/gate"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/lifecycle"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/review"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// crowded is a review with any number of everything, and texts of any length. It also returns the volumes that it deletes.
func crowded(random *rand.Rand) (result review.Result, volumes []string) {
	text := func() string {
		return strings.Repeat([]string{"word ", "é", "x/y, "}[random.IntN(3)], random.IntN(3)*random.IntN(90)) + fmt.Sprint(random.IntN(5))
	}
	object := func(kind string) manifest.ID {
		return manifest.ID{Kind: kind, Namespace: "shop", Name: fmt.Sprintf("o%05d", random.IntN(99999))}
	}
	some := func(most int) int { return random.IntN(2) * random.IntN(most) }
	for i := range 1 + some(20) {
		cluster := diff.Cluster{Name: fmt.Sprint("clusters/c", i)}
		for range some(60) {
			cluster.Risks = append(cluster.Risks, lifecycle.Risk{Type: lifecycle.Deleted, Object: object("ConfigMap"), Reason: text(), Advice: text()})
			cluster.Notices = append(cluster.Notices, text())
		}
		for range some(60) {
			kind := review.EffectTypes()[random.IntN(len(review.EffectTypes()))]
			result.Effects = append(result.Effects, review.Effect{Type: kind, Cluster: cluster.Name, Object: object("Deployment"), Reason: text()})
			result.Test.Findings = append(result.Test.Findings, check.Finding{File: text(), Message: text(), Fix: text()})
		}
		result.Diff.Clusters = append(result.Diff.Clusters, cluster)
	}
	for range some(60) {
		risk := lifecycle.Risk{Type: lifecycle.Deleted, Object: object(manifest.Claim), Reason: fmt.Sprint("it goes with unit ", random.IntN(99)), Critical: true}
		result.Diff.Clusters[0].Risks = append(result.Diff.Clusters[0].Risks, risk)
		volumes = append(volumes, risk.Object.Path())
	}
	return result, volumes
}

func TestAnyReviewFitsOneScreenAndNamesEachLostVolume(t *testing.T) {
	for seed := range uint64(40) {
		result, volumes := crowded(rand.New(rand.NewPCG(seed, 0)))
		judged := gate.OfReview(result, gate.Policy{FailOn: []string{gate.Delete}})
		screen := firstScreen(judged, Options{})
		page, _ := ReviewMarkdown(judged, Options{})
		lines := strings.Split(screen, "\n")
		if len(lines) > screenLines || slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > screenWidth }) {
			t.Fatalf("seed %d:\n%s", seed, screen)
		}
		for _, volume := range volumes {
			if !strings.Contains(screen, volume) || !strings.Contains(string(page), volume) || len(page) > defaultMarkdownBytes {
				t.Fatalf("seed %d lacks %s, or its page has %d bytes:\n%s", seed, volume, len(page), screen)
			}
		}
	}
}

func TestMarkdownNamesHundredsOfLostVolumes(t *testing.T) {
	result, _ := crowded(rand.New(rand.NewPCG(1, 0)))
	const count = 600
	for i := range count {
		volume := manifest.ID{Kind: manifest.Claim, Namespace: "lost", Name: fmt.Sprint("v", i)}
		result.Diff.Clusters[0].Risks = append(result.Diff.Clusters[0].Risks, lifecycle.Risk{Type: lifecycle.Deleted, Object: volume, Reason: "it goes", Critical: true})
	}
	page, _ := ReviewMarkdown(gate.OfReview(result, gate.Policy{FailOn: []string{gate.Delete}}), Options{})
	table, _, _ := strings.Cut(string(page), acceptTitle)
	if named := strings.Count(table, "lost/v"); named != count || len(page) > defaultMarkdownBytes {
		t.Errorf("%d bytes name %d of %d volumes", len(page), named, count)
	}
}

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"deletes Secret a/b, Secret c/d (it's in 2 places)": "deletes Secret `a/b`, Secret `c/d` (it's in 2 places)",
		"1.0 -> 2.0 (a/b)":                "`1.0` → `2.0` (`a/b`)",
		"@all see www.example.com #1 <b>": "`@all` see `www.example.com #1 <b>`",
		"[a](b) **c** `d` :x:":            "`[a](b`) `` **c** `d` :x ``:",
		"1) first":                        "`1`) first",
		"( )":                             "`(` `)`",
	} {
		if got := prose(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}
