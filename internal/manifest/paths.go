package manifest

import (
	"cmp"
	"path"
	"strings"
)

// CleanPath resolves a path as the controllers do, as if the source were the
// whole file system. The result is in the form that io/fs wants.
func CleanPath(name string) string {
	return cmp.Or(path.Clean("/" + name)[1:], ".")
}

// Within reports whether a clean path is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// Below returns the part of a clean path that lies below dir.
func Below(name, dir string) (string, bool) {
	switch {
	case dir == ".":
		return name, true
	case name == dir:
		return ".", true
	}
	return strings.CutPrefix(name, dir+"/")
}

// WithoutLogin removes a user and password from a URL, even from one that does not parse.
func WithoutLogin(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); found && at >= 0 && (scheme != "ssh" || strings.Contains(authority[:at], ":")) {
		return scheme + "://" + rest[at+1:]
	}
	return address
}

// IsName reports whether text has only the characters of an object's name, and cannot pass for a flag.
func IsName(text string) bool {
	return text != "" && text[0] != '-' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}
