//go:build conformance

package test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// fluxCluster is a private API server with Flux's own controllers, and an origin that they trust. No pod runs in it.
type fluxCluster struct {
	server     *apiserver.Server
	origin     *origin
	work       string
	pokes      atomic.Int64
	lastInputs sync.Map
}

func resourceOf(kind string) apiserver.Resource {
	const source = manifest.SourceGroup + "/v1"
	versions := map[string]string{
		manifest.GitRepository: source, manifest.HelmRepository: source, manifest.HelmChart: source,
		manifest.Kustomization: manifest.KustomizeGroup + "/v1", manifest.HelmRelease: manifest.HelmGroup + "/v2",
		manifest.CRD: manifest.CRDGroup + "/v1", manifest.ConfigMap: "v1", manifest.Claim: "v1", manifest.Namespace: "v1",
	}
	plural := strings.Replace(strings.ToLower(kind)+"s", "orys", "ories", 1)
	return apiserver.Resource{APIVersion: versions[kind], Plural: plural, Namespaced: kind != manifest.CRD && kind != manifest.Namespace}
}

func startFlux(t *testing.T) *fluxCluster {
	programs := map[string]string{}
	for _, name := range []string{"etcd", "kube-apiserver", "source-controller", "kustomize-controller", "helm-controller"} {
		var err error
		if programs[name], err = exec.LookPath(name); err != nil {
			t.Fatalf("%s is not on PATH; docs/reliability.md says what this test needs", name)
		}
	}
	c := &fluxCluster{work: t.TempDir()}
	c.origin = newOrigin(c.work, true)
	t.Cleanup(c.origin.Close)
	var err error
	if c.server, err = apiserver.Start(t.Context(), tempfs.New(c.work), apiserver.Programs{Etcd: programs["etcd"], APIServer: programs["kube-apiserver"]}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.server.Stop)
	c.installCRDs(t)
	storage := freeAddress(t)
	quick := []string{"--requeue-dependency=10s", "--concurrent=8", "--kube-api-qps=500", "--kube-api-burst=1000"}
	c.spawn(t, programs["source-controller"], append(quick, "--storage-path="+t.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage))
	c.spawn(t, programs["kustomize-controller"], append(quick, "--feature-gates=StrictPostBuildSubstitutions=false"))
	c.spawn(t, programs["helm-controller"], quick)
	return c
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (c *fluxCluster) installCRDs(t *testing.T) {
	exported, err := exec.Command("flux", "install", "--export").Output()
	if err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Decode(exported)
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		if object.IsCRD() {
			c.create(t, object)
		}
	}
	for _, kind := range fluxKinds() {
		eventually(t, kind+" is served", func() bool { return c.do(t, http.MethodGet, resourceOf(kind).Collection("default"), nil).OK() })
	}
}

func (c *fluxCluster) spawn(t *testing.T, program string, args []string) {
	address, token := c.server.Login()
	kubeconfig := filepath.Join(c.work, filepath.Base(program)+".kubeconfig")
	err := writeFile(kubeconfig, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: x, contexts: [{name: x, context: {cluster: x, user: x}}],
  clusters: [{name: x, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: x, user: {token: %q}}]}`, address, token))
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, append(args, "--metrics-addr=0", "--health-addr=0", "--log-level=error")...)
	command.Env = append(sandboxEnv(c.work), "KUBECONFIG="+kubeconfig, "SSL_CERT_FILE="+c.origin.certFile(), "GOGC=400")
	log, err := os.Create(kubeconfig + ".log")
	if err != nil {
		t.Fatal(err)
	}
	command.Stderr = log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		if _ = command.Wait(); command.ProcessState.Exited() {
			text, _ := os.ReadFile(log.Name())
			t.Errorf("%s stopped: %s", program, text[max(0, len(text)-2000):])
		}
		_ = log.Close()
	})
}

func (c *fluxCluster) do(t *testing.T, method, path string, body manifest.Object) apiserver.Answer {
	answer, err := c.server.Do(apiserver.Request{Method: method, Path: path, Body: body})
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func (c *fluxCluster) create(t *testing.T, object manifest.Object) {
	if answer := c.do(t, http.MethodPost, resourceOf(object.Kind()).Collection(object.ID().Namespace), object); !answer.OK() {
		t.Fatalf("%s: %s", object.ID(), answer.Message())
	}
}

// fluxKinds are in the order in which a change passes through them.
func fluxKinds() []string {
	return []string{manifest.GitRepository, manifest.HelmRepository, manifest.Kustomization, manifest.HelmChart, manifest.HelmRelease}
}

func (c *fluxCluster) list(t *testing.T, namespace string, kinds ...string) []manifest.Object {
	var all []manifest.Object
	for _, kind := range kinds {
		for _, item := range c.do(t, http.MethodGet, resourceOf(kind).Collection(namespace), nil).Body.Maps("items") {
			all = append(all, item.With(kind, "kind").With(resourceOf(kind).APIVersion, "apiVersion"))
		}
	}
	return all
}

// poke suspends a Flux object, or else has it reconciled and waits for that.
func (c *fluxCluster) poke(t *testing.T, id manifest.ID, suspend bool) {
	const annotation = "reconcile.fluxcd.io/requestedAt"
	path, stamp := resourceOf(id.Kind).Path(id), fmt.Sprint(c.pokes.Add(1))
	patch := manifest.Object{"apiVersion": resourceOf(id.Kind).APIVersion, "kind": id.Kind}.
		With(id.Name, "metadata", "name").WithMetadata("annotations", map[string]string{annotation: stamp})
	// With the UID, an object that is gone is not made again.
	uid := c.do(t, http.MethodGet, path, nil).Body.Text("metadata", "uid")
	patch = patch.With(uid, "metadata", "uid")
	if suspend {
		patch = patch.With(true, "spec", "suspend")
	}
	if uid == "" || !c.do(t, http.MethodPatch, path, patch).OK() || suspend {
		return
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		live := c.do(t, http.MethodGet, path, nil)
		isReplaced := live.Body.Text("metadata", "annotations", annotation) != stamp
		if !live.OK() || isReplaced || live.Body.Get("metadata", "deletionTimestamp") != nil || live.Body.Text("status", "lastHandledReconcileAt") == stamp {
			return
		}
	}
	t.Fatalf("%s was never reconciled: %v", id, c.do(t, http.MethodGet, path, nil).Body["status"])
}

func readyOf(object manifest.Object) manifest.Object {
	conditions := object.Maps("status", "conditions")
	if at := slices.IndexFunc(conditions, func(condition manifest.Object) bool { return condition.Text("type") == "Ready" }); at >= 0 {
		return conditions[at]
	}
	return nil
}

// catchUp reconciles each object that is not held, if it is not ready or may have other inputs than it last had.
// It returns all that can change in the namespace, or "" while something is under way.
func (c *fluxCluster) catchUp(t *testing.T, namespace string, held []manifest.ID) string {
	live := c.list(t, namespace, append(fluxKinds(), manifest.ConfigMap)...)
	var state []any
	isBusy := false
	for _, object := range live {
		id, ready := object.ID(), readyOf(object)
		state = append(state, object.Get("metadata", "uid"), object.Get("metadata", "generation"), object["data"],
			ready.Text("reason"), object.Get("status", "artifact", "digest"), object.Get("status", "lastAppliedRevision"))
		if id.Kind == manifest.ConfigMap || slices.Contains(held, id) {
			continue
		}
		isBusy = isBusy || object.Get("metadata", "deletionTimestamp") != nil || ready == nil || ready.Text("status") == "Unknown"
		if isSource := slices.Contains(fluxKinds()[:2], id.Kind); isSource {
			continue
		}
		inputs := inputsOf(object, live)
		if last, _ := c.lastInputs.Swap(id, inputs); last != inputs || ready.Text("status") != "True" {
			isBusy = isBusy || last != inputs
			c.poke(t, id, false)
		}
	}
	return when(!isBusy, fmt.Sprint(state...))
}

// inputsOf is the object itself, the artifacts of its kind of source, and the ConfigMaps that it names.
func inputsOf(object manifest.Object, live []manifest.Object) string {
	inputs := []any{object.Get("metadata", "uid"), object.Get("metadata", "generation")}
	from, _ := object.SourceRef()
	if object.Kind() == manifest.HelmRelease {
		from = manifest.ID{Kind: manifest.HelmChart, Name: strings.Replace(object.ID().Path(), "/", "-", 1)}
	}
	named := slices.Concat(object.Maps("spec", "valuesFrom"), object.Maps("spec", "postBuild", "substituteFrom"))
	for _, other := range live {
		isNamed := func(reference manifest.Object) bool { return reference.Text("name") == other.ID().Name }
		isSource := other.Kind() == from.Kind && other.ID().Name == from.Name
		if isSource || other.Kind() == manifest.ConfigMap && slices.ContainsFunc(named, isNamed) {
			inputs = append(inputs, other["data"], other.Get("status", "artifact", "digest"), other.Get("status", "artifact", "revision"))
		}
	}
	return fmt.Sprint(inputs...)
}

// settle returns when all that is not held has run on its present inputs.
func (c *fluxCluster) settle(t *testing.T, namespace string, held ...manifest.ID) {
	last := ""
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		state := c.catchUp(t, namespace, held)
		if state != "" && state == last {
			return
		}
		last = state
	}
	t.Fatalf("%s never settles", namespace)
}

// retire keeps the controllers from working on a scenario that is over.
func (c *fluxCluster) retire(t *testing.T, namespace string) {
	for _, object := range c.list(t, namespace, fluxKinds()...) {
		if readyOf(object).Text("status") != "True" {
			c.poke(t, object.ID(), true)
		}
	}
}
