//go:build packaging

package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

const project = "kubectl-flux-local/kubectl-flux-local"

// release stands in for GitHub, with the files that scripts/publish.sh hands to gh.
type release struct {
	*httptest.Server
	tag   string
	files map[string]string
}

func publishRelease(t *testing.T) *release {
	var krew manifest.Object
	decodeStrictly(t, "dist/krew-manifest.yaml", &krew)
	r := &release{tag: krew.Text("spec", "version"), files: map[string]string{}}
	s := withAnEdit(t)
	_ = os.MkdirAll(s.work+"/bin", 0o755)
	_ = os.WriteFile(s.work+"/bin/gh", []byte("#!/bin/sh\nfor name; do [ ! -f \"$name\" ] || echo \"$name\"; done"), 0o755)
	for name := range strings.FieldsSeq(s.must("env", "GITHUB_REF_NAME="+r.tag, "IMAGE=image", inProject("scripts/publish.sh"))) {
		r.files[path.Base(name)] = inProject("dist/" + name)
	}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *release) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var assets []any
	for name := range r.files {
		address := r.URL + "/" + r.tag + "/" + name
		assets = append(assets, map[string]any{"name": name, "browser_download_url": address, "url": address})
	}
	described := map[string]any{"tag_name": r.tag, "draft": false, "prerelease": false, "created_at": "2020-01-01T00:00:00Z", "assets": assets}
	switch at := request.URL.Path; {
	case path.Dir(at) == "/"+r.tag && r.files[path.Base(at)] != "":
		http.ServeFile(w, request, r.files[path.Base(at)])
	case at == "/repos/"+project+"/releases":
		_ = json.NewEncoder(w).Encode([]any{described})
	case at == "/repos/"+project+"/releases/tags/"+r.tag:
		_ = json.NewEncoder(w).Encode(described)
	default:
		http.NotFound(w, request)
	}
}

func (r *release) ownArchive() string {
	return fmt.Sprintf("kubectl-flux-local_%s_%s_%s.tar.gz", r.tag[1:], runtime.GOOS, runtime.GOARCH)
}

func wantItToReview(s *sandbox, program, version string) {
	s.Helper()
	wantText(s.TB, s.must(program, "review"), theEdit)
	wantText(s.TB, s.must(program, "version"), version+"\n")
}

func TestPackagingReleaseHasEveryFile(t *testing.T) {
	r := publishRelease(t)
	sums, _ := os.ReadFile(r.files["checksums.txt"])
	bill, _ := os.ReadFile(r.files[r.ownArchive()+".sbom.json"])
	if len(r.files) != 4+4+3 || strings.Count(string(sums), "\n") != 4+4 {
		t.Errorf("%v\n%s", r.files, sums)
	}
	wantText(t, string(bill), "github.com/spf13/cobra")

	s := withAnEdit(t)
	s.must("tar", "-xzf", r.files[r.ownArchive()], "-C", s.work)
	wantItToReview(s, s.work+"/"+plugin, r.tag)
	wantText(t, s.read("skills/flux-local/SKILL.md")+s.read("schemas/review.schema.json"), "-o compact", "verdict")
}

func TestPackagingMise(t *testing.T) {
	r, s := publishRelease(t), withAnEdit(t)
	s.env = append(s.env, "MISE_DATA_DIR="+s.work+"/mise", "MISE_CACHE_DIR="+s.work+"/mise", "MISE_STATE_DIR="+s.work+"/mise",
		"MISE_USE_VERSIONS_HOST=0", "MISE_GITHUB_ATTESTATIONS=0", "MISE_GITHUB_GITHUB_ATTESTATIONS=0", "MISE_TRUSTED_CONFIG_PATHS=/", "CI=1")
	s.write(map[string]string{"mise.toml": fmt.Sprintf("[tools]\n'github:%s' = {version = %q, api_url = %q}", project, r.tag[1:], r.URL)})
	s.must("mise", "install")
	wantItToReview(s, strings.TrimSpace(s.must("mise", "which", plugin)), r.tag)
}

func TestPackagingSetupAction(t *testing.T) {
	r, s := publishRelease(t), withAnEdit(t)
	s.env = append(s.env, "RUNNER_TEMP="+s.work, "GITHUB_OUTPUT="+s.work+"/output", "GITHUB_PATH="+s.work+"/path", "INPUT_MIRROR="+r.URL, "INPUT_TOOLS=flux helm")
	script := inProject("action/setup/install.sh")
	s.must("env", "INPUT_VERSION="+r.tag, script, "download")
	s.must(script, "tools")
	wantItToReview(s, strings.TrimSpace(s.read("path"))+"/"+plugin, r.tag)

	for _, ref := range []string{"main", "v9.9.9"} {
		_ = writeFile(s.work+"/output", "")
		s.must("env", "ACTION_REF="+ref, script, "download")
		wantText(t, s.read("output"), "source=")
	}
	if got := s.exec("env", "INPUT_VERSION=v9.9.9", script, "download"); got.status == 0 {
		t.Errorf("a version with no release: %+v", got)
	}
	r.files[r.ownArchive()] = r.files["plugins.yaml"]
	if got := s.exec("env", "INPUT_VERSION="+r.tag, script, "download"); got.status == 0 || !strings.Contains(got.stderr, "checksum") {
		t.Errorf("another archive: %+v", got)
	}
}

// The module comes from Git, and those that it needs from this machine's module cache.
func TestPackagingGoInstall(t *testing.T) {
	s := withAnEdit(t)
	s.must("sh", "-ec", `mkdir ../upstream; cd "$0"; cp -R go.mod go.sum cmd internal pkg "$1/upstream"; cd "$1/upstream"
		git init -q; git add .; git commit -qm release; git tag v0.9.1`, inProject("."), s.work)
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	install := exec.Command("go", "install", "-trimpath", "-modcacherw", "github.com/"+project+"/cmd/"+plugin+"@v0.9.1")
	install.Dir = s.work
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+s.work+"/bin", "GOMODCACHE="+s.work+"/modules", "GOSUMDB=off", "GONOPROXY=github.com/"+project,
		"GOPROXY=file://"+filepath.Join(strings.TrimSpace(string(modules)), "cache", "download"),
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+s.work+"/upstream.insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/"+project)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantItToReview(s, s.work+"/bin/"+plugin, "v0.9.1")
}
