// Package tools finds and identifies the programs that do the
// rendering, and bundles them with what a run needs in order to use them.
package tools

import (
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// Options are the parts of a Kit that its caller provides.
type Options struct {
	Runner    *runner.Runner
	Workspace *tempfs.Workspace
	Store     *store.Store
	Log       *slog.Logger
	// Secrets are kept out of Log.
	Secrets *secret.LogFilter
	FluxBin string
	HelmBin string
	// Background owns the goroutines that outlast a call. Whoever closes the Runner closes it next.
	Background *parallel.Background
	// Results is the store for what is made, as Store is for what is downloaded. With nil, everything is made anew.
	Results *store.Store
	// Forgetful keeps results out of the store, for a run whose inputs are not all in Git.
	Forgetful bool
}

// Kit is what the builders of one run share.
type Kit struct {
	Options
	Flux *Tool
	Helm *Tool
	Git  *Tool
	// Only a rehearsal needs these.
	Etcd, APIServer *Tool
	// Only policies need this.
	Kyverno *Tool

	self           func() string
	startedEmpty   bool
	rendering      chan struct{}
	startRendering func()
}

// NewKit starts no process: each tool is looked for when it is first needed.
func NewKit(options Options) *Kit {
	kit := &Kit{Options: options, self: sync.OnceValue(ownIdentity), startedEmpty: options.Results.IsEmpty(store.Renders)}
	kit.Flux = &Tool{Name: "flux", chosen: options.FluxBin, versionArgs: []string{"--version"}}
	kit.Helm = &Tool{Name: "helm", chosen: options.HelmBin, versionArgs: []string{"version", "--short"}, gcPercent: "1600"}
	kit.Git = &Tool{Name: "git", versionArgs: []string{"--version"}}
	kit.Etcd = &Tool{Name: "etcd", versionArgs: []string{"--version"}, rehearses: true}
	kit.APIServer = &Tool{Name: "kube-apiserver", versionArgs: []string{"--version"}, rehearses: true}
	kit.Kyverno = &Tool{Name: "kyverno", versionArgs: []string{"version"}}
	for _, tool := range kit.Tools() {
		tool.kit = kit
		tool.hasAnswered = make(chan struct{})
	}
	kit.rendering = make(chan struct{})
	kit.startRendering = sync.OnceFunc(func() { close(kit.rendering) })
	return kit
}

// Tools lists them all.
func (k *Kit) Tools() []*Tool { return []*Tool{k.Flux, k.Helm, k.Git, k.Etcd, k.APIServer, k.Kyverno} }

// StartsCold reports whether the cache had no result when the run began.
func (k *Kit) StartsCold() bool { return k.startedEmpty }

// Rendering is closed when flux or helm first has to run.
func (k *Kit) Rendering() <-chan struct{} { return k.rendering }

// Version is the plugin's own version: the one that the linker set, or else the module's.
func Version(linked string) string {
	if linked != "" {
		return "v" + strings.TrimPrefix(linked, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}

// ownIdentity hashes the start of our executable, where Go puts the build ID.
// Unlike a version, that also tells two development builds apart.
func ownIdentity() string {
	const enough = 64 << 10
	name, _ := os.Executable() // an empty name fails to open
	file, err := os.Open(name)
	if err != nil {
		return Version("")
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, enough)) // a short read still identifies
	return cache.Sum(head).String()
}

// OwnKey names what this plugin alone makes of the given inputs.
func (k *Kit) OwnKey(inputs cache.Key) cache.Key { return cache.KeyOf("own", k.self(), inputs) }

// Recall decodes a stored result into value, and reports whether there was one.
func (k *Kit) Recall(key cache.Key, value any) bool {
	data, ok := k.Results.Get(store.Renders, key)
	return ok && manifest.FromJSON(data, value) == nil
}

// Remember stores a result for later runs.
func (k *Kit) Remember(key cache.Key, value any) {
	if k.Results == nil || k.Forgetful {
		return
	}
	if data, err := json.Marshal(value); err == nil {
		k.Results.Put(store.Renders, key, data)
	}
}

// Each calls do for every item, a few more at a time than there are processes,
// so that the next build's files are ready when a process ends.
func Each[T any](kit *Kit, items []T, do func(index int, item T)) {
	parallel.Each(2*kit.Runner.Concurrency(), items, do)
}

// Map calls do for enough items at a time that their builds can share processes, and few enough to bound memory. It returns the error of the first item that has one.
func Map[T, R any](kit *Kit, items []T, do func(item T) (R, error)) ([]R, error) {
	return parallel.Map(8*kit.Runner.Concurrency(), items, do)
}
