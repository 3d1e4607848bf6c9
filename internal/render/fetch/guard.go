package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// This file keeps requests away from addresses that they must not reach.

// The reasons for which an address is not asked.
var (
	ErrLinkLocal = errors.New("its host has a link-local address, and those are never fetched")
	ErrPrivate   = errors.New("its host has a private or loopback address")
)

// CheckAddress refuses a link-local address, where clouds hand out a machine's credentials. For an untrusted URL it allows only a public one.
func CheckAddress(address netip.Addr, untrusted bool) error {
	address = innerAddress(address.WithZone(""))
	switch {
	case address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast():
		return ErrLinkLocal
	case untrusted && !isPublic(address):
		return ErrPrivate
	}
	return nil
}

func within(address netip.Addr, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// innerAddress is the IPv4 address that a mapped, NAT64 or 6to4 address leads to.
func innerAddress(address netip.Addr) netip.Addr {
	bytes := address.As16()
	switch {
	case within(address, "64:ff9b::/96"):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case within(address, "2002::/16"):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return address.Unmap()
}

func isPublic(address netip.Addr) bool {
	// These are reserved, or shared within a provider. The single address is the host of an Azure machine.
	const inner = "0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 ::/96 64:ff9b:1::/48 2001::/32 fec0::/10"
	return address.IsGlobalUnicast() && !address.IsPrivate() && !within(address, inner)
}

// CheckHost looks a host up for a request that something else will make, and returns its addresses.
// A name that only a proxy or SSH can resolve passes, unless it is untrusted.
func (c *Client) CheckHost(ctx context.Context, host string, untrusted bool) ([]netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil && untrusted {
		return nil, fmt.Errorf("its host %s cannot be looked up", host)
	}
	for _, address := range addresses {
		if err := c.checkAddress(netip.AddrPortFrom(address, 0), untrusted); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

func (c *Client) checkAddress(to netip.AddrPort, untrusted bool) error {
	if c.CheckAddress != nil {
		return c.CheckAddress(to, untrusted)
	}
	return CheckAddress(to.Addr(), untrusted)
}

// guardedDialer checks the very address that it connects to, so neither a redirect nor a changing DNS answer gets past it.
func (c *Client) guardedDialer(untrusted bool) *net.Dialer {
	return &net.Dialer{Timeout: StallTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		parsed, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return c.checkAddress(parsed, untrusted)
	}}
}

// guardedTransport sends a request directly, or through the user's proxy. That may be private itself, so the request's host is checked in its place.
type guardedTransport struct {
	direct, proxied *http.Transport
	client          *Client
	untrusted       bool
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, err := t.proxied.Proxy(request); err == nil && proxy == nil {
		return t.direct.RoundTrip(request)
	}
	if _, err := t.client.CheckHost(request.Context(), request.URL.Hostname(), t.untrusted); err != nil {
		return nil, err
	}
	return t.proxied.RoundTrip(request)
}
