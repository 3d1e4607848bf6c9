package manifest

import (
	"slices"
	"strings"
)

// ImageUse is a container image and the field that names it.
type ImageUse struct {
	Reference string
	Field     string
}

// Images lists the images that an object runs: those in pod templates, and
// those in the fields that operators' resources commonly use.
func (o Object) Images() []ImageUse {
	id := o.ID()
	// These describe or match images, but run none.
	isOfFlux := strings.HasSuffix(id.Group, "fluxcd.io") || id.Group == OperatorGroup
	if id.Is(CRDGroup, CRD) || isOfFlux || id.Group == KyvernoGroup {
		return nil
	}
	var uses []ImageUse
	findImages(o["spec"], &Field{Name: "spec"}, &uses)
	return uses
}

func findImages(value any, field *Field, uses *[]ImageUse) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			findImages(item, field.Item(i, item), uses)
		}
	case map[string]any:
		for _, key := range SortedKeys(value) {
			inner := &Field{Parent: field, Name: key}
			if reference := imageAt(key, value[key]); reference != "" {
				*uses = append(*uses, ImageUse{reference, inner.String()})
			} else if !slices.Contains([]string{"labels", "annotations", "matchLabels", "selector", "nodeSelector"}, key) {
				findImages(value[key], inner, uses)
			}
		}
	}
}

func imageAt(key string, value any) string {
	if key != "image" && key != "imageName" && key != "dockerImage" {
		return ""
	}
	reference, _ := value.(string)
	if fields, ok := value.(map[string]any); ok {
		parts := Object(fields)
		reference = parts.Text("reference") // an image volume
		if repository, tag := parts.Text("repository"), Scalar(parts["tag"]); repository != "" && tag != "" {
			reference = strings.TrimPrefix(parts.Text("registry")+"/"+repository+":"+tag, "/")
		}
	}
	if strings.ContainsAny(reference, " \t\n*{") || strings.Contains(reference, "://") {
		return ""
	}
	return reference
}

// SplitImage parts a reference into its repository and its tag or digest.
func SplitImage(reference string) (repository, version string) {
	start := strings.LastIndex(reference, "/") + 1
	if at := strings.IndexAny(reference[start:], ":@"); at >= 0 {
		return reference[:start+at], reference[start+at+1:]
	}
	return reference, ""
}

// ImageRef is a reference in its parts. Tag and Digest may be "".
type ImageRef struct{ Repository, Tag, Digest string }

// ParseImage takes any text.
func ParseImage(reference string) ImageRef {
	tagged, digest, _ := strings.Cut(reference, "@")
	repository, tag := SplitImage(tagged)
	return ImageRef{repository, tag, digest}
}

// Name is the last step of its repository, which a mirror keeps.
func (i ImageRef) Name() string { return i.Repository[strings.LastIndex(i.Repository, "/")+1:] }

// Registry is the host that its repository starts with, or "" for a short name.
func (i ImageRef) Registry() string {
	first, _, hasPath := strings.Cut(i.Repository, "/")
	if hasPath && (strings.ContainsAny(first, ".:") || first == "localhost") {
		return first
	}
	return ""
}

// Whole fills in what a container runtime would: Docker Hub, its library, and the tag latest.
func (i ImageRef) Whole() ImageRef {
	const hub = "docker.io"
	registry := i.Registry()
	path := strings.TrimPrefix(i.Repository, registry+"/")
	if registry == "" || registry == "index."+hub {
		registry = hub
	}
	if registry == hub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	i.Repository = registry + "/" + path
	if i.Tag == "" && i.Digest == "" {
		i.Tag = "latest"
	}
	return i
}

// Version is its tag, its digest, or both.
func (i ImageRef) Version() string { return strings.Trim(i.Tag+"@"+i.Digest, "@") }
