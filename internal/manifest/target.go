package manifest

import (
	"path"
	"regexp"
)

// TargetMatcher returns a test for the objects that a patch's target selects. It follows kustomize, and says yes wherever it cannot tell.
func TargetMatcher(target Object) func(Object) bool {
	group := wholeMatch(target.Text("group"))
	version := wholeMatch(target.Text("version"))
	kind := wholeMatch(target.Text("kind"))
	name := wholeMatch(target.Text("name"))
	namespace := wholeMatch(target.Text("namespace"))
	labels, _ := ParseSelector(target.Text("labelSelector"))
	annotations, _ := ParseSelector(target.Text("annotationSelector"))
	return func(object Object) bool {
		id := object.ID()
		if !kind(id.Kind) || !group(id.Group) || !version(path.Base(object.APIVersion())) {
			return false
		}
		inNamespace := id.Namespace == "" || namespace(id.Namespace)
		marked := labels.Matches(object.Map("metadata", "labels")) && annotations.Matches(object.Map("metadata", "annotations"))
		return name(id.Name) && inNamespace && marked
	}
}

func wholeMatch(pattern string) func(string) bool {
	if pattern == regexp.QuoteMeta(pattern) {
		return func(value string) bool { return pattern == "" || value == pattern }
	}
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	return func(value string) bool { return err != nil || compiled.MatchString(value) }
}

// MayTarget reports whether a patch's target could select an object of this kind.
func MayTarget(target Object, kind string) bool { return wholeMatch(target.Text("kind"))(kind) }
