package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// withoutOld parts the findings that a change brings from those that the baseline has too, wherever those have moved to.
func withoutOld(findings, baseline []Finding) (brought, old, fixed []Finding) {
	type identity struct{ check, severity, cluster, file, text string }
	lineNumber := regexp.MustCompile(`(line |\.ya?ml:|\.tpl:)\d+`)
	inPlace := func(f Finding) identity {
		return identity{f.Check, f.Severity, f.Clusters[0], f.File, lineNumber.ReplaceAllString(cmp.Or(f.subject, f.Message), "")}
	}
	anywhere := func(f Finding) identity {
		id := inPlace(f)
		id.file, id.text = "", strings.ReplaceAll(id.text, f.File, "")
		return id
	}
	brought = findings
	for _, identify := range []func(Finding) identity{inPlace, anywhere} {
		waiting := map[identity][]Finding{}
		for _, f := range baseline {
			waiting[identify(f)] = append(waiting[identify(f)], f)
		}
		var unmatched []Finding
		for _, f := range brought {
			if id := identify(f); len(waiting[id]) > 0 {
				waiting[id] = waiting[id][1:]
				old = append(old, f)
			} else {
				unmatched = append(unmatched, f)
			}
		}
		brought = unmatched
		baseline = slices.Concat(slices.Collect(maps.Values(waiting))...)
	}
	return brought, old, baseline
}
