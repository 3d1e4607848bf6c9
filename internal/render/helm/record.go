package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	quickgzip "github.com/klauspost/compress/gzip"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// This file weighs the record that Helm keeps of a release: JSON, compressed, and then in base64.

// record has what matters to the size. Helm leaves out subcharts, and encodes each file in base64.
type record struct {
	Files    []recordedFile
	Defaults manifest.Object
	Config   map[string]any
	Manifest string
}

type recordedFile struct {
	Name string
	Data []byte
}

// recordSize is 0 for a record that is far below the limit, since the best compression takes long.
func recordSize(files map[string]*source.File, values map[string]any, parts []part) int {
	const farBelow = manifest.MaxDataSize * 9 / 10
	r := record{Config: values, Manifest: withoutCRDsDir(parts)}
	size := len(r.Manifest)
	for _, name := range manifest.SortedKeys(files) {
		if data, err := files[name].Read(); err == nil && name != valuesFile && !strings.HasPrefix(name, "charts/") {
			r.Files = append(r.Files, recordedFile{name, data})
			size += base64.StdEncoding.EncodedLen(len(data))
		}
	}
	config, _ := json.Marshal(values) // it is plain data
	if base64.StdEncoding.EncodedLen(size+len(config)) < farBelow {
		return 0
	}
	if files[valuesFile] != nil {
		r.Defaults, _ = files[valuesFile].DecodeMap() // helm has read it
	}
	text, _ := json.Marshal(r)
	// This packs less well than Helm does, in a fraction of the time.
	const quickLevel = 4
	if packedSize(text, func(w io.Writer) (io.WriteCloser, error) { return quickgzip.NewWriterLevel(w, quickLevel) }) < farBelow {
		return 0
	}
	return packedSize(text, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, gzip.BestCompression) })
}

func withoutCRDsDir(parts []part) string {
	var kept strings.Builder
	for _, p := range parts {
		if !manifest.InCRDsDir(p.template) {
			kept.WriteString(p.template)
			kept.Write(p.text)
		}
	}
	return kept.String()
}

func packedSize(text []byte, newWriter func(io.Writer) (io.WriteCloser, error)) int {
	var packed bytes.Buffer
	zipped, _ := newWriter(&packed) // the level is valid, and a buffer takes all
	_, _ = zipped.Write(text)
	_ = zipped.Close()
	return base64.StdEncoding.EncodedLen(packed.Len())
}
