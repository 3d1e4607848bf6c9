package rehearsal

import (
	"net/netip"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/rehearsal/apiserver"
)

// addressBook moves the addresses of Services into this server's ranges. Equal ones stay equal.
type addressBook map[netip.Addr]netip.Addr

func (book addressBook) localise(object manifest.Object) manifest.Object {
	if !object.ID().Is("", "Service") {
		return object
	}
	return object.MapLeaves(func(path []string, leaf any) any {
		address, err := netip.ParseAddr(manifest.Scalar(leaf))
		if err != nil || len(path) < 2 || !strings.HasPrefix(path[1], "clusterIP") {
			return leaf
		}
		if _, known := book[address]; !known {
			// The server hands out the start of a range last.
			local := netip.MustParsePrefix(map[bool]string{true: apiserver.ServiceRange4, false: apiserver.ServiceRange6}[address.Is4()]).Addr()
			for range 2 + len(book) {
				local = local.Next()
			}
			book[address] = local
		}
		return book[address].String()
	})
}
