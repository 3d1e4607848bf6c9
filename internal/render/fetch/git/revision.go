package git

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // Git names objects by it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/paths"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

// Revision returns the files of a commit, read through Git's plumbing with no worktree.
// An empty commit, as in a repository that has none yet, has no files.
// A YAML file that hashes the same in the tree from similar, if given, is shared and not read from Git.
func (c *Checkout) Revision(ctx context.Context, commit string, similar func() (*source.Tree, error)) (*source.Tree, error) {
	if commit == "" {
		return source.NewTree(nil), nil
	}
	listing, err := c.readObjects(ctx, nil, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	return c.listed(ctx, string(listing), 2, similar)
}

// Staged returns the files of the index, like Revision. A hook may be given an index of its own.
func (c *Checkout) Staged(ctx context.Context, similar func() (*source.Tree, error)) (*source.Tree, error) {
	if !c.InGit {
		return nil, fmt.Errorf("%s is not in a Git repository, so nothing is staged", c.Root)
	}
	git := c.git
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		git = git.with("GIT_INDEX_FILE=" + index)
	}
	listing, err := git.run(ctx, nil, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	return c.listed(ctx, string(listing), 1, similar)
}

// listed reads the files of a listing, whose records have the mode first and the object in this column.
func (c *Checkout) listed(ctx context.Context, listing string, column int, similar func() (*source.Tree, error)) (tree *source.Tree, err error) {
	tree = source.NewTree(nil)
	known := source.NewTree(nil)
	blobs := c.newBlobs(ctx)
	if similar != nil {
		if known, err = similar(); err != nil {
			return nil, err
		}
		// Each is needed below, and they are read sooner side by side.
		yaml := slices.DeleteFunc(known.Names(), func(name string) bool { return !paths.IsYAMLFile(name) })
		tools.Each(c.git.kit, yaml, func(_ int, name string) { known.Sum(name) })
	}
	for _, record := range records(listing) {
		entry, name, _ := strings.Cut(record, "\t")
		switch fields := strings.Fields(entry); {
		case len(fields) != 3 || !fs.ValidPath(name):
		case fields[0] == "100644" && paths.IsYAMLFile(name) && isBlob(known.File(name), fields[column]):
			tree.Add(name, known.File(name))
		default:
			c.addEntry(ctx, tree, blobs, fields[0], fields[column], name)
			if !paths.IsYAMLFile(name) {
				preferSimilar(tree, name, known.File(name), fields[column])
			}
		}
	}
	// Unreadable YAML must be an error here, or the search for clusters would take it for none.
	if yaml := blobs.groups[""]; yaml != nil && !c.readWhole {
		_, err = yaml.content()
	}
	return tree, err
}

// preferSimilar spares Git the reading of a file that turns out to be the same in the working tree.
func preferSimilar(tree *source.Tree, name string, similar *source.File, object string) {
	own := tree.File(name)
	if own == nil || similar == nil {
		return
	}
	tree.Add(name, source.LazyFile(own.Origin, own.Executable, func() ([]byte, error) {
		if isBlob(similar, object) {
			return similar.Read()
		}
		return own.Read()
	}))
}

func isBlob(f *source.File, object string) bool {
	if f == nil || f.Executable {
		return false
	}
	data, err := f.Read()
	hash := sha1.New() //nolint:gosec // Git's choice
	if len(object) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == object
}

func (c *Checkout) addEntry(ctx context.Context, tree *source.Tree, blobs *blobs, mode, object, name string) {
	switch mode {
	case symlinkMode:
		tree.AddSymlink(name)
	case submoduleMode:
		tree.AddSubmodule(name, c.submoduleAt(ctx, name, object))
	default:
		tree.Add(name, source.LazyFile(path.Join(c.prefix, name), mode == "100755", blobs.loader(name, object)))
	}
}

// readObjects runs a command that reads objects. A partial clone may lack
// some; those are fetched into a private directory, so that .git stays as it is.
func (c *Checkout) readObjects(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	if borrowing := c.borrowing.Load(); borrowing != nil {
		return borrowing.run(ctx, stdin, args...)
	}
	out, err := c.git.run(ctx, stdin, args...)
	_, failed := errors.AsType[*runner.ExitError](err)
	if lacking := slices.Contains(args, "--batch-check") && bytes.Contains(out, []byte(" missing\n")); !failed && !lacking {
		return out, err
	}
	if promisor, _ := c.git.optional(ctx, "config", "--get-regexp", `^remote\..*\.promisor$`); promisor == "" {
		return out, err
	}
	if c.Offline {
		return nil, fmt.Errorf("%w: it is a partial clone, and --offline forbids fetching the files of the baseline", source.ErrIncomplete)
	}
	if _, err := c.privateObjects(ctx); err != nil {
		return nil, err
	}
	return c.readObjects(ctx, stdin, args...)
}

// privateObjects returns a git that reads the checkout's objects, and writes new ones elsewhere. All later reads go through it.
func (c *Checkout) privateObjects(ctx context.Context) (gitDir, error) {
	objects, err := c.git.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return gitDir{}, err
	}
	dir, err := c.git.kit.Workspace.NewDir()
	if err != nil {
		return gitDir{}, err
	}
	borrowing := c.git.with("GIT_OBJECT_DIRECTORY="+dir.Path(), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(objects))
	if !c.Offline {
		borrowing = borrowing.with("GIT_NO_LAZY_FETCH=0", allowedProtocols)
	}
	c.borrowing.CompareAndSwap(nil, &borrowing)
	return *c.borrowing.Load(), nil
}

// blobs reads a revision's files in groups, since each read starts two processes:
// all YAML at once, and anything else with the rest of its directory.
type blobs struct {
	read      func(objects []string) (map[string][]byte, error)
	groups    map[string]*blobGroup
	allAtOnce bool
}

type blobGroup struct {
	objects []string
	content func() (map[string][]byte, error)
}

func (c *Checkout) newBlobs(ctx context.Context) *blobs {
	return &blobs{allAtOnce: c.readWhole, groups: map[string]*blobGroup{}, read: func(objects []string) (map[string][]byte, error) {
		content, err := c.readBlobs(ctx, objects)
		if err != nil && !errors.Is(err, source.ErrIncomplete) {
			err = fmt.Errorf("%w: %w", source.ErrIncomplete, err)
		}
		return content, err
	}}
}

func (b *blobs) loader(name, object string) func() ([]byte, error) {
	key := path.Dir(name)
	if paths.IsYAMLFile(name) || b.allAtOnce {
		key = ""
	}
	group := b.groups[key]
	if group == nil {
		group = &blobGroup{}
		group.content = sync.OnceValues(func() (map[string][]byte, error) { return b.read(group.objects) })
		b.groups[key] = group
	}
	group.objects = append(group.objects, object)
	return func() ([]byte, error) {
		content, err := group.content()
		data, ok := content[object]
		if err == nil && !ok {
			err = source.TooLarge()
		}
		return data, err
	}
}

// readBlobs leaves out the objects that are too large.
func (c *Checkout) readBlobs(ctx context.Context, objects []string) (map[string][]byte, error) {
	sizes, err := c.readObjects(ctx, []byte(strings.Join(objects, "\n")+"\n"), "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	content := map[string][]byte{}
	batches, room := [][]byte{nil}, source.MaxFileSize
	for line := range strings.Lines(string(sizes)) {
		object, size, err := blobHeader(line)
		if err != nil {
			return nil, err
		}
		if _, seen := content[object]; seen || size > source.MaxFileSize {
			continue
		}
		if room -= size; room < 0 {
			batches, room = append(batches, nil), source.MaxFileSize-size
		}
		content[object] = nil
		batches[len(batches)-1] = append(batches[len(batches)-1], object+"\n"...)
	}
	for _, batch := range batches {
		out, err := c.readObjects(ctx, batch, "cat-file", "--batch")
		for err == nil && len(out) > 0 {
			out, err = takeBlob(out, content)
		}
		if err != nil {
			return nil, err
		}
	}
	return content, nil
}

func takeBlob(out []byte, content map[string][]byte) (rest []byte, err error) {
	header, rest, _ := bytes.Cut(out, []byte("\n"))
	object, size, err := blobHeader(string(header))
	if err != nil {
		return nil, err
	}
	if size >= len(rest) {
		return nil, fmt.Errorf("git cut the object %s short", object)
	}
	content[object] = rest[:size:size]
	return rest[size+1:], nil
}

func blobHeader(line string) (object string, size int, err error) {
	if fields := strings.Fields(line); len(fields) == 3 {
		if size, err := strconv.Atoi(fields[2]); err == nil && size >= 0 {
			return fields[0], size, nil
		}
	}
	return "", 0, fmt.Errorf("git cannot read an object: %s", strings.TrimSpace(line))
}

// FileAt is one file of a commit, or nil if it cannot be read.
func (c *Checkout) FileAt(ctx context.Context, commit, name string) []byte {
	data, _ := c.readObjects(ctx, nil, "cat-file", "blob", commit+":"+name)
	return data
}
