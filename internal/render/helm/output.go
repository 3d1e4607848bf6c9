package helm

import (
	"bytes"
	"cmp"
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

// documentsOf reads a large part once in a run, since most are the same in every render of a chart.
func (h *Renderer) documentsOf(parts []part) ([]document, error) {
	const large = 16 << 10
	all, err := parallel.Map(runtime.GOMAXPROCS(0), parts, func(p part) ([]document, error) {
		if len(p.text) < large {
			return p.documents()
		}
		return h.largeParts.Do(cache.KeyOf("part", p.template, cache.Sum(p.text)), p.documents)
	})
	return slices.Concat(all...), err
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
