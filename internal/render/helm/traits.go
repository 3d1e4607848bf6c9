package helm

import (
	"bytes"
	"path"
	"runtime"
	"slices"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/model"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/parallel"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

const deepestArchive = 4

// traits are what a chart's text says it may depend on, besides its values.
type traits struct {
	model.Traits
	Chance bool // or the clock
	Action bool // whether this is an install or an upgrade
	// OutsideSchema is true if a schema may refer to another file.
	OutsideSchema bool
}

func (t traits) or(other traits) traits {
	return traits{
		Traits:        t.Or(other.Traits),
		Chance:        t.Chance || other.Chance,
		Action:        t.Action || other.Action,
		OutsideSchema: t.OutsideSchema || other.OutsideSchema,
	}
}

// fileKind is all that a file's traits depend on.
type fileKind struct {
	sum  cache.Key
	base string
}

func (h *Renderer) traitsOfChart(c *Chart) traits {
	found, _ := h.traits.Do(fileKind{sum: c.sum}, func() (traits, error) {
		key := h.Kit.OwnKey(cache.KeyOf("traits", c.sum))
		var found traits
		if !h.Kit.Recall(key, &found) {
			found = h.traitsOf(c.files, 0)
			h.Kit.Remember(key, found)
		}
		return found, nil
	})
	return found
}

func (h *Renderer) traitsOf(files map[string]*source.File, depth int) traits {
	ofEach, _ := parallel.Map(runtime.GOMAXPROCS(0), manifest.SortedKeys(files), func(name string) (traits, error) { // none fails
		kind := fileKind{files[name].Sum(), path.Base(name)}
		return h.traits.Do(kind, func() (traits, error) { return h.traitsOfFile(kind.base, files[name], depth), nil })
	})
	var all traits
	for _, found := range ofEach {
		all = all.or(found)
	}
	return all
}

func (h *Renderer) traitsOfOne(name string, file *source.File) traits {
	return h.traitsOf(map[string]*source.File{name: file}, 0)
}

func (h *Renderer) traitsOfFile(base string, file *source.File, depth int) traits {
	data, _ := file.Read() // staging the chart reports it
	switch {
	case base == schemaFile:
		return traits{OutsideSchema: refersOutside(data)}
	case base == chartFile:
		return traits{Traits: model.Traits{KubeVersion: bytes.Contains(data, []byte("kubeVersion"))}}
	case path.Ext(base) == ".md":
		return traits{}
	case path.Ext(base) != ".tgz":
		return textTraits(data)
	}
	if tree, err := source.Unpack(data); err == nil && depth < deepestArchive {
		return h.traitsOf(tree.Files("."), depth+1)
	}
	return traits{Traits: model.UnknownTraits(), Chance: true, Action: true, OutsideSchema: true}
}

func textTraits(data []byte) traits {
	mentions := func(word string) bool { return bytes.Contains(data, []byte(word)) }
	found := traits{Traits: model.TraitsOf(data), Action: mentionsAction(data)}
	if mentions("{{") {
		readsClock := mentions("now") && !bytes.Equal(rewriteCalls(data, shiftClock), data)
		found.Chance = readsClock || slices.ContainsFunc([]string{
			"randAlpha", "randNumeric", "randAscii", "randBytes", "randInt", "uuidv4", "shuffle", "genCA", "genPrivateKey",
			"genSelfSigned", "genSignedCert", "htpasswd", "bcrypt", "encryptAES", "| ago", "(ago ",
		}, mentions)
	}
	return found
}
