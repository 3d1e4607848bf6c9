// Package tools finds, identifies and installs the programs that do the
// rendering, and bundles them with what a run needs in order to use them.
package tools

import (
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// Kit is what the builders of one run share.
type Kit struct {
	Runner    *runner.Runner
	Workspace *tempfs.Workspace
	Store     *cache.Store
	Log       *slog.Logger
	Flux      *Tool
	Helm      *Tool
	Git       *Tool
	// NoShortcuts makes every build run, and run alone.
	NoShortcuts bool

	self func() string
}

// Options are the parts of a Kit that a caller chooses.
type Options struct {
	Runner      *runner.Runner
	Workspace   *tempfs.Workspace
	Store       *cache.Store
	Log         *slog.Logger
	FluxBin     string
	HelmBin     string
	NoShortcuts bool
}

// NewKit starts no process: each tool is looked for when it is first needed.
func NewKit(options Options) *Kit {
	kit := &Kit{
		Runner: options.Runner, Workspace: options.Workspace, Store: options.Store, Log: options.Log,
		NoShortcuts: options.NoShortcuts, self: sync.OnceValue(ownIdentity),
	}
	kit.Flux = &Tool{Name: "flux", kit: kit, chosen: options.FluxBin, versionArgs: []string{"--version"}}
	kit.Helm = &Tool{Name: "helm", kit: kit, chosen: options.HelmBin, versionArgs: []string{"version", "--short"}}
	kit.Git = &Tool{Name: "git", kit: kit, versionArgs: []string{"--version"}}
	return kit
}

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
