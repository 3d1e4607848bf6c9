package diff

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The steps between two versions that are worth a look.
const (
	Downgrade = "downgrade"
	MajorStep = "major-step"
)

// ChangesVersion is false if only a chart's build metadata changes.
func (c VersionChange) ChangesVersion() bool {
	from, _, _ := strings.Cut(c.From, "+")
	to, _, _ := strings.Cut(c.To, "+")
	return from != to
}

// Step is Downgrade, MajorStep or "".
func (c VersionChange) Step() string {
	const firstYear = 1000
	from, isFromKnown := versionOf(c.From)
	to, isToKnown := versionOf(c.To)
	switch {
	case !isFromKnown || !isToKnown:
		return ""
	case to.isBefore(from):
		return Downgrade
	case to.numbers[0] > from.numbers[0] && from.numbers[0] < firstYear:
		return MajorStep
	}
	return ""
}

// NewNumber is the later version without a prefix or a suffix, or "".
func (c VersionChange) NewNumber() string {
	to, _ := versionOf(c.To)
	return to.text
}

// version is looser than a semantic one, since a tag has any count of numbers, and its suffix is mostly a variant, like -alpine.
type version struct {
	text    string
	numbers []int
	// stage is the rank of alpha, beta, rc or a release, and the count after it.
	stage []int
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(\d+(?:\.\d+)*)(?:[-.]?(alpha|beta|rc)[-.]?(\d*))?(?:$|[-+@.])`)
})

func versionOf(tag string) (version, bool) {
	parts := versionPattern().FindStringSubmatch(tag)
	if parts == nil || !strings.Contains(parts[1], ".") && len(parts[1]) > 4 { // a date, a build number or a commit
		return version{}, false
	}
	v := version{text: parts[1]}
	for digits := range strings.SplitSeq(parts[1], ".") {
		number, _ := strconv.Atoi(digits) // one that is too large is the largest
		v.numbers = append(v.numbers, number)
	}
	count, _ := strconv.Atoi(parts[3]) // none is 0
	v.stage = []int{slices.Index([]string{"alpha", "beta", "rc", ""}, parts[2]), count}
	return v, true
}

// isBefore compares the numbers that both have, since a floating tag such as 16 may stand for any 16.x.
func (v version) isBefore(other version) bool {
	shared := min(len(v.numbers), len(other.numbers))
	return slices.Compare(slices.Concat(v.numbers[:shared], v.stage), slices.Concat(other.numbers[:shared], other.stage)) < 0
}
