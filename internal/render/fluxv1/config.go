// Package fluxv1 renders and checks a directory as Flux v1 would, following its .flux.yaml.
package fluxv1

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/phrase"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const misnamed = ".flux.yml"

// Find returns the file that governs dir: the nearest in it or above it. That may
// be a misnamed one, which Load refuses. It returns "" if there is none.
func Find(tree *source.Tree, dir string) string {
	for ; ; dir = path.Dir(dir) {
		for _, base := range []string{manifest.FluxV1File, misnamed} {
			if name := path.Join(dir, base); tree.File(name) != nil {
				return name
			}
		}
		if dir == "." {
			return ""
		}
	}
}

// Config is a valid .flux.yaml.
type Config struct {
	File       string
	Generators []Generator // none means scanForFiles
	PatchFile  string
	patchLine  int
}

// Generator is a shell command that prints manifests.
type Generator struct {
	Command string
	Timeout time.Duration
	line    int
}

// checker gathers every fault of one file.
type checker struct {
	file      string
	positions manifest.Positions
	faults    []error
}

func (c *checker) line(field ...string) int {
	line, _ := c.positions.Line(manifest.ID{}, field...)
	return max(line, 1)
}

func (c *checker) fault(field []string, format string, args ...any) {
	c.faults = append(c.faults, &manifest.FileError{File: c.file, Line: c.line(field...), Err: fmt.Errorf(format, args...)})
}

// onlyKeys reports the keys that do not belong, and suggests one that is missing.
func (c *checker) onlyKeys(fields manifest.Object, at []string, allowed ...string) {
	unused := lists.Without(allowed, func(key string) bool { return fields[key] != nil })
	for _, key := range manifest.SortedKeys(fields) {
		if slices.Contains(allowed, key) {
			continue
		}
		fix := "the keys here are " + strings.Join(allowed, ", ")
		if nearest := phrase.Nearest(key, unused); nearest != "" {
			fix = "rename it to " + nearest
		} else if len(unused) == 1 && len(at) > 0 {
			fix = "it stands where " + unused[0] + " belongs, so rename or remove it"
		}
		c.fault(append(slices.Clip(at), key), "unknown key %s; %s", key, fix)
	}
}

// Load reads and checks the file. The error joins one manifest.FileError for each fault.
func Load(tree *source.Tree, name string) (Config, error) {
	config := Config{File: name}
	if path.Base(name) != manifest.FluxV1File {
		return config, &manifest.FileError{File: name, Line: 1, Err: errors.New("Flux never reads this file; rename it to " + manifest.FluxV1File)} //nolint:staticcheck // a name
	}
	fields, err := tree.File(name).DecodeMap()
	if err != nil {
		return config, manifest.InFile(name, err)
	}
	data, _ := tree.ReadFile(name) // it was just decoded
	c := &checker{file: name, positions: manifest.Locate(data)}
	modes := []string{"commandUpdated", "patchUpdated", "scanForFiles"}
	c.onlyKeys(fields, nil, append([]string{"version"}, modes...)...)
	if version, isText := fields["version"].(string); isText || manifest.Scalar(fields["version"])+version != "1" {
		c.fault([]string{"version"}, "the version is missing or wrong; write version: 1")
	}
	used := lists.Without(modes, func(mode string) bool { _, ok := fields[mode]; return !ok })
	if len(used) != 1 {
		c.fault(used[max(0, len(used)-1):], "it has %d modes; keep exactly one of %s", len(used), strings.Join(modes, ", "))
	}
	for _, mode := range used {
		c.readMode(&config, mode, fields.Map(mode))
	}
	return config, errors.Join(c.faults...)
}

func (c *checker) readMode(config *Config, mode string, fields manifest.Object) {
	at := []string{mode}
	switch {
	case fields == nil:
		c.fault(at, "%s must be a map; write its keys below it, or {} for scanForFiles", mode)
		return
	case mode == "scanForFiles":
		if len(fields) > 0 {
			c.fault(at, "scanForFiles takes no keys; write scanForFiles: {}")
		}
		return
	case mode == "commandUpdated":
		c.onlyKeys(fields, at, "generators", "updaters")
		c.checkUpdaters(fields, []string{mode, "updaters"})
	default:
		c.onlyKeys(fields, at, "generators", "patchFile")
		config.PatchFile, config.patchLine = fields.Text("patchFile"), c.line(mode, "patchFile")
		if config.PatchFile == "" {
			c.fault(at, "patchUpdated has no patchFile; add one, such as patchFile: flux-patch.yaml")
		}
	}
	if len(fields.List("generators")) == 0 {
		c.fault([]string{mode, "generators"}, "%s has no generators; list at least one, such as - command: kustomize build .", mode)
	}
	for i, item := range fields.List("generators") {
		entry, _ := item.(map[string]any)
		config.Generators = append(config.Generators, c.readGenerator(entry, []string{mode, "generators", strconv.Itoa(i)}))
	}
}

// checkUpdaters is strict although they never run here, since fluxd refuses the whole file for a bad one.
func (c *checker) checkUpdaters(fields manifest.Object, at []string) {
	isListOfMaps := fields.List("updaters") != nil && len(fields.Maps("updaters")) == len(fields.List("updaters"))
	if fields["updaters"] != nil && !isListOfMaps {
		c.fault(at, "updaters must be a list of maps; give each a containerImage or a policy")
	}
	for i, updater := range fields.Maps("updaters") {
		here := []string{at[0], at[1], strconv.Itoa(i)}
		c.onlyKeys(updater, here, "containerImage", "policy")
		for _, key := range []string{"containerImage", "policy"} {
			if updater[key] != nil {
				c.onlyKeys(updater.Map(key), append(here, key), "command", "timeout")
			}
		}
	}
}

func (c *checker) readGenerator(fields manifest.Object, at []string) Generator {
	c.onlyKeys(fields, at, "command", "timeout")
	generator := Generator{Command: fields.Text("command"), Timeout: time.Minute, line: c.line(at...)}
	if strings.TrimSpace(generator.Command) == "" {
		c.fault(at, "the generator has no command; write - command: followed by one")
	}
	if fields["timeout"] != nil {
		timeout, err := time.ParseDuration(manifest.Scalar(fields["timeout"]))
		if err != nil {
			c.fault(append(at, "timeout"), "the timeout is not a duration; write one such as 30s")
		} else if timeout >= time.Second { // Flux ignores shorter ones
			generator.Timeout = timeout
		}
	}
	return generator
}
