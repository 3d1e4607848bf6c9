package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/directory"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
)

// Checkout is a repository on this machine, which is only ever read.
type Checkout struct {
	// Head is the commit that is compared in place of HEAD, or "".
	Head  string
	Root  string
	InGit bool
	// Offline keeps a partial clone from asking its remote for the files that it lacks.
	Offline bool
	// StatedDefault is the default branch as CI names it, or "".
	StatedDefault string

	git       gitDir
	prefix    string // the checkout's place in the repository that holds it as a submodule
	readWhole bool   // most files will be read, so fewer and larger reads are faster
	borrowing atomic.Pointer[gitDir]
}

// NewCheckout returns the checkout at root.
func NewCheckout(kit *tools.Kit, root string, inGit bool) *Checkout {
	return &Checkout{Root: root, InGit: inGit, git: gitDir{kit: kit, dir: root}}
}

// Root returns the top of the Git checkout that holds dir, or "". It asks
// the file system, so that no error from Git can pass for "not in Git".
func Root(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// WorkingTree returns what Git would commit: tracked files, and untracked ones that it does not ignore.
func (c *Checkout) WorkingTree(ctx context.Context) (*source.Tree, error) {
	if !c.InGit {
		return directory.ReadRepository(c.Root)
	}
	listing, err := c.git.text(ctx, "ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	tree, blobs := source.NewTree(nil), c.newBlobs(ctx)
	tree.ExplainWith(c.explainIgnored)
	converted := sync.OnceValues(func() (map[string]bool, error) { return c.convertedFiles(ctx) })
	isRealDir := realDirs(c.Root)
	objects := map[string]string{}
	for _, record := range records(listing) {
		tag, name, _ := strings.Cut(record, " ")
		var staged []string // mode, object, stage
		if tag != "?" {
			var entry string
			entry, name, _ = strings.Cut(name, "\t")
			staged = strings.Fields(entry)
		}
		name = path.Clean(name)
		info, err := os.Lstat(filepath.Join(c.Root, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) { // it would pass for deleted
			return nil, fmt.Errorf("%s cannot be read: %w", path.Join(c.prefix, name), errors.Unwrap(err))
		}
		switch onDisk := err == nil && isRealDir(path.Dir(name)); {
		case !onDisk && tag == "S": // outside a sparse checkout, yet part of the next commit
			c.addEntry(ctx, tree, blobs, staged[0], staged[1], name)
		case !onDisk:
		case info.Mode()&fs.ModeSymlink != 0:
			tree.AddSymlink(name)
		case info.IsDir() && len(staged) > 0 && staged[0] == submoduleMode:
			tree.AddSubmodule(name, c.submoduleOnDisk(ctx, name, staged[1]))
		case info.Mode().IsRegular():
			load := asCommitted(directory.Loader(filepath.Join(c.Root, name), info), name, converted)
			tree.Add(name, source.LazyFile(path.Join(c.prefix, name), directory.IsExecutable(info), load))
			if len(staged) > 0 {
				objects[name] = staged[1]
			}
		}
	}
	return c.withPointers(ctx, tree, blobs, objects)
}

func (c *Checkout) explainIgnored(name string) string {
	if info, err := os.Lstat(filepath.Join(c.Root, name)); err != nil {
		return ""
	} else if info.IsDir() {
		return "the directory holds no file that Git would commit"
	}
	return "Git ignores it"
}

// realDirs returns a test for directories that are reached through no link.
func realDirs(root string) func(dir string) bool {
	known := map[string]bool{".": true}
	var isReal func(string) bool
	isReal = func(dir string) bool {
		if _, seen := known[dir]; !seen {
			info, err := os.Lstat(filepath.Join(root, dir))
			known[dir] = err == nil && info.IsDir() && isReal(path.Dir(dir))
		}
		return known[dir]
	}
	return isReal
}

// asCommitted undoes the CRLF line ends that Git would undo on commit.
func asCommitted(load func() ([]byte, error), name string, converted func() (map[string]bool, error)) func() ([]byte, error) {
	return func() ([]byte, error) {
		data, err := load()
		if err != nil || !bytes.Contains(data, []byte("\r\n")) {
			return data, err
		}
		names, err := converted()
		if names[name] {
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		return data, err
	}
}

func (c *Checkout) convertedFiles(ctx context.Context) (map[string]bool, error) {
	setting, settingErr := c.git.optional(ctx, "config", "--type=bool-or-str", "core.autocrlf")
	listing, err := c.git.text(ctx, "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard")
	converted := map[string]bool{}
	for _, record := range records(listing) {
		state, name, _ := strings.Cut(record, "\t")
		inGit, attributes, _ := strings.Cut(state, "attr/")
		attributes = strings.TrimSpace(attributes)
		isAutomatic := setting == "true" || setting == "input"
		bySetting := attributes == "" && isAutomatic
		automatic := bySetting || strings.HasPrefix(attributes, "text=auto")
		leftAlone := strings.Contains(inGit, "i/crlf") || strings.Contains(inGit, "i/mixed") || strings.Contains(inGit, "w/-text")
		converted[name] = strings.HasPrefix(attributes, "text")
		if automatic {
			converted[name] = !leftAlone
		}
	}
	return converted, errors.Join(settingErr, err)
}
