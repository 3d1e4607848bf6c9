// Package discover reads the YAML in a source to say where to look: which
// directories may be clusters, which files a kustomize build reads, and what
// those files declare. It builds nothing, so what it finds is no output.
package discover

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"sync"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// maxValues bounds the memory that parsing one file takes.
const maxValues = 1_500_000

// Index parses each distinct file once, whichever source it is in. The zero
// value is ready, and it is safe for concurrent use.
type Index struct {
	documents      memo[[]any]
	kustomizations memo[*kustomizationFile]
}

func (x *Index) parse(data []byte) ([]any, error) {
	return x.documents.do(data, func() ([]any, error) {
		values := 0
		for _, mark := range []string{"\n", ",", "[", "{", "- "} {
			values += bytes.Count(data, []byte(mark))
		}
		if values > maxValues {
			return nil, fmt.Errorf("%w: more than %d lines and values", manifest.ErrLimit, maxValues)
		}
		return manifest.Documents(data)
	})
}

// mentions returns the objects of a file if its text has the marker, which spares parsing most files.
func (x *Index) mentions(fsys fs.FS, name, marker string) (objects []manifest.Object, broken bool) {
	data, err := fs.ReadFile(fsys, name)
	if err != nil || !bytes.Contains(manifest.UTF8(data), []byte(marker)) {
		return nil, false
	}
	documents, err := x.parse(data)
	objects, _ = manifest.Objects(documents) // the build that reads the file reports it
	return objects, err != nil
}

// memo holds one result for each distinct content.
type memo[V any] struct{ results sync.Map }

func (m *memo[V]) do(content []byte, compute func() (V, error)) (V, error) {
	once, _ := m.results.LoadOrStore(sha256.Sum256(content), sync.OnceValues(compute))
	return once.(func() (V, error))() //nolint:forcetypeassert // nothing else is stored
}
