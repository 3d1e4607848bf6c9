package fluxv1

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/job"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// ErrNeedsConsent marks a target whose generators were not allowed to run.
var ErrNeedsConsent = errors.New("pass --allow-generators to run them")

// target is a directory that fluxd would be pointed at.
type target struct {
	job.FluxV1
	Config string // the file that governs it
	kit    *tools.Kit
	runner job.Runner
}

// Render returns a directory's objects, sorted by identity. Nothing is stored, since a command can read anything.
func Render(ctx context.Context, kit *tools.Kit, runner job.Runner, spec job.FluxV1) (job.FluxV1Output, error) {
	t := target{FluxV1: spec, Config: Find(spec.Tree, spec.Dir), kit: kit, runner: runner}
	output, err := t.render(ctx)
	output.Files = lists.Set(append(output.Files, t.Config))
	return output, err
}

func (t target) render(ctx context.Context) (job.FluxV1Output, error) {
	config, err := Load(t.Tree, t.Config)
	if err != nil {
		return job.FluxV1Output{}, err
	}
	if name := path.Join(t.Dir, config.PatchFile); !fs.ValidPath(name) || !t.Tree.IsDir(path.Dir(name)) {
		return job.FluxV1Output{}, &manifest.FileError{File: config.File, Line: config.patchLine,
			Err: fmt.Errorf("the directory of patchFile %s is not in the repository; the path starts at %s", config.PatchFile, t.Dir)}
	}
	found := objectSet{origins: map[manifest.ID]string{}}
	output := job.FluxV1Output{}
	switch {
	case len(config.Generators) == 0:
		err = t.scan(&found, &output.Files)
	case !t.AllowGenerators:
		err = config.needsConsent()
	default:
		output.Files = t.Tree.Names()
		err = t.generate(ctx, config, &found)
	}
	if err == nil && config.PatchFile != "" {
		found.objects, err = t.patch(ctx, config, found.objects)
	}
	if err != nil {
		return output, err
	}
	slices.SortFunc(found.objects, func(a, b manifest.Object) int { return a.ID().Compare(b.ID()) })
	for _, object := range found.objects {
		origin := model.Origin{File: found.origins[identity(object)], Written: manifest.ID{Kind: object.Kind(), Name: object.ID().Name}}
		output.Objects = append(output.Objects, model.Object{Object: object, Origin: origin})
	}
	return output, nil
}

func (c Config) needsConsent() error {
	var commands []string
	for _, generator := range c.Generators {
		commands = append(commands, fmt.Sprintf("%q", generator.Command))
	}
	return &manifest.FileError{File: c.File, Line: c.Generators[0].line,
		Err: fmt.Errorf("its generators are shell commands from the repository (%s); %w", strings.Join(commands, ", "), ErrNeedsConsent)}
}

// identity has no API group, as in Flux v1.
func identity(object manifest.Object) manifest.ID {
	id := object.ID()
	id.Group = ""
	return id
}

type objectSet struct {
	objects []manifest.Object
	origins map[manifest.ID]string
}

// add takes the documents that have a kind, and returns how many there were.
func (s *objectSet) add(data []byte, origin string) (int, error) {
	documents, err := manifest.Documents(data)
	if err != nil {
		return 0, err
	}
	objects, err := manifest.Objects(slices.DeleteFunc(documents, func(document any) bool {
		fields, _ := document.(map[string]any)
		return fields["kind"] == nil
	}))
	for _, object := range objects {
		if first, seen := s.origins[identity(object)]; seen {
			return 0, fmt.Errorf("%s is also defined by %s; remove one of them", object.ID(), first)
		}
		s.objects = append(s.objects, object)
		s.origins[identity(object)] = origin
	}
	return len(objects), err
}

func (t target) scan(found *objectSet, files *[]string) error {
	return fs.WalkDir(t.Tree, t.Dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && t.Tree.File(path.Join(name, "Chart.yaml")) != nil && t.Tree.File(path.Join(name, "values.yaml")) != nil:
			return fs.SkipDir
		case entry.IsDir() || !paths.IsYAMLFile(name):
			return nil
		}
		*files = append(*files, name)
		data, err := t.Tree.ReadFile(name)
		if err == nil {
			_, err = found.add(data, name)
		}
		if err != nil {
			return manifest.InFile(name, err)
		}
		return nil
	})
}

func (t target) generate(ctx context.Context, config Config, found *objectSet) error {
	dir, err := t.kit.Workspace.NewDir()
	if err != nil {
		return err
	}
	defer dir.Remove()
	if err := errors.Join(dir.Copy("repo", t.Tree, t.Tree.Names()...), dir.Mkdir(path.Join("repo", t.Dir)), dir.Mkdir("tmp")); err != nil {
		return err
	}
	root := filepath.Join(dir.Path(), "repo")
	for _, generator := range config.Generators {
		result, err := t.kit.Runner.Run(ctx, runner.Command{
			Path: "/bin/sh", Args: []string{"-c", generator.Command}, Dir: filepath.Join(root, t.Dir),
			Env: append(os.Environ(), "TMPDIR="+filepath.Join(dir.Path(), "tmp")), Timeout: generator.Timeout,
		})
		count := 0
		if err == nil {
			count, err = found.add(result.Stdout, config.File)
		}
		if err == nil && count == 0 {
			err = errors.New("it printed no objects")
		}
		if err != nil {
			cause := strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), root+"/", "")), " ")
			return &manifest.FileError{File: config.File, Line: generator.line,
				Err: fmt.Errorf("the generator %q failed: %s; make it print manifests when run in %s", generator.Command, cause, t.Dir)}
		}
	}
	return nil
}
