package model

import "strings"

// ImageQuestion asks a registry for one reference.
type ImageQuestion struct {
	Reference string
	// IsAdded is false for an image of the baseline, which only lends its platforms.
	IsAdded        bool
	WantsPlatforms bool
	// IsKnown is true if the baseline has an image of the same repository, so that an untrusted change may ask for it too.
	IsKnown bool
	// Unaskable says why no registry can tell, or is "".
	Unaskable string
}

// The states of an image.
const (
	ImagePresent    = "present"
	ImageAbsent     = "absent"
	ImageNotChecked = "not-checked"
)

// ImageFacts is a registry's answer. Its JSON field names are a public interface.
type ImageFacts struct {
	Reference string `json:"reference"`
	State     string `json:"state" mask:"-"`
	// Reason says why it was not checked or, for one that is present, why its platforms were not.
	Reason    string   `json:"reason,omitempty"`
	Platforms []string `json:"platforms,omitempty"`
}

// IsPresent reports whether the registry has it.
func (f ImageFacts) IsPresent() bool { return f.State == ImagePresent }

// Platform spells OS/ARCHITECTURE[/VARIANT] in one way, as container runtimes match it.
func Platform(name string) string {
	name = strings.NewReplacer("x86_64", "amd64", "x86-64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(strings.TrimSuffix(name, "/")))
	switch {
	case strings.HasSuffix(name, "/arm"):
		return name + "/v7"
	case strings.HasSuffix(name, "/arm64/v8"), strings.HasSuffix(name, "/amd64/v1"):
		return name[:strings.LastIndex(name, "/")]
	}
	return name
}
