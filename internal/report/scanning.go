package report

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check/all"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// This file has the formats in which forges take findings.

type object = map[string]any

func sentenceOf(f check.Finding) string { return manifest.Printable(f.Message + ". Fix: " + f.Fix) }

// fingerprints leave out the line, so that a finding stays the same when it moves, and are distinct.
func fingerprints(findings []check.Finding) []string {
	seen := map[string]int{}
	var prints []string
	for _, f := range findings {
		identity := fmt.Sprintln(f.Check, f.File, f.Message)
		prints = append(prints, cache.Fingerprint(fmt.Sprint(identity, seen[identity])))
		seen[identity]++
	}
	return prints
}

func sarif(findings []check.Finding) ([]byte, error) {
	rules, results := []object{}, []object{}
	for i, fingerprint := range fingerprints(findings) {
		f := findings[i]
		if !slices.ContainsFunc(rules, func(rule object) bool { return rule["id"] == f.Check }) {
			rules = append(rules, ruleOf(f.Check))
		}
		place := object{"artifactLocation": object{"uri": (&url.URL{Path: f.File}).String()}, "region": object{"startLine": max(f.Line, 1)}}
		// Brackets would make a link, and braces a placeholder.
		text := strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(sentenceOf(f))
		results = append(results, object{
			"ruleId": f.Check, "level": f.Severity, "message": object{"text": text},
			"locations": []object{{"physicalLocation": place}}, "partialFingerprints": object{"finding/v1": fingerprint},
		})
	}
	run := object{"tool": object{"driver": object{"name": "kubectl flux-local", "rules": rules}}, "results": results}
	return JSON(object{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": []object{run}})
}

// ruleOf takes its texts from the check's page. A refusal has none, and gets a sentence of its own.
func ruleOf(name string) object {
	doc := "The API server would refuse the object, so Flux cannot apply the change.\n"
	if at := slices.Index(all.Names(), name); at >= 0 {
		doc = all.Analyzers()[at].Doc
	}
	start, _, _ := strings.Cut(doc, "\n\n")
	full := regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`).ReplaceAllString(strings.Join(strings.Fields(start), " "), "$1")
	short := regexp.MustCompile(`^(Error|Warning)[^.]*\. `).ReplaceAllString(full, "")
	short, _, _ = strings.Cut(short, ". ")
	const longest = 1000 // GitHub takes 1,024 characters
	text := func(text string) object { return object{"text": fmt.Sprintf("%.*s", longest, text)} }
	return object{"id": name, "name": name, "shortDescription": text(strings.TrimSuffix(short, ".") + "."), "fullDescription": text(full), "help": object{"text": doc}}
}

func codeQuality(findings []check.Finding) ([]byte, error) {
	issues := []object{}
	for i, fingerprint := range fingerprints(findings) {
		f := findings[i]
		issues = append(issues, object{
			"description": sentenceOf(f), "check_name": f.Check, "fingerprint": fingerprint,
			"severity": map[string]string{check.Error: "major", check.Warning: "minor"}[f.Severity],
			"location": object{"path": f.File, "lines": object{"begin": max(f.Line, 1)}},
		})
	}
	return JSON(issues)
}
