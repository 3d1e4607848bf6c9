package fetch

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

func TestCheckAddress(t *testing.T) {
	for _, c := range []struct {
		addresses          string
		trusted, untrusted error
	}{
		{"8.8.8.8 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 100.128.0.1 172.32.0.1", nil, nil},
		{"127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.200 fd00:ec2::254 168.63.129.16", nil, ErrPrivate},
		{"::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ::10.0.0.1 198.18.0.1 255.255.255.255 239.1.1.1", nil, ErrPrivate},
		{"169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fe80::1%eth0", ErrLinkLocal, ErrLinkLocal},
	} {
		for text := range strings.FieldsSeq(c.addresses) {
			address := netip.MustParseAddr(text)
			if trusted, untrusted := CheckAddress(address, false), CheckAddress(address, true); !errors.Is(trusted, c.trusted) || !errors.Is(untrusted, c.untrusted) {
				t.Errorf("%s: got %v, and untrusted %v", text, trusted, untrusted)
			}
		}
	}
}

func TestTrustLearnsUntilItIsSealed(t *testing.T) {
	var everything *Trust
	trust := &Trust{}
	trust.Allows("https://example.com/a/")
	trust.Seal()
	for address, want := range map[string]bool{
		"https://example.com/a": true, "https://example.com/a/b": false, "http://example.com/a": false, "https://inner:80/@example.com/a": false,
	} {
		trust.Allows(address) // which must not teach it
		if trust.Allows(address) != want || !everything.Allows(address) {
			t.Errorf("%s: want %t", address, want)
		}
	}
}
