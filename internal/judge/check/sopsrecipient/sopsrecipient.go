// Package sopsrecipient finds the files that are encrypted for keys which the cluster seems not to have.
package sopsrecipient

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/judge/check"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
)

//go:embed doc.md
var doc string

// Analyzer returns the check.
func Analyzer() check.Analyzer {
	return check.Analyzer{Name: "sops-recipient", Severity: check.Warning, Doc: doc, Run: check.EachCluster(run)}
}

// file is one that a Kustomization decrypts.
type file struct {
	unit       *model.Unit
	object     model.Object
	recipients []string
}

// keyring stands for the keys with which its Kustomization decrypts.
func (f file) keyring() string {
	return f.unit.Manifest.Text("spec", "decryption", "secretRef", "name")
}

func (f file) name() string { return f.object.Origin.File }

func (f file) isSame(other file) bool { return f.name() == other.name() }

// filesOf takes nil for a cluster that does not exist.
func filesOf(cluster *model.Snapshot) []file {
	if cluster == nil {
		return nil
	}
	var files []file
	for _, u := range cluster.Select(func(u *model.Unit) bool { return u.Manifest.Get("spec", "decryption") != nil }) {
		for _, object := range u.Objects {
			if object.IsEncrypted() && object.Origin.File != "" {
				files = append(files, file{u, object, recipientsOf(object.Map("sops"))})
			}
		}
	}
	return files
}

func recipientsOf(sops manifest.Object) []string {
	var recipients []string
	for _, group := range append(sops.Maps("key_groups"), sops) {
		for service, field := range map[string]string{"age": "recipient", "pgp": "fp", "kms": "arn", "gcp_kms": "resource_id", "azure_kv": "name", "hc_vault": "key_name"} {
			for _, key := range group.Maps(service) {
				recipients = append(recipients, key.Text(field))
			}
		}
	}
	return lists.Set(recipients)
}

func run(c check.Cluster) []check.Finding {
	files := filesOf(c.Snapshot)
	isForeign := func(f file) bool { return isStranger(c, f, othersThan(f, files)) }
	// What the cluster has decrypted before is better evidence than what comes with the change.
	if baseline := filesOf(c.Sides().Before); len(baseline) > 0 {
		doubted := lists.Filter(baseline, func(f file) bool { return isStranger(c, f, othersThan(f, baseline)) })
		againstRule := lists.Filter(doubted, func(f file) bool { return ruleFor(c, f.name()) != "" })
		trusted := lists.Without(baseline, func(f file) bool { return slices.ContainsFunc(againstRule, f.isSame) })
		isForeign = func(f file) bool {
			if slices.ContainsFunc(doubted, f.isSame) {
				return isStranger(c, f, othersThan(f, trusted))
			}
			return isStranger(c, f, trusted)
		}
	}
	var findings []check.Finding
	for _, f := range files {
		if !c.Selection.Has(f.unit) || !isForeign(f) {
			continue
		}
		const fix = "run sops updatekeys on it, with the cluster's key in .sops.yaml"
		finding := c.Finding(f.unit, c.PlaceOf(f.unit, f.object, "sops"), fix, "%s is encrypted only for the recipient %s, which neither .sops.yaml nor its neighbours name",
			f.object.ID(), phrase.FirstNames(f.recipients, 1))
		findings = append(findings, finding)
	}
	return findings
}

func othersThan(f file, files []file) []file { return lists.Without(files, f.isSame) }

// isStranger holds for a file none of whose recipients its rule or its neighbours name, if they name any.
func isStranger(c check.Cluster, f file, neighbours []file) bool {
	var named []string
	for _, other := range neighbours {
		if other.keyring() == f.keyring() {
			named = append(named, other.recipients...)
		}
	}
	if len(f.recipients) == 0 || slices.ContainsFunc(f.recipients, func(recipient string) bool { return slices.Contains(named, recipient) }) {
		return false
	}
	rule := ruleFor(c, f.name())
	isInRule := slices.ContainsFunc(f.recipients, func(recipient string) bool { return strings.Contains(rule, recipient) })
	return !isInRule && (rule != "" || named != nil)
}

// ruleFor is the text of the creation rule that sops would choose for a file, or "".
func ruleFor(c check.Cluster, name string) string {
	dir := path.Dir(name)
	for !c.Files.Has(path.Join(dir, ".sops.yaml")) {
		if dir == "." {
			return ""
		}
		dir = path.Dir(dir)
	}
	config, _ := manifest.DecodeMap([]byte(c.Text(path.Join(dir, ".sops.yaml")))) // a broken one has no rules
	for _, rule := range config.Maps("creation_rules") {
		if matches, _ := regexp.MatchString(rule.Text("path_regex"), strings.TrimPrefix(name, dir+"/")); matches {
			var words []string
			manifest.EachString(rule, func(text string) { words = append(words, text) })
			return strings.Join(words, ",")
		}
	}
	return ""
}
