package source

import (
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// CanonicalURL gives one spelling to the HTTPS, SSH and scp forms of a
// repository's address. It is "" for a path on this machine.
func CanonicalURL(address string) string {
	if _, login, rest := secret.SplitLogin(address); strings.Contains(login, "/") { // a request would go to another host
		return secret.Hidden + "@" + rest
	}
	scheme, rest, found := strings.Cut(strings.ToLower(secret.WithoutLogin(address)), "://")
	if !found {
		host, repository, isSCP := strings.Cut(scheme, ":")
		if !isSCP || strings.Contains(host, "/") {
			return ""
		}
		scheme, rest = "ssh", host+"/"+strings.TrimPrefix(repository, "/")
	}
	if scheme == "file" {
		return ""
	}
	host, repository, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndex(host, "@")+1:]
	if name, port, _ := strings.Cut(host, ":"); scheme == "ssh" || port == "443" {
		host = name
	}
	return host + "/" + strings.TrimSuffix(strings.Trim(repository, "/"), ".git")
}

// AsGitURL gives a scheme to the short forms of an address.
func AsGitURL(address string) string {
	host, repository, hasColon := strings.Cut(address, ":")
	switch {
	case strings.Contains(address, "://") || strings.HasPrefix(address, "."):
		return address
	case hasColon && strings.Contains(host, "@"):
		return "ssh://" + host + "/" + strings.TrimPrefix(repository, "/")
	case strings.HasPrefix(strings.ToLower(address), "github.com"):
		return "https://" + strings.Replace(address, ":", "/", 1)
	}
	return "unsupported://" + address
}
