package test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// withEverySource has a consumer of a chart repository, a registry and a Git server, which all want a password.
func withEverySource(t *testing.T) (*sandbox, *origin) {
	s := newSandbox(t, map[string]string{"../git/vendor/cm.yaml": "@cm from-git a: b"})
	s.must("sh", "-c", "cd ../git/vendor && git init -qb master && git add . && git commit -qm state")
	o := s.withOrigin()
	o.addChart("echo", "1.0.0", echoChart("echo", ""))
	o.change(func() { o.password = "hunter2" })
	s.write(map[string]string{"apps/all.yaml": strings.ReplaceAll(`@secret flux-system/login username: me, password: hunter2
@HelmRepository index url: 'https://HOST/helm', secretRef: {name: login}
@HelmRepository registry url: 'oci://HOST/charts', type: oci, secretRef: {name: login}
@GitRepository vendor url: 'https://HOST/git/vendor', secretRef: {name: login}
@hr from-index chart: {spec: {chart: echo, version: 1.0.0, sourceRef: {kind: HelmRepository, name: index}}}
@hr from-registry chart: {spec: {chart: echo, version: 1.0.0, sourceRef: {kind: HelmRepository, name: registry}}}
@ks vendor . sourceRef: {name: vendor}
@cm bystander a: b`, "HOST", o.host())})
	return s, o
}

func answer(status int) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		_, password, _ := r.BasicAuth()
		w.Header().Set("WWW-Authenticate", `Basic realm="origin"`)
		http.Error(w, `{"errors": [{"message": "`+password+` is wrong"}]}`, status)
		return true
	}
}

func isContent(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/") || strings.HasSuffix(r.URL.Path, "/git-upload-pack")
}

func TestNetworkFaultsFailOnlyTheirConsumers(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"401": answer(401), "429": answer(429), "500": answer(500),
		"stall": func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true },
		"reset": func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
		"truncate": func(w http.ResponseWriter, r *http.Request) bool {
			if isContent(r) {
				w.Header().Set("Content-Length", strconv.Itoa(len(archiveOf(echoChart("echo", "")))))
				fmt.Fprint(w, "\x1f\x8b")
			}
			return isContent(r)
		},
		"wrong digest": func(w http.ResponseWriter, r *http.Request) bool {
			if isContent(r) {
				archive := archiveOf(echoChart("echo", ""))
				archive[4]++                               // gzip's time stamp, so it still unpacks
				if strings.HasSuffix(r.URL.Path, ".tgz") { // whose digest Flux does not check
					archive = archive[:len(archive)/2]
				}
				_, _ = w.Write(archive)
			}
			return isContent(r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, o := withEverySource(t)
			s.must(plugin, "build", "--offline")
			o.change(func() { o.intercept = fault })
			got := s.fails("build --timeout 4s", "from-index", "from-registry", "Kustomization flux-system/vendor", "cannot fetch https://"+o.host()+"/helm")
			if wantText(t, got.stdout, "name: bystander"); strings.Count(got.stderr, "cannot fetch") != 3 || strings.Contains(got.stderr, "hunter2") {
				t.Errorf("want three causes and no password:\n%s", got.stderr)
			}
			if cached := s.exec(plugin, "build", "--offline"); strings.Count(cached.stderr, "is not in the cache") != 3 {
				t.Errorf("a failed download was stored:\n%s", cached.stderr)
			}
			s.wantNoLitter()
		})
	}
}

func TestBusyServersAreAskedAgain(t *testing.T) {
	t.Parallel()
	s, o := withEverySource(t)
	var seen sync.Map
	o.change(func() {
		o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			_, again := seen.LoadOrStore(r.URL.Path, true)
			return !again && answer([]int{429, 503}[len(r.URL.Path)%2])(w, r)
		}
	})
	wantText(t, s.must(plugin, "build"), "name: from-git", `  version: 1.0.0`)
}

func TestNoCredentialFollowsARedirect(t *testing.T) {
	t.Parallel()
	s, o := withEverySource(t)
	other := newOrigin(s.work, true)
	defer other.Close()
	other.change(func() {
		other.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") != "" {
				t.Errorf("%s on the other host got a credential", r.URL.Path)
			}
			return answer(401)(w, r)
		}
	})
	for _, onlyOnceLoggedIn := range []bool{false, true} {
		o.change(func() {
			o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if r.URL.Path == "/token" || onlyOnceLoggedIn && r.Header.Get("Authorization") == "" {
					return false
				}
				http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
				return true
			}
		})
		s.fails("build", "cannot fetch")
	}
	if other.count("/helm") < 2 || other.count("/v2") < 2 || other.count("/git") < 2 {
		t.Errorf("the other host was asked only for %q", other.requests)
	}
}

func TestToolsInstallChecksEveryArchiveFirst(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, nil)
	o := s.withOrigin()
	publish := func(archive, checksums, program, says string) {
		packed := archiveOf(map[string]string{program: "#!/bin/sh\necho " + says})
		_ = writeFile(s.work+"/files/"+archive, string(packed))
		_ = writeFile(s.work+"/files/"+checksums, digestOf(packed)[7:]+"  "+archive+"\n")
	}
	helm := "helm-v4.2.0-" + runtime.GOOS + "-" + runtime.GOARCH + ".tar.gz"
	publish("flux_2.8.8_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", "flux_2.8.8_checksums.txt", "flux", "flux version 2.8.8")
	publish(helm, helm+".sha256sum", "dir/helm", "v4.2.0")
	publish(helm, "elsewhere", "dir/helm", "tampered")
	git, _ := exec.LookPath("git")
	_ = os.Symlink(git, s.work+"/git")
	s.env = append(s.env, "PATH="+s.work)

	if s.fails("build", "flux cannot be run", "tools install"); o.count("/") > 0 {
		t.Error("something was downloaded unasked")
	}
	if s.fails("tools install --mirror "+o.URL+"/files", helm+" does not match its published checksum"); fingerprint(s.work+"/home") != "" {
		t.Error("something was installed")
	}
	publish(helm, helm+".sha256sum", "dir/helm", "v4.2.0")
	s.must(plugin, "tools", "install", "--mirror", o.URL+"/files")
	wantText(t, s.must(plugin, "tools"), "2.8.8", "4.2.0", s.work+"/home/.local/share/kubectl-flux-local/bin/helm")
}

// A proxy's error page comes with the status 200.
func TestAWrongPageIsNotKept(t *testing.T) {
	t.Parallel()
	s, o := withEverySource(t)
	s.write(map[string]string{"../files/base.yaml": "@cm from-url a: b"})
	plain := newOrigin(s.work, false)
	defer plain.Close()
	s.write(map[string]string{"clusters/prod/url.yaml": "@ks url ./url", "url/kustomization.yaml": "resources: ['" + plain.URL + "/files/base.yaml']"})
	page := func(w http.ResponseWriter, r *http.Request) bool {
		if isContent(r) || strings.HasPrefix(r.URL.Path, "/files/") {
			fmt.Fprint(w, "<html><body>Please log in to the guest network.</body></html>")
			return true
		}
		return false
	}
	for _, server := range []*origin{o, plain} {
		server.change(func() { server.intercept = page })
	}
	s.fails("build", "from-index", "from-registry", "flux-system/vendor", "flux-system/url")
	for _, server := range []*origin{o, plain} {
		server.change(func() { server.intercept = nil })
	}
	wantText(t, s.must(plugin, "build"), "name: from-url", "name: from-git", "name: from-index", "name: from-registry")
}
