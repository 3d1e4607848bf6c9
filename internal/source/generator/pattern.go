package generator

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// PatternAlias names the source in which the pathPattern is matched. It is "" if there is none.
func (g Spec) PatternAlias() string { return Copy{From: g.PathPattern}.Alias() }

// Steps returns the steps that make each artifact, by its name. matchedIn is the source of PatternAlias.
// A fault in any match of a pathPattern fails them all.
func (g Spec) Steps(matchedIn *source.Tree) (map[string][]Copy, error) {
	matches := []match{{}}
	if g.PathPattern != "" {
		var err error
		if matches, err = g.matches(matchedIn); err != nil {
			return nil, err
		}
	}
	steps := map[string][]Copy{}
	madeFrom := map[string]string{}
	for _, m := range matches {
		for _, artifact := range g.Artifacts {
			name := strings.ToLower(m.fill(artifact.Name))
			if other, taken := madeFrom[name]; taken && other != m.dir {
				return nil, fmt.Errorf("pathPattern: %s and %s both give an artifact named %s", other, m.dir, name)
			} else if taken {
				return nil, fmt.Errorf("two artifacts are named %s", name)
			}
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				return nil, fmt.Errorf("the artifact name %q is not valid", name)
			}
			madeFrom[name] = m.dir
			steps[name] = []Copy{}
			for _, step := range artifact.Copy {
				step.From, step.To = m.fill(step.From), m.fill(step.To)
				steps[name] = append(steps[name], step)
			}
		}
	}
	return steps, nil
}

// match is a directory that fits the pattern. Its captures are placeholders and their values in turn.
type match struct {
	dir      string
	captures []string
}

func (m match) fill(text string) string {
	for pair := range slices.Chunk(m.captures, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func (g Spec) matches(tree *source.Tree) ([]match, error) {
	_, pattern, _ := strings.Cut(g.PathPattern, "/")
	capture := regexp.MustCompile(`\\\{(\w+)\\\}`)
	fits, err := regexp.Compile("^" + capture.ReplaceAllString(regexp.QuoteMeta(pattern), `(?P<$1>[^/]+)`) + "$")
	if err != nil {
		return nil, fmt.Errorf("pathPattern: %w", err)
	}
	var matches []match
	for _, dir := range tree.Dirs() {
		values := fits.FindStringSubmatch(dir)
		if values == nil || dir == "." {
			continue
		}
		m := match{dir: dir}
		for i, value := range values[1:] {
			if len(validation.IsValidLabelValue(strings.ToLower(value))) > 0 {
				return nil, fmt.Errorf("pathPattern: %s captures %q, which is not valid as a label", dir, value)
			}
			m.captures = append(m.captures, "{"+fits.SubexpNames()[i+1]+"}", value)
		}
		matches = append(matches, m)
	}
	return matches, nil
}
