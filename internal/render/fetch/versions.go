package fetch

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/version"
)

// ParseVersion reads a version as Flux does. It returns nil for anything else.
func ParseVersion(tag string) *semver.Version {
	parsed, err := version.ParseVersion(tag)
	if err != nil {
		return nil
	}
	return parsed
}

// Highest returns the index of the highest version in the range. Of equal ones it takes the last.
func Highest(versions []string, wanted string) (int, error) {
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return 0, fmt.Errorf("%q is no version or range", wanted)
	}
	at := -1
	var best *semver.Version
	for i, text := range versions {
		candidate := ParseVersion(text)
		if candidate == nil || !constraint.Check(candidate) {
			continue
		}
		if best == nil || !candidate.LessThan(best) {
			at, best = i, candidate
		}
	}
	if best == nil {
		return 0, NotFound("no version matches " + wanted)
	}
	return at, nil
}
