package test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// origin is a chart repository at /helm, a registry at /v2, Git at /git and plain files at /files.
type origin struct {
	*httptest.Server
	work string

	mu        sync.Mutex
	pages     map[string][]byte
	index     map[string][]any
	tags      map[string][]string
	requests  []string
	password  string                                        // if set, the user "me" must give it
	intercept func(http.ResponseWriter, *http.Request) bool // answers in place of the origin if it returns true
}

func newOrigin(work string, secure bool) *origin {
	o := &origin{work: work, pages: map[string][]byte{}, index: map[string][]any{}, tags: map[string][]string{}}
	o.Server = httptest.NewUnstartedServer(o)
	o.Config.ErrorLog = log.New(&bytes.Buffer{}, "", 0)
	if !secure {
		o.Start()
		return o
	}
	o.StartTLS()
	_ = os.WriteFile(o.certFile(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: o.Certificate().Raw}), 0o644)
	return o
}

func (o *origin) certFile() string { return filepath.Join(o.work, "origin.crt") }
func (o *origin) host() string     { return o.Listener.Addr().String() }

func (o *origin) change(do func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do()
}

func archiveOf(files map[string]string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	entries := tar.NewWriter(zipped)
	for _, name := range manifest.SortedKeys(files) {
		_ = entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o755})
		_, _ = entries.Write([]byte(files[name]))
	}
	_, _ = entries.Close(), zipped.Close()
	return out.Bytes()
}

func filesIn(dir, prefix string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			files[prefix+name] = string(data)
		}
		return nil
	})
	return files
}

func digestOf(data []byte) string { return "sha256:" + cache.Fingerprint(string(data)) }

// addChart takes the files of a chart inside one directory named after it.
func (o *origin) addChart(name, version string, files map[string]string) {
	archive, file := archiveOf(files), name+"-"+version+".tgz"
	o.change(func() {
		o.index[name] = append(o.index[name], map[string]any{"name": name, "version": version, "urls": []string{file}, "digest": digestOf(archive)[7:]})
		var index any
		_ = manifest.Convert(map[string]any{"apiVersion": "v1", "entries": o.index}, &index)
		o.pages["/helm/"+file], o.pages["/helm/index.yaml"] = archive, manifest.Encode(index)
	})
	o.push("charts/"+name, strings.ReplaceAll(version, "+", "_"), "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
}

func (o *origin) push(repository, tag, mediaType string, layer []byte) (digest string) {
	descriptor := func(mediaType string, blob []byte) map[string]any {
		return map[string]any{"mediaType": mediaType, "digest": digestOf(blob), "size": len(blob)}
	}
	config := []byte("{}")
	described, _ := json.Marshal(map[string]any{
		"schemaVersion": 2, "config": descriptor("application/vnd.cncf.helm.config.v1+json", config), "layers": []any{descriptor(mediaType, layer)},
	})
	o.change(func() {
		base := "/v2/" + repository
		o.pages[base+"/blobs/"+digestOf(config)] = config
		o.pages[base+"/blobs/"+digestOf(layer)], o.pages[base+"/manifests/"+tag], o.pages[base+"/manifests/"+digestOf(described)] = layer, described, described
		o.tags[base+"/tags/list"] = append(o.tags[base+"/tags/list"], tag)
	})
	return digestOf(described)
}

// addImage makes an index, with an attestation, only for several platforms.
func (o *origin) addImage(name, tag string, platforms []string) (digest string) {
	base := "/v2/images/" + name
	keep := func(kind string, content any) map[string]any {
		data, _ := json.Marshal(content)
		o.change(func() { o.pages[base+"/"+kind+"/"+digestOf(data)] = data })
		return map[string]any{"digest": digestOf(data), "size": len(data)}
	}
	var images []map[string]any
	for _, platform := range append(platforms, "unknown/unknown") {
		steps := strings.Split(platform+"/", "/")
		config := map[string]any{"os": steps[0], "architecture": steps[1], "variant": steps[2], "created": tag}
		image := keep("manifests", map[string]any{"schemaVersion": 2, "config": keep("blobs", config)})
		image["platform"] = config
		images = append(images, image)
	}
	top := images[0]
	if len(platforms) > 1 {
		top = keep("manifests", map[string]any{"schemaVersion": 2, "manifests": images})
	}
	digest = fmt.Sprint(top["digest"])
	o.change(func() {
		o.pages[base+"/manifests/"+tag], o.pages["/v2/"] = o.pages[base+"/manifests/"+digest], []byte("{}")
	})
	return digest
}

func (o *origin) count(part string) (n int) {
	o.change(func() {
		n = len(lists.Filter(o.requests, func(path string) bool { return strings.Contains(path, part) }))
	})
	return n
}

func (o *origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	o.requests = append(o.requests, r.URL.Path)
	page, tags, wanted, intercept := o.pages[r.URL.Path], o.tags[r.URL.Path], o.password, o.intercept
	o.mu.Unlock()
	user, password, _ := r.BasicAuth()
	isRegistry := strings.HasPrefix(r.URL.Path, "/v2/")
	switch {
	case intercept != nil && intercept(w, r):
	case wanted != "" && isRegistry && r.Header.Get("Authorization") != "Bearer granted":
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="origin"`, o.URL))
		w.WriteHeader(http.StatusUnauthorized)
	case wanted != "" && !isRegistry && (user != "me" || password != wanted):
		w.Header().Set("WWW-Authenticate", `Basic realm="origin"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/token":
		fmt.Fprint(w, `{"token": "granted"}`)
	case strings.HasPrefix(r.URL.Path, "/git/"):
		git, _ := exec.LookPath("git")
		env := []string{"GIT_PROJECT_ROOT=" + filepath.Join(o.work, "git"), "GIT_HTTP_EXPORT_ALL=1"}
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Env: env, Stderr: &bytes.Buffer{}}).ServeHTTP(w, r)
	case strings.HasPrefix(r.URL.Path, "/files/"):
		http.ServeFile(w, r, filepath.Join(o.work, r.URL.Path))
	case tags != nil: // one tag to a page, so that a client has to follow the links
		at, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if at+1 < len(tags) {
			w.Header().Set("Link", fmt.Sprintf(`<%s?page=%d>; rel="next"`, r.URL.Path, at+1))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"tags": tags[at : at+1]})
	case page != nil:
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		w.Header().Set("Docker-Content-Digest", digestOf(page))
		_, _ = w.Write(page)
	default:
		http.NotFound(w, r)
	}
}
