package generator

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// ErrPattern marks a fault in what a pathPattern matches.
var ErrPattern = errors.New("pathPattern")

// Steps returns the steps that make the artifact of this name, or false if the generator makes none such.
// A fault in any match of a pathPattern fails them all.
func (g Spec) Steps(name string, open Opener) ([]Copy, bool, error) {
	if g.PathPattern == "" {
		for _, artifact := range g.Artifacts {
			if strings.ToLower(artifact.Name) == name {
				return artifact.Copy, true, nil
			}
		}
		return nil, false, nil
	}
	matches, err := g.matches(open)
	if err != nil {
		return nil, false, err
	}
	var steps []Copy
	madeFrom := map[string]string{}
	for _, m := range matches {
		for _, artifact := range g.Artifacts {
			made := strings.ToLower(m.fill(artifact.Name))
			if other, taken := madeFrom[made]; taken {
				return nil, false, fmt.Errorf("%w: %s and %s both give an artifact named %s", ErrPattern, other, m.dir, made)
			}
			if len(validation.IsDNS1123Subdomain(made)) > 0 {
				return nil, false, fmt.Errorf("%w: %s gives the artifact name %q, which is not valid", ErrPattern, m.dir, made)
			}
			if madeFrom[made] = m.dir; made != name {
				continue
			}
			for _, step := range artifact.Copy {
				step.From, step.To = m.fill(step.From), m.fill(step.To)
				steps = append(steps, step)
			}
		}
	}
	return steps, madeFrom[name] != "", nil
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

func (g Spec) matches(open Opener) ([]match, error) {
	alias, pattern, _ := strings.Cut(strings.TrimPrefix(g.PathPattern, "@"), "/")
	tree, err := open(alias)
	if err != nil {
		return nil, err
	}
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
				return nil, fmt.Errorf("%w: %s captures %q, which is not valid as a label", ErrPattern, dir, value)
			}
			m.captures = append(m.captures, "{"+fits.SubexpNames()[i+1]+"}", value)
		}
		matches = append(matches, m)
	}
	return matches, nil
}
