package source

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
)

// RemoteBase is a directory of a Git repository, as a kustomization file names it.
type RemoteBase struct {
	URL, Dir, Ref string
	Submodules    bool
}

// ParseRemoteBase splits a URL as kustomize does. isGit is false if it could as well name one file.
func ParseRemoteBase(reference string) (base RemoteBase, isGit bool) {
	address, rawQuery, _ := strings.Cut(strings.TrimPrefix(reference, "git::"), "?")
	query, _ := url.ParseQuery(rawQuery) // what does parse still counts
	base.Ref = cmp.Or(query.Get("ref"), query.Get("version"))
	base.Submodules = query.Get("submodules") != "false"
	scheme, rest, _ := strings.Cut(AsGitURL(address), "://")
	host, repository, _ := strings.Cut(rest, "/")
	isGit = base.Ref != "" || !strings.HasPrefix(reference, "http")

	steps := strings.Split(repository, "/")
	end := len(strings.Join(steps[:min(2, len(steps))], "/")) // owner and name, unless a marker says otherwise
	if before, after, found := strings.Cut(repository, "_git/"); found {
		name, _, _ := strings.Cut(after, "/")
		end, isGit = len(before+"_git/"+name), true
	} else if at := strings.Index(repository, "//"); at >= 0 {
		end, isGit = at, true
	} else if at := strings.Index(repository+"/", ".git/"); at >= 0 {
		end, isGit = at+len(".git"), true
	}
	base.URL, base.Dir = scheme+"://"+host+"/"+repository[:end], paths.Clean(repository[end:])
	return base, isGit
}
