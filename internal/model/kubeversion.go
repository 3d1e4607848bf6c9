package model

import "github.com/Masterminds/semver/v3"

// KubeVersion is the version of Kubernetes that a cluster is rendered for.
type KubeVersion struct {
	// Text is such as "1.34.2".
	Text  string
	Minor int
	// StatedIn is the file, the object or the flag that gives it. It is "" for one that is assumed.
	StatedIn string
}

// IsStated reports whether the repository or the user gives the version.
func (v KubeVersion) IsStated() bool { return v.StatedIn != "" }

// ParseKubeVersion reads a version such as 1.34 or v1.34.2+k3s1.
func ParseKubeVersion(text, statedIn string) (KubeVersion, bool) {
	const highestMinor = 999
	version, err := semver.NewVersion(text)
	if err != nil || version.Major() != 1 || version.Minor() > highestMinor {
		return KubeVersion{}, false
	}
	return KubeVersion{Text: version.String(), Minor: int(version.Minor()), StatedIn: statedIn}, true //nolint:gosec // it is small
}
