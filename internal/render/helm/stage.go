package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// This file puts a chart into helm's private directory.

// files are those of the chart as this render needs them.
func (r release) files() map[string]*source.File {
	files := maps.Clone(r.chart.files)
	if r.schemas.chart != nil {
		files = maps.Clone(r.schemas.chart)
	}
	if kept := r.chart.presentDependencies(); len(kept) < len(r.chart.metadata.List("dependencies")) {
		metadata, _ := files[chartFile].DecodeMap() // it was read with the chart
		files[chartFile] = source.NewFile(manifest.Encode(metadata.With(kept, "dependencies")))
	}
	isRewritten := r.variant != asWritten || r.withoutChecks
	for name, file := range files {
		switch data, err := file.Read(); {
		case err != nil: // staging the chart reports it
		case manifest.InCRDsDir(name) && bytes.Contains(data, []byte("---\n# Source: ")):
			// Helm prints such a file as it is, and its comments would pass for Helm's own.
			files[name] = source.NewFile(bytes.ReplaceAll(data, []byte("---\n# Source: "), []byte("---\n# source: ")))
		case isRewritten && strings.Contains("/"+name, "/templates/"):
			files[name] = source.NewFile(rewriteCalls(data, r.rewrite))
		}
	}
	if r.guard != "" {
		addGuard(files, r.guard)
	}
	return files
}

// rewrite is what a word of a template becomes for this render.
func (r release) rewrite(word string) string {
	switch {
	case r.withoutChecks && word == "fail":
		return "and ``"
	case r.withoutChecks && word == "required": // and gives its last argument
		return "and"
	case r.variant == asWritten:
		return word
	}
	return r.variant.rewrite(word)
}

// stage writes the values, the files and what their schemas refer to. It returns the chart's path for helm.
func (r release) stage(dir *tempfs.Dir, files map[string]*source.File) (chart string, err error) {
	files, err = r.schemas.stage(dir, files)
	if err = errors.Join(err, dir.WriteFile(valuesFile, r.values, 0o600)); err != nil {
		return "", err
	}
	if !r.chart.isPackaged {
		tree := source.NewTree(files)
		return "./chart", dir.Copy("chart", tree, tree.Names()...)
	}
	archive, err := pack(files)
	if err != nil {
		return "", err
	}
	return "./chart.tgz", dir.WriteFile("chart.tgz", archive, 0o600)
}

// pack does not compress, since helm unpacks it at once.
func pack(files map[string]*source.File) ([]byte, error) {
	const entryOverhead = 2048
	size := entryOverhead
	for name, file := range files {
		data, err := file.Read()
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: name, Err: err}
		}
		size += len(data) + entryOverhead
	}
	archive := bytes.NewBuffer(make([]byte, 0, size))
	zipped, _ := gzip.NewWriterLevel(archive, gzip.NoCompression) // the level is valid
	entries := tar.NewWriter(zipped)
	for _, name := range manifest.SortedKeys(files) {
		data, _ := files[name].Read() // it was read above
		if err := entries.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: "chart/" + name, Size: int64(len(data))}); err != nil {
			return nil, err
		}
		if _, err := entries.Write(data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(entries.Close(), zipped.Close())
	return archive.Bytes(), err
}
