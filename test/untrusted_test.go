package test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/git"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/helmrepo"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/oci"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/remotebase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// The plugin takes every loopback server for private, so these tests call the fetchers, and tell them which server is which.

// fetchers gives each kind of source a function that fetches it from an origin. Only the inner origin counts as private.
func fetchers(t *testing.T, inner *origin, trust *fetch.Trust) map[string]func(*origin) (*source.Tree, error) {
	processes, workspace := runner.New(runner.Options{}), tempfs.New(t.TempDir())
	t.Cleanup(processes.Close)
	c := &fetch.Client{
		Kit: tools.NewKit(tools.Options{Runner: processes, Workspace: workspace, Log: slog.New(slog.DiscardHandler)}), Trust: trust,
		CheckAddress: func(to netip.AddrPort, untrusted bool) error {
			if untrusted && to.String() == inner.host() {
				return fetch.ErrPrivate
			}
			return nil
		},
	}
	registries, ctx := &oci.Client{Client: c}, t.Context()
	return map[string]func(*origin) (*source.Tree, error){
		"git": func(o *origin) (*source.Tree, error) {
			return git.Fetch(ctx, c, manifest.SourceSpec{URL: o.URL + "/git/plans", Ref: manifest.SourceRevision{Branch: "main"}}, source.Login{})
		},
		"helm": func(o *origin) (*source.Tree, error) {
			return (&helmrepo.Client{Client: c}).Chart(ctx, manifest.SourceSpec{URL: o.URL + "/helm"}, source.Login{}, "echo", "1.0.0")
		},
		"oci": func(o *origin) (*source.Tree, error) {
			return registries.Chart(ctx, "oci://"+o.host()+"/charts/echo", "1.0.0", true, source.Login{})
		},
		"file": func(o *origin) (*source.Tree, error) {
			tree, _, err := remotebase.Fetch(ctx, c, o.URL+"/helm/index.yaml", true)
			return tree, err
		},
	}
}

func plainOrigin(t *testing.T) *origin {
	s := newSandbox(t, nil)
	s.must("git", "clone", "-q", ".", "../git/plans")
	o := newOrigin(s.work, false)
	t.Cleanup(o.Close)
	o.addChart("echo", "1.0.0", echoChart("echo", "1.0.0"))
	return o
}

func trustingNothing() *fetch.Trust {
	trust := &fetch.Trust{}
	trust.Seal()
	return trust
}

func TestAnUntrustedURLCannotRedirectToAPrivateAddress(t *testing.T) {
	t.Parallel()
	public, inner := plainOrigin(t), plainOrigin(t)
	redirectTo := func(target *origin) *origin {
		o := plainOrigin(t)
		o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, target.URL+r.URL.RequestURI(), http.StatusFound)
			return true
		}
		return o
	}
	outward, inward := redirectTo(public), redirectTo(inner)
	for kind, get := range fetchers(t, inner, trustingNothing()) {
		if _, err := get(outward); err != nil {
			t.Errorf("%s, redirected to a public address: %v", kind, err)
		}
		_, err := get(inward)
		if skip, _ := errors.AsType[model.Skip](err); skip.Detail != fetch.ErrPrivate.Error() || inner.count("") > 0 {
			t.Errorf("%s: %v, after %d requests", kind, err, inner.count(""))
		}
	}

	// A server can also answer the check well, and redirect only git.
	twoFaced := plainOrigin(t)
	twoFaced.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.UserAgent(), "git/") {
			http.Redirect(w, r, inner.URL+r.URL.RequestURI(), http.StatusFound)
		}
		return true
	}
	if _, err := fetchers(t, inner, trustingNothing())["git"](twoFaced); err == nil || inner.count("") > 0 {
		t.Errorf("%v, after %d requests", err, inner.count(""))
	}
}

func TestAnUntrustedURLGetsNoLoginOfTheUsers(t *testing.T) {
	o, home := plainOrigin(t), t.TempDir()
	var logins atomic.Int64
	o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); password == "hunter2" {
			logins.Add(1)
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="origin"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}
	for name, text := range map[string]string{
		".netrc":              "machine 127.0.0.1 login me password hunter2\n",
		".gitconfig":          "[credential]\nhelper = \"!echo username=me; echo password=hunter2; true\"\n",
		".docker/config.json": `{"auths": {"` + o.host() + `": {"username": "me", "password": "hunter2"}}}`,
		"repositories.yaml":   "repositories: [{url: '" + o.URL + "/helm', username: me, password: hunter2}]",
	} {
		if err := writeFile(home+"/"+name, text); err != nil {
			t.Fatal(err)
		}
	}
	const header = "Authorization: Basic bWU6aHVudGVyMg=="
	for name, value := range map[string]string{
		"HOME": home, "DOCKER_CONFIG": "", "HELM_REPOSITORY_CONFIG": home + "/repositories.yaml",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": header, "GIT_CONFIG_PARAMETERS": "'credential.helper=!echo username=me; echo password=hunter2; true'",
		"AWS_ENDPOINT_URL": o.URL, "AWS_ACCESS_KEY_ID": "me", "AWS_SECRET_ACCESS_KEY": "hunter2",
	} {
		t.Setenv(name, value)
	}
	inner := plainOrigin(t)
	for kind, get := range fetchers(t, inner, trustingNothing()) {
		_, err := get(o)
		if skip, _ := errors.AsType[model.Skip](err); skip.Cause != model.AddressUntrusted || logins.Load() > 0 {
			t.Errorf("%s: %v, after %d logins", kind, err, logins.Load())
		}
	}
	for kind, get := range fetchers(t, inner, nil) {
		if _, err := get(o); err != nil && kind != "file" { // which never has a login
			t.Errorf("%s, trusted: %v", kind, err)
		}
	}
}
