package report

import (
	"bytes"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/diff"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/listing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/pairing"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/modeltest"
)

func wantParts(t *testing.T, name string, printed []byte, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err != nil || !bytes.Contains(printed, []byte(part)) {
			t.Errorf("%s has no %q (%v):\n%s", name, part, err, printed)
		}
	}
}

func sampleDiff() diff.Result {
	before := modeltest.Snapshot("-- apps/a.yaml --\n@pvc data\n@deploy web web:1\n@cm a k: old\n@cm b k: old\n@cm c k: old")
	after := modeltest.Snapshot("-- apps/a.yaml --\n@deploy web web:2\n@cm a k: '<b>@all'\n@cm b k: '<b>@all'\n@cm c k: '<b>@all'\n@cm d k: '```'",
		"-- clusters/prod/far.yaml --\n@ks far ./far sourceRef: {name: far}")
	return diff.Result{Version: diff.Version, Clusters: []diff.Cluster{diff.Compute(diff.Options{Context: 1}, pairing.Of(modeltest.Comparison(before, after)))}}
}

func TestDiffFormats(t *testing.T) {
	want := map[string][]string{
		"diff":     {"# ! deletes PersistentVolumeClaim default/data", "not compared: Kustomization flux-system/far", "image web 1 -> 2", "--- 3 objects: ", "+++ /dev/null"},
		"brief":    {"4 changed, 2 added, 1 deleted, 1 unit not compared"},
		"markdown": {"- :warning: deletes PersistentVolumeClaim `default/data`", "````diff\n"},
		"html":     {"&lt;b&gt;@all", "<mark>2</mark>", `<a href="#s0">ConfigMap default/a and 2 more`},
		"json":     {`"verdict": "deleted"`},
		"yaml":     {"verdict: deleted"},
	}
	for _, format := range DiffFormats() {
		printed, err := format.Print(sampleDiff(), Options{Fold: true})
		wantParts(t, format.Name, printed, err, want[format.Name]...)
		if limit := len(printed) - 1; !format.Whole && format.Name != "brief" {
			cut, err := format.Print(sampleDiff(), Options{Fold: true, MaxBytes: limit})
			if wantParts(t, format.Name, cut, err, "cut by --max-bytes", "deletes"); len(cut) > limit {
				t.Errorf("%s has %d bytes, over its limit of %d", format.Name, len(cut), limit)
			}
		}
	}
	colored, err := diffText(sampleDiff(), Options{Color: true})
	wantParts(t, "colour", colored, err, "\x1b[32;7m2\x1b[0m")
	_, after := Streams(sampleDiff())
	wantParts(t, "streams", after, nil, "image: web:2")
	wantParts(t, "images", ImageChanges(sampleDiff(), true), nil, "```text\nclusters/prod: web 1 -> 2")
}

func TestNoticesShowOnceWhenNoObjectChanges(t *testing.T) {
	for _, result := range []diff.Result{{Notices: []string{"take note"}}, {Clusters: []diff.Cluster{{Notices: []string{"take note"}}}}} {
		for _, print := range []func(diff.Result, Options) ([]byte, error){diffMarkdown, diffHTML} {
			if printed, _ := print(result, Options{}); bytes.Count(printed, []byte("take note")) != 1 {
				t.Errorf("got %s", printed)
			}
		}
	}
}

func TestTestFormats(t *testing.T) {
	unit := manifest.ID{Kind: "Kustomization", Name: "apps"}
	result := check.Result{
		Errors: 1,
		Units:  []check.Unit{{Cluster: "prod", Unit: unit, Errors: 1}, {Cluster: "::staging", Unit: unit, State: "skipped", Reason: "offline"}},
		Findings: []check.Finding{
			{Check: "schema", Severity: check.Error, File: "a,b.yaml", Line: 3, Message: "100% <wrong>", Fix: "mend it", Clusters: []string{"prod"}},
		},
	}
	want := map[string][]string{
		"text":   {"FAIL prod (1 unit, 0 skipped)", "a,b.yaml:3: error [schema] 100% <wrong>\n  in: prod\n  fix: mend it"},
		"json":   {`"message": "100% <wrong>"`},
		"junit":  {`failures="1" skipped="1"`, "&lt;wrong&gt;"},
		"github": {"::error file=a%2Cb.yaml,line=3,title=schema::100%25", "ok   : :staging"},
	}
	for _, format := range TestFormats() {
		printed, err := format.Print(result, TestOptions{})
		wantParts(t, format.Name, printed, err, want[format.Name]...)
	}
}

func sampleClusters() []*model.Snapshot {
	return []*model.Snapshot{modeltest.Snapshot(`
-- clusters/prod/apps.yaml --
@ks apps ./apps dependsOn: [{name: gone}]
@ks gone ./gone
-- apps/a.yaml --
@hr web
@secret key k: hunter2
-- charts/echo/templates/a.yaml --
@deploy web web:1`)}
}

func TestLists(t *testing.T) {
	clusters, all := sampleClusters(), model.Selection{}
	for _, c := range []struct {
		table        listing.Table
		format, want string
	}{
		{listing.Kustomizations(clusters, all), "table", "flux-system   gone          gone            failed     0"},
		{listing.Releases(clusters, all), "wide", "GitRepository/flux-system/flux-system   web       flux-system/apps"},
		{listing.Sources(clusters, all), "json", `"self": true`},
		{listing.Images(clusters, all), "name", "web:1\n"},
		{listing.WithImages(listing.Clusters(clusters, all), clusters, all), "yaml", "images:\n  - web:1"},
	} {
		printed, err := Table(c.table, c.format)
		wantParts(t, c.format, printed, err, c.want)
	}
	printed, err := ImageList(listing.Images(clusters, all), "json")
	wantParts(t, "images", printed, err, "[\n  \"web:1\"\n]")
}

func TestObjects(t *testing.T) {
	for want, options := range map[string]ObjectOptions{
		"k: (hidden)": {}, "k: hunter2": {RevealSecrets: true}, `"k": "placeholder-k`: {WipeSecrets: true, JSON: true},
	} {
		options.Filter.SkipKinds = []string{"Deployment"}
		printed, leftOut, err := Objects(sampleClusters(), options)
		if wantParts(t, "objects", printed, err, want); leftOut["Deployment"] != 1 {
			t.Error(leftOut)
		}
	}
}

func TestTreesAndTraces(t *testing.T) {
	clusters := sampleClusters()
	wantParts(t, "tree", Tree(listing.Trees(clusters, model.Selection{}, true)), nil, "│   │   └── Deployment/default/web", "gone (failed)")
	wantParts(t, "mermaid", Mermaid(listing.Trees(clusters, model.Selection{}, false)), nil, "n3 -. dependsOn .-> n5")
	wantParts(t, "file", Lines(listing.TraceFile(clusters, "apps/a.yaml")), nil, "read by Kustomization flux-system/apps", "feeds HelmRelease default/web")
	lines := listing.TraceObject(clusters, manifest.ID{Kind: "Deployment", Name: "web"})
	wantParts(t, "object", Lines(lines), nil, "from        charts/echo/templates/a.yaml\n  applied by  HelmRelease default/web (apps/a.yaml)")
}
