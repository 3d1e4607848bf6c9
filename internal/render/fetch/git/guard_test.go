package git

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func TestPinned(t *testing.T) {
	addresses := []netip.Addr{netip.MustParseAddr("::ffff:192.0.2.1"), netip.MustParseAddr("2001:db8::1")}
	const stays = "http.followRedirects false"
	for address, want := range map[string]string{
		"https://git.example.com/a":     stays + " http.curloptResolve git.example.com:443:192.0.2.1,[2001:db8::1]",
		"http://git.example.com:8080/a": stays + " http.curloptResolve git.example.com:8080:192.0.2.1,[2001:db8::1]",
		"https://192.0.2.1/a":           stays,
		"https://0x7f.1/a":              "",
		"https://2130706433/a":          "",
	} {
		parsed, _ := url.Parse(address)
		if got, err := pinned(parsed, addresses); strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
}
