package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file gives the files of Git LFS as Flux gets them, which is as their pointers.

// usesLFS reports whether a .gitattributes of a listing names the filter, which spares most repositories a process.
func usesLFS(tree *source.Tree) bool {
	return slices.ContainsFunc(tree.Names(), func(name string) bool {
		if path.Base(name) != ".gitattributes" {
			return false
		}
		data, _ := tree.ReadFile(name) // Git could not read it either
		return bytes.Contains(data, []byte("filter=lfs"))
	})
}

// withPointers replaces each file of a working tree that Git LFS would keep elsewhere. staged has the objects of the index.
func (c *Checkout) withPointers(ctx context.Context, tree *source.Tree, blobs *blobs, staged map[string]string) (*source.Tree, error) {
	if !usesLFS(tree) {
		return tree, nil
	}
	listing, err := c.git.text(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":(attr:filter=lfs)")
	for _, name := range records(listing) {
		onDisk := tree.File(name)
		if onDisk == nil {
			continue
		}
		inIndex := func() ([]byte, error) { return nil, nil }
		if staged[name] != "" {
			inIndex = blobs.loader(name, staged[name])
		}
		tree.Add(name, source.LazyFile(onDisk.Origin, onDisk.Executable, func() ([]byte, error) { return asPointer(onDisk, inIndex) }))
	}
	return tree, err
}

func asPointer(onDisk *source.File, inIndex func() ([]byte, error)) ([]byte, error) {
	data, err := onDisk.Read()
	if err == nil && (len(data) == 0 || source.IsLFSPointer(data)) {
		return data, nil
	}
	committed, _ := inIndex() // without it, the pointer is made anew
	switch {
	case err != nil && source.IsLFSPointer(committed): // it is too large to read
		return committed, nil
	case err != nil:
		return nil, err
	case bytes.Equal(data, committed): // it was committed before the filter was set
		return data, nil
	}
	return fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", source.LFSPointerStart, sha256.Sum256(data), len(data)), nil
}
