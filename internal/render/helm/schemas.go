package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/lists"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch/schemastore"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/tools"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/tempfs"
)

// This file fetches what a chart's schemas refer to, so that helm makes no request, and gives the same answer offline.

const (
	copiesDir = "schemas"
	maxCopies = 500
)

// schemas is what helm needs in order to validate a chart's values with no network. The zero value is for a chart that needs nothing.
type schemas struct {
	// chart has the chart's files, with any subchart that has such a schema unpacked. Its schemas refer to copiesURL.
	chart map[string]*source.File
	// copies has what they refer to, by its name there.
	copies map[string][]byte
	// unfetched says why each missing copy is missing. That matters only if the values lead helm to it.
	unfetched  map[string]error
	readsFiles bool
	sum        cache.Key
}

func (h *Renderer) schemasOf(ctx context.Context, chart *Chart) schemas {
	found, _ := h.schemas.Do(chart.sum, func() (schemas, error) {
		s := schemas{chart: h.unpacked(chart.files, 0), copies: map[string][]byte{}, unfetched: map[string]error{}}
		var urls []string
		for name, file := range s.chart {
			if data, err := file.Read(); err == nil && path.Base(name) == schemaFile {
				local := localise(data, "")
				s.chart[name] = source.NewFile(local.text)
				s.readsFiles = s.readsFiles || local.readsFiles
				urls = append(urls, local.urls...)
			}
			s.readsFiles = s.readsFiles || isSubchartArchive(name) && h.traitsOfOne(name, file).OutsideSchema
		}
		h.fetchCopies(ctx, &s, urls)
		sums := map[string]cache.Key{}
		for name, text := range s.copies {
			sums[name] = cache.Sum(text)
		}
		s.sum = cache.KeyOf("schemas", sums)
		return s, nil
	})
	return found
}

// fetchCopies also fetches what the copies refer to.
func (h *Renderer) fetchCopies(ctx context.Context, s *schemas, urls []string) {
	seen := map[string]bool{}
	for len(urls) > 0 && !s.readsFiles {
		round := lists.Set(urls)
		round = slices.DeleteFunc(round, func(address string) bool { return seen[address] })
		if len(seen)+len(round) > maxCopies {
			for _, address := range round {
				s.unfetched[copyName(address)] = fmt.Errorf("%w: it refers to more than %d files", manifest.ErrLimit, maxCopies)
			}
			return
		}
		texts, errs := make([][]byte, len(round)), make([]error, len(round))
		tools.Each(h.Kit, round, func(i int, address string) { texts[i], errs[i] = schemastore.Fetch(ctx, h.Fetcher, address) })
		urls = nil
		for i, address := range round {
			seen[address] = true
			if errs[i] != nil {
				s.unfetched[copyName(address)] = errs[i]
				continue
			}
			local := localise(texts[i], address)
			s.copies[copyName(address)] = local.text
			s.readsFiles = s.readsFiles || local.readsFiles
			urls = append(urls, local.urls...)
		}
	}
}

func isSubchartArchive(name string) bool {
	return path.Ext(name) == ".tgz" && path.Base(path.Dir(name)) == "charts"
}

// unpacked replaces each archive of a subchart whose schema refers outside with its files.
func (h *Renderer) unpacked(files map[string]*source.File, depth int) map[string]*source.File {
	all := maps.Clone(files)
	for name, file := range files {
		if !isSubchartArchive(name) || depth == deepestArchive || !h.traitsOfOne(name, file).OutsideSchema {
			continue
		}
		subchart, err := unpackChart(file)
		if err != nil { // helm reports it
			continue
		}
		delete(all, name)
		for inner, file := range h.unpacked(subchart.files, depth+1) {
			all[path.Join(strings.TrimSuffix(name, ".tgz"), inner)] = file
		}
	}
	return all
}

// stage writes the copies, and returns the files with their schemas pointed at those.
func (s schemas) stage(dir *tempfs.Dir, files map[string]*source.File) (map[string]*source.File, error) {
	if s.chart == nil {
		return files, nil
	}
	files = maps.Clone(files)
	for name, file := range files {
		if data, err := file.Read(); err == nil && path.Base(name) == schemaFile {
			files[name] = source.NewFile(pointedInto(dir, data))
		}
	}
	return files, writeCopies(dir, s.copies)
}

func writeCopies(dir *tempfs.Dir, copies map[string][]byte) error {
	var errs []error
	for name, text := range copies {
		errs = append(errs, dir.WriteFile(path.Join(copiesDir, name), pointedInto(dir, text), 0o600))
	}
	return errors.Join(errs...)
}

func pointedInto(dir *tempfs.Dir, schema []byte) []byte {
	copies := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir.Path(), copiesDir)) + "/"}
	return bytes.ReplaceAll(schema, []byte(copiesURL), []byte(copies.String()))
}

// missedIn says why a copy is missing that helm's message names, or returns "".
func (s schemas) missedIn(stderr string) string {
	for _, name := range manifest.SortedKeys(s.unfetched) {
		if strings.Contains(stderr, name) {
			return s.unfetched[name].Error()
		}
	}
	return ""
}
