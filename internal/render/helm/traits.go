package helm

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// traits are what a chart's text says it may depend on, besides its values.
type traits struct {
	capabilities bool
	chance       bool // or the clock
	action       bool // whether this is an install or an upgrade
	lookup       bool // objects of the cluster, which are never found here
	remoteSchema bool
	fileSchema   bool // a schema refers to a file on this machine, or to something else that is never loaded
}

func (t traits) or(other traits) traits {
	return traits{
		capabilities: t.capabilities || other.capabilities,
		chance:       t.chance || other.chance,
		action:       t.action || other.action,
		lookup:       t.lookup || other.lookup,
		remoteSchema: t.remoteSchema || other.remoteSchema,
		fileSchema:   t.fileSchema || other.fileSchema,
	}
}

func (h *Renderer) traitsOf(files map[string]*source.File, depth int) traits {
	const deepest = 4 // of archives in archives
	var all traits
	for name, file := range files {
		isSchema := path.Base(name) == "values.schema.json"
		found, _ := h.traits.Do(fileKind{file.Sum(), path.Ext(name), isSchema}, func() (traits, error) {
			data, _ := file.Read() // staging the chart reports it
			switch {
			case isSchema:
				return schemaTraits(data).or(textTraits(data)), nil
			case path.Ext(name) == ".md":
				return traits{}, nil
			case path.Ext(name) != ".tgz":
				return textTraits(data), nil
			}
			if tree, err := source.Unpack(data); err == nil && depth < deepest {
				return h.traitsOf(tree.Files("."), depth+1), nil
			}
			return traits{capabilities: true, chance: true, action: true, lookup: true, fileSchema: true}, nil
		})
		all = all.or(found)
	}
	return all
}

func textTraits(data []byte) traits {
	mentions := func(word string) bool { return bytes.Contains(data, []byte(word)) }
	found := traits{capabilities: mentions("Capabilities"), action: mentions("IsInstall") || mentions("IsUpgrade")}
	if mentions("{{") {
		found.lookup = mentions("lookup")
		readsClock := mentions("now") && !bytes.Equal(rewriteCalls(data, shiftClock), data)
		found.chance = readsClock || slices.ContainsFunc([]string{
			"randAlpha", "randNumeric", "randAscii", "randBytes", "randInt", "uuidv4", "shuffle", "genCA", "genPrivateKey",
			"genSelfSigned", "genSignedCert", "htpasswd", "bcrypt", "encryptAES", "| ago", "(ago ",
		}, mentions)
	}
	return found
}

func refersOutside(key, target string) bool {
	switch {
	case target == "" || target[0] == '#':
		return false
	case key == "$schema":
		return !strings.Contains(target, "//json-schema.org/")
	}
	return strings.HasPrefix(key, "$") && strings.HasSuffix(strings.ToLower(key), "ref")
}

// isFetchable holds for a URL of the web that does not spell out a link-local address.
func isFetchable(reference string) bool {
	parsed, err := url.Parse(reference)
	if err != nil || !strings.HasPrefix(reference, "http") {
		return false
	}
	address, err := netip.ParseAddr(parsed.Hostname())
	return err != nil || fetch.CheckAddress(address, false) == nil
}

// schemaTraits finds the references that Helm's validator would load.
func schemaTraits(data []byte) traits {
	var document any
	var found traits
	var visit func(value any, remoteBase bool)
	visit = func(value any, remoteBase bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item, remoteBase)
			}
		case map[string]any:
			if id, ok := value["$id"].(string); ok && strings.Contains(id, ":") {
				remoteBase = isFetchable(id)
			}
			for key, field := range value {
				target, _ := field.(string)
				if refersOutside(key, target) {
					followsBase := remoteBase && !strings.Contains(target, ":")
					isRemote := followsBase || isFetchable(target)
					found = found.or(traits{remoteSchema: isRemote, fileSchema: !isRemote})
				}
				visit(field, remoteBase)
			}
		}
	}
	if json.Unmarshal(data, &document) == nil {
		visit(document, false)
	}
	return found
}
