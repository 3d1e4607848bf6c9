package source

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

type ignoreRule struct {
	pattern gitignore.Pattern
	reason  string
	// needle is in every path that the pattern matches. Looking for it is far quicker than matching.
	needle string
}

func builtinRules(reason string, lists ...string) []ignoreRule {
	var rules []ignoreRule
	for text := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		rules = append(rules, ignoreRule{gitignore.ParsePattern(text, nil), reason, strings.Trim(text, "*/")})
	}
	return rules
}

func defaultRules(reason string) []ignoreRule {
	return builtinRules(reason, sourceignore.ExcludeExt, sourceignore.ExcludeCI, sourceignore.ExcludeExtra)
}

// judgeBy gives the reason of the last rule that matches a path, unless that rule includes it.
func judgeBy(rules []ignoreRule) func(name string, isDir bool) string {
	return func(name string, isDir bool) string {
		var steps []string
		for _, rule := range slices.Backward(rules) {
			if !strings.Contains(name, rule.needle) {
				continue
			}
			if steps == nil {
				steps = strings.Split(name, "/")
			}
			if match := rule.pattern.Match(steps, isDir); match == gitignore.Exclude {
				return rule.reason
			} else if match == gitignore.Include {
				break
			}
		}
		return ""
	}
}

func (t *Tree) ignoreRules(kind, specIgnore string) (func(name string, isDir bool) string, error) {
	var rules []ignoreRule
	add := func(patterns []gitignore.Pattern, reason string) {
		for _, pattern := range patterns {
			rules = append(rules, ignoreRule{pattern: pattern, reason: reason})
		}
	}
	for _, name := range t.ignoreFilesOf(kind) {
		data, err := t.ReadFile(name)
		if err != nil {
			return nil, err
		}
		domain := strings.Split(name, "/")
		add(sourceignore.ReadPatterns(bytes.NewReader(data), domain[:len(domain)-1]), t.Display(name)+" excludes it")
	}
	add(sourceignore.ReadPatterns(strings.NewReader(specIgnore), nil), "the source's spec.ignore excludes it")
	if own := rules; kind != "Bucket" {
		rules = builtinRules("Flux excludes Git's own files", sourceignore.ExcludeVCS)
		if len(own) == 0 { // any pattern of the user's switches the defaults off
			rules = append(rules, defaultRules("Flux excludes such files by default; a .sourceignore can bring it back")...)
		}
		rules = append(rules, own...)
	}
	return judgeBy(rules), nil
}

// ignoreFilesOf lists the .sourceignore files, outer ones first.
func (t *Tree) ignoreFilesOf(kind string) []string {
	var names []string
	for name := range t.ignoreFiles {
		counts := kind != "Bucket" || name == sourceignore.IgnoreFile
		if counts && t.Has(name) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

// WithDefaultExclusions drops what Flux excludes when it has no patterns of the user's, whatever the tree's own files say.
func (t *Tree) WithDefaultExclusions(reason string) *Tree {
	return t.without(judgeBy(append(builtinRules(reason, sourceignore.ExcludeVCS), defaultRules(reason)...)))
}
