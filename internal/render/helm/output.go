package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
)

// This file reads what helm printed.

// sourceMark starts the output of each template.
const sourceMark = "\n---\n# Source: "

// part is the output of one template, or one file of crds/.
type part struct {
	template string
	text     []byte
}

type document struct {
	Object   manifest.Object
	Template string // its path in the chart
	// Fault is what Helm lets pass but kustomize, and so helm-controller, does not.
	Fault string `json:",omitempty"`
}

func partsOf(stdout []byte) []part {
	var parts []part
	pieces := bytes.Split(stdout, []byte(sourceMark))
	first, isMarked := bytes.CutPrefix(pieces[0], []byte(sourceMark[1:]))
	if pieces[0] = first; !isMarked {
		pieces = pieces[1:]
	}
	for _, marked := range pieces {
		header, text, _ := bytes.Cut(marked, []byte("\n"))
		_, template, _ := strings.Cut(string(header), "/")
		parts = append(parts, part{template, text})
	}
	return parts
}

// parsed is the documents of a part. Large ones, such as CRDs, are mostly the same in every render of a chart and often in
// its next version. So they are read once, and stored apart under the hash of their text.
type parsed struct {
	Small []document `json:",omitempty"`
	Hash  string     `json:",omitempty"`
	large []document
}

func (t Templated) documents() []document {
	var all []document
	for _, p := range t.Parts {
		all = append(append(all, p.Small...), p.large...)
	}
	return all
}

func (h *Renderer) parse(parts []part) ([]parsed, error) {
	const large = 16 << 10
	return parallel.Map(runtime.GOMAXPROCS(0), parts, func(p part) (parsed, error) {
		if len(p.text) < large {
			small, err := p.documents()
			return parsed{Small: small}, err
		}
		hash := cache.Fingerprint(p.template + "\n" + string(p.text))
		documents, err := h.recall(hash)
		if err != nil {
			documents, err = h.parsedParts.Do(hash, func() ([]document, error) { return h.parseAndStore(p, hash) })
		}
		return parsed{Hash: hash, large: documents}, err
	})
}

func (h *Renderer) parseAndStore(p part, hash string) ([]document, error) {
	documents, err := p.documents()
	if err == nil {
		h.Kit.Background.Go(func() { h.Kit.Remember(h.partKey(hash), documents) })
	}
	return documents, err
}

func (h *Renderer) partKey(hash string) cache.Key { return h.Kit.OwnKey(cache.KeyOf("part", hash)) }

func (h *Renderer) recall(hash string) ([]document, error) {
	return h.storedParts.Do(hash, func() (documents []document, err error) {
		if !h.Kit.Recall(h.partKey(hash), &documents) {
			return nil, errors.New("the cache lacks a part of the output")
		}
		return documents, nil
	})
}

// Decode reads a stored Templated, and the parts that it refers to.
func (h *Renderer) Decode(data []byte) (output Templated, err error) {
	err = manifest.FromJSON(data, &output)
	for i, p := range output.Parts {
		if p.Hash != "" && err == nil {
			output.Parts[i].large, err = h.recall(p.Hash)
		}
	}
	return output, err
}

func (p part) documents() ([]document, error) {
	text := slices.Concat(p.text, []byte("\n"))
	fault := ""
	parsed, err := manifest.StrictDocuments(text)
	if err != nil {
		if !bytes.Contains(text, []byte("<<:")) { // strict decoding also refuses a legal override of a merge key
			fault = err.Error()
		}
		parsed, err = manifest.Documents(text)
	}
	objects, objectsErr := manifest.Objects(parsed)
	if err = cmp.Or(err, objectsErr); err != nil {
		return nil, fmt.Errorf("the output of %s: %s", p.template, err.Error())
	}
	var documents []document
	for _, object := range objects {
		documents = append(documents, document{object, p.template, fault})
	}
	return documents, nil
}
