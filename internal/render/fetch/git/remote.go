package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// A manifest's URL is checked before Git sees it. The file transport stays for the user's own url.insteadOf.
const allowedProtocols = "GIT_ALLOW_PROTOCOL=https:http:ssh:file"

// Fetch returns the files of a GitRepository at its ref. Artifact still has to be applied to them.
func Fetch(ctx context.Context, c *fetch.Client, spec manifest.SourceSpec, login source.Login) (*source.Tree, error) {
	// Storing only what the artifact keeps makes a large repository cheap.
	filter := manifest.SourceSpec{Ignore: spec.Ignore, SparseCheckout: spec.SparseCheckout, RecurseSubmodules: spec.RecurseSubmodules}
	if len(spec.Include) > 0 || spec.Ignore == KeepEverything {
		filter.Ignore = KeepEverything
	}
	return c.Once(ctx, spec.URL, login, []any{"git", spec.Ref, filter}, func(login source.Login) (*source.Tree, error) {
		remote := remoteGit{Client: c, url: fetch.Anonymous(spec.URL), login: login.OrFrom(spec.URL)}
		if err := CheckURL(remote.url); err != nil {
			return nil, err
		}
		commit, ref, err := remote.resolveRef(ctx, spec.Ref)
		if err != nil {
			return nil, err
		}
		tree, err := c.Archive(cache.KeyOf("git", remote.url, commit, filter), login, func() ([]byte, error) {
			return remote.archive(ctx, commit, ref, filter)
		})
		c.Retract(remote.question(spec.Ref), login, err)
		if err == nil {
			tree.Revision = commit
		}
		return tree, err
	})
}

// KeepEverything is the ignore rule that leaves nothing out.
const KeepEverything = "!*"

type remoteGit struct {
	*fetch.Client
	url   string
	login source.Login
	// settings are more of Git's configuration, as keys and values in turn.
	settings []string
}

// CheckURL refuses what git could read as a flag, or as another transport.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	isURL := err == nil && parsed.Host != "" && slices.Contains([]string{"https", "http", "ssh"}, parsed.Scheme)
	if !isURL || strings.HasPrefix(parsed.Host, "-") || strings.HasPrefix(parsed.User.Username(), "-") {
		return errors.New("a Git URL must be https://, http:// or ssh:// and a host")
	}
	return nil
}

// IsCommit reports whether text is a full commit hash.
func IsCommit(text string) bool {
	isHashLong := len(text) == 40 || len(text) == 64
	return isHashLong && strings.Trim(text, "0123456789abcdef") == ""
}

func (r remoteGit) question(ref manifest.SourceRevision) cache.Key {
	return cache.KeyOf("git ref", r.url, ref)
}

// resolveRef follows source-controller's order: commit, name, tag, semver, branch.
func (r remoteGit) resolveRef(ctx context.Context, ref manifest.SourceRevision) (commit, name string, err error) {
	if ref.Commit != "" {
		if !IsCommit(ref.Commit) {
			return "", "", fmt.Errorf("ref.commit %q is not a full commit hash", ref.Commit)
		}
		return ref.Commit, "", nil
	}
	wanted := []string{"refs/heads/" + cmp.Or(ref.Branch, "master")}
	switch {
	case ref.Name != "":
		wanted = []string{ref.Name, "refs/tags/" + ref.Name, "refs/heads/" + ref.Name} // as a remote base may give it
	case ref.Tag != "":
		wanted = []string{"refs/tags/" + ref.Tag}
	case ref.SemVer != "":
		wanted = []string{"refs/tags/*"}
	}
	holdsFor := fetch.Lifetime(strings.TrimPrefix(cmp.Or(ref.Name, ref.Tag), "refs/tags/"))
	found, err := r.Resolve(r.question(ref), r.login, holdsFor, func() (string, error) {
		commits, err := r.listRefs(ctx, wanted)
		if err != nil {
			return "", err
		}
		if wanted[0] == "refs/tags/*" && ref.SemVer != "" {
			return highestTag(commits, ref.SemVer)
		}
		for _, name := range wanted {
			if commits[name] != "" {
				return commits[name] + " " + name, nil
			}
		}
		return "", fetch.NotFound("the repository has no " + wanted[0])
	})
	commit, name, _ = strings.Cut(found, " ")
	return commit, name, err
}

func highestTag(commits map[string]string, wanted string) (string, error) {
	names := manifest.SortedKeys(commits)
	tags := make([]string, len(names))
	for i, name := range names {
		tags[i] = strings.TrimPrefix(name, "refs/tags/")
	}
	at, err := fetch.Highest(tags, wanted)
	if err != nil {
		return "", err
	}
	return commits[names[at]] + " " + names[at], nil
}

func (r remoteGit) listRefs(ctx context.Context, patterns []string) (map[string]string, error) {
	git, remove, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	args := []string{"ls-remote", "--", r.url}
	for _, pattern := range patterns {
		args = append(args, pattern, pattern+"^{}")
	}
	listing, err := r.retried(ctx, git, args...)
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		// An annotated tag is followed by the commit that it names.
		if fields := strings.Fields(line); len(fields) == 2 && IsCommit(fields[0]) {
			commits[strings.TrimSuffix(fields[1], "^{}")] = fields[0]
		}
	}
	return commits, err
}

func (r remoteGit) archive(ctx context.Context, commit, ref string, filter manifest.SourceSpec) ([]byte, error) {
	git, remove, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	defer remove()
	initArgs := []string{"init", "--quiet", "--bare", "--template="}
	if len(commit) == 64 {
		initArgs = append(initArgs, "--object-format=sha256")
	}
	if _, err := git.text(ctx, initArgs...); err != nil {
		return nil, err
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if _, err = r.retried(ctx, git, slices.Concat(fetch, []string{"--depth=1", "--", r.url, commit})...); isRefusal(err) {
		// Not every server hands out a commit by its hash.
		_, err = r.retried(ctx, git, slices.Concat(fetch, []string{"--", r.url, cmp.Or(ref, "+refs/heads/*:refs/heads/*")})...)
	}
	if err != nil {
		return nil, err
	}
	tree, err := (&Checkout{git: git, readWhole: true, Offline: true}).Revision(ctx, commit, nil)
	if err == nil && filter.RecurseSubmodules {
		err = r.addSubmodules(ctx, git, commit, tree)
	}
	if err != nil {
		return nil, err
	}
	kept, err := tree.Artifact(manifest.GitRepository, filter, nil)
	if err != nil {
		return nil, err
	}
	return tree.Pack(func(name string) bool { return kept.File(name) != nil || path.Base(name) == ".sourceignore" })
}

func (r remoteGit) addSubmodules(ctx context.Context, git gitDir, commit string, tree *source.Tree) error {
	if len(tree.Submodules()) == 0 {
		return nil
	}
	listing, err := git.text(ctx, "config", "-z", "--no-includes", "--blob", commit+":.gitmodules", "--list")
	if err != nil {
		return err
	}
	settings := map[string]string{}
	for _, record := range records(listing) {
		key, value, _ := strings.Cut(record, "\n")
		settings[key] = value
	}
	base, _ := url.Parse(r.url) // checkURL has parsed it
	for key, name := range settings {
		section, isPath := strings.CutSuffix(key, ".path")
		if !isPath || !slices.Contains(tree.Submodules(), name) {
			continue
		}
		spec := manifest.SourceSpec{URL: source.AsGitURL(settings[section+".url"]), Ignore: KeepEverything, RecurseSubmodules: true}
		if strings.HasPrefix(spec.URL, ".") {
			spec.URL = base.JoinPath(spec.URL).String()
		}
		if spec.Ref.Commit, err = git.text(ctx, "rev-parse", commit+":"+name); err != nil {
			return err
		}
		login := source.Login{}
		if inner, err := url.Parse(spec.URL); err == nil && fetch.SameOrigin(inner, base) {
			login = r.login
		}
		inner, err := Fetch(ctx, r.Client, spec, login)
		if err != nil {
			return fmt.Errorf("submodule %s: %w", name, err)
		}
		tree.Mount(name, inner, ".")
	}
	tree.ForgetSubmodules()
	return nil
}

// open returns a private directory in which git can reach the remote. The
// login travels in variables and private files, never in arguments.
// It may change the URL to the one that it redirects to.
func (r *remoteGit) open(ctx context.Context) (git gitDir, remove func(), err error) {
	if err := r.guard(ctx); err != nil {
		return git, nil, err
	}
	dir, err := r.Kit.Workspace.NewDir()
	if err != nil {
		return git, nil, err
	}
	git = gitDir{kit: r.Kit, dir: dir.Path()}.with(allowedProtocols, "GIT_DIR="+dir.Path(), "GIT_ASKPASS=", "SSH_ASKPASS=",
		"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME="+strconv.Itoa(int(fetch.StallTimeout.Seconds())))
	file := func(name, content string) string {
		err = errors.Join(err, dir.WriteFile(name, []byte(content+"\n"), 0o600))
		return filepath.Join(dir.Path(), name)
	}
	if r.login.Untrusted {
		git = git.with(anonymousEnv(dir.Path())...)
	}
	git = git.with(r.loginEnv(file)...)
	return git, dir.Remove, err
}
