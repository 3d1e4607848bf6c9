package model

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// Traits are what the text of a chart, or of its values, says of its dealings with the cluster.
// A wrong "yes" costs a render, and a wrong "no" would hide a change, so doubt means yes.
type Traits struct {
	// Asks are the APIs that it may look for, and Defines the groups in which it may have CRDs. Both are in order.
	Asks, Defines []APIPattern
	// Names are the APIs that it spells out, which are what a question that is no exact one is likely to be about.
	Names []string
	// KubeVersion is true if it may depend on the version of Kubernetes.
	KubeVersion bool
	// Lookup is true if it may read objects of the cluster, which are never found here.
	Lookup bool
	// EmitsUnits is true if it names Flux's own kinds.
	EmitsUnits bool
	// HasPolicies is true if it names the kinds of Kyverno or Gatekeeper.
	HasPolicies bool
}

// APIPattern is a name such as "apps/v1" or "apps/v1/Deployment". With a final "*" it is the start of one.
type APIPattern string

// AnyAPI matches every name.
const AnyAPI APIPattern = "*"

// IsExact reports whether the pattern is one name.
func (p APIPattern) IsExact() bool { return !strings.HasSuffix(string(p), "*") }

// Matches reports whether a name fits the pattern.
func (p APIPattern) Matches(name string) bool {
	start, isStart := strings.CutSuffix(string(p), "*")
	if isStart {
		return strings.HasPrefix(name, start)
	}
	return name == start
}

// Overlaps reports whether some name fits both patterns.
func (p APIPattern) Overlaps(other APIPattern) bool {
	return p.Matches(strings.TrimSuffix(string(other), "*")) || other.Matches(strings.TrimSuffix(string(p), "*"))
}

// Or has the traits of both.
func (t Traits) Or(other Traits) Traits {
	return Traits{
		Asks: lists.Union(t.Asks, other.Asks), Defines: lists.Union(t.Defines, other.Defines), Names: lists.Union(t.Names, other.Names),
		KubeVersion: t.KubeVersion || other.KubeVersion, Lookup: t.Lookup || other.Lookup, EmitsUnits: t.EmitsUnits || other.EmitsUnits,
		HasPolicies: t.HasPolicies || other.HasPolicies,
	}
}

// AsksFor reports whether the chart may look for this API.
func (t Traits) AsksFor(name string) bool {
	return slices.ContainsFunc(t.Asks, func(ask APIPattern) bool { return ask.Matches(name) })
}

// MayDefine reports whether the chart may have a CRD that serves one of these.
func (t Traits) MayDefine(asks []APIPattern) bool {
	return slices.ContainsFunc(t.Defines, func(group APIPattern) bool { return slices.ContainsFunc(asks, group.Overlaps) })
}

// UnknownTraits are those of a text that cannot be read.
func UnknownTraits() Traits {
	return Traits{Asks: []APIPattern{AnyAPI}, Defines: []APIPattern{AnyAPI}, KubeVersion: true, Lookup: true, EmitsUnits: true, HasPolicies: true}
}

// The patterns are compiled on first use, to keep start-up short.
var (
	startsCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\{\{-?|[(=|]|\b(?:if|with|range))$`) })
	apiName    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\A|[\s"'])((?:[a-z0-9-]+\.)+[a-z]+/v\d\w*(?:/[A-Z]\w*)?)(?:[\s"',]|\z)`)
	})
	groupField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bgroup"?:[ \t]*["']?([^\s"',}]+)`) })
	crdKind    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\A|kind"?:\s*["']?)` + manifest.CRD) })
)

// TraitsOf reads one file of a chart, or one string of its values.
func TraitsOf(text []byte) Traits {
	mentions := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	var found Traits
	if mentions("{{") {
		found = questionsIn(text)
		found.Lookup = callsLookup(text)
	}
	if mentions(manifest.CRD) {
		found.Defines = groupsIn(text)
	}
	if len(found.Defines) == 0 && mentions("/v") {
		found.Names = namesIn(text)
	}
	found.EmitsUnits = mentions(manifest.KustomizeGroup+"/v") || mentions(manifest.HelmGroup+"/v") || mentions(manifest.OperatorGroup+"/v")
	found.HasPolicies = mentions("kyverno.io/v") || mentions("gatekeeper.sh/v")
	return found
}

// callsLookup looks only at what surrounds the word, since a CRD may have it too, and megabytes besides.
func callsLookup(text []byte) bool {
	const longestStart = len(" range")
	pieces := bytes.Split(text, []byte("lookup"))
	for i, after := range pieces[1:] {
		before := bytes.TrimRightFunc(pieces[i], unicode.IsSpace)
		isWholeWord := len(after) > 0 && unicode.IsSpace(rune(after[0]))
		if isWholeWord && startsCall().Match(before[max(0, len(before)-longestStart):]) {
			return true
		}
	}
	return false
}

// TraitsOfValues covers the templates and the manifests that a chart may take from its values.
func TraitsOfValues(values map[string]any) Traits {
	var found Traits
	manifest.EachString(values, func(text string) { found = found.Or(TraitsOf([]byte(text))) })
	return found
}

func namesIn(text []byte) []string {
	const longestLine = 300 // a longer one is data, such as a dashboard
	var names []string
	for line := range bytes.Lines(text) {
		if len(line) < longestLine && bytes.Contains(line, []byte("/v")) {
			for _, match := range apiName().FindAllSubmatch(line, -1) {
				names = append(names, string(match[1]))
			}
		}
	}
	return lists.Union(nil, names)
}

// groupsIn lists the groups of the CRDs in a text.
func groupsIn(text []byte) []APIPattern {
	var groups []APIPattern
	mayHaveCRD := false
	for line := range bytes.Lines(text) {
		if bytes.Contains(line, []byte(manifest.CRD)) {
			mayHaveCRD = mayHaveCRD || crdKind().Match(line)
		}
		if !bytes.Contains(line, []byte("group")) {
			continue
		}
		for _, match := range groupField().FindAllSubmatch(line, -1) {
			if bytes.Contains(match[1], []byte("{{")) {
				groups = append(groups, AnyAPI)
			} else {
				groups = append(groups, APIPattern(match[1])+"/*")
			}
		}
	}
	switch {
	case !mayHaveCRD:
		return nil
	case len(groups) == 0:
		return []APIPattern{AnyAPI}
	}
	return lists.Union(nil, groups)
}
