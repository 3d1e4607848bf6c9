package git

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// git makes its own connections, so this file checks their addresses beforehand.

// guard refuses a host that must not be asked. For an untrusted URL, it also leaves git no choice of address:
// redirects are followed here, and git is then held to the addresses that were checked.
func (r *remoteGit) guard(ctx context.Context) error {
	parsed, _ := url.Parse(r.url) // CheckURL has parsed it
	if !r.login.Untrusted {
		_, err := r.CheckHost(ctx, parsed.Hostname(), false)
		return err
	}
	if parsed.Scheme == "ssh" {
		return errors.New("SSH would use this machine's keys")
	}
	final, err := r.followRedirects(ctx, parsed)
	if err != nil {
		return err
	}
	addresses, err := r.CheckHost(ctx, final.Hostname(), true)
	if err != nil {
		return err
	}
	if !fetch.SameOrigin(final, parsed) {
		r.login = source.Login{Untrusted: true}
	}
	r.url = final.String()
	r.settings, err = pinned(final, addresses)
	return err
}

// followRedirects returns the repository's URL at the end of any redirects. An answer that is no success is left for git to report.
func (r remoteGit) followRedirects(ctx context.Context, repository *url.URL) (*url.URL, error) {
	const refs = "/info/refs"
	client, err := r.HTTP(r.login)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, repository.JoinPath(refs).String()+"?service=git-upload-pack", nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fetch.WithoutRequest(err)
	}
	defer response.Body.Close()
	at := response.Request.URL
	return &url.URL{Scheme: at.Scheme, Host: at.Host, Path: strings.TrimSuffix(at.Path, refs)}, nil
}

// pinned gives the settings that hold git to these addresses of a URL's host.
func pinned(repository *url.URL, addresses []netip.Addr) ([]string, error) {
	settings := []string{"http.followRedirects", "false"}
	host := repository.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return settings, nil
	}
	// curl reads a name such as 0x7f.1 as an address, whatever DNS says of it.
	if !regexp.MustCompile(`^(?i)([a-z0-9-]+\.)+[a-z][a-z0-9-]*$`).MatchString(host) {
		return nil, errors.New("its host is no plain name")
	}
	var texts []string
	for _, address := range addresses {
		text := address.Unmap().String()
		if strings.Contains(text, ":") {
			text = "[" + text + "]"
		}
		texts = append(texts, text)
	}
	port := cmp.Or(repository.Port(), map[string]string{"http": "80", "https": "443"}[repository.Scheme])
	return append(settings, "http.curloptResolve", host+":"+port+":"+strings.Join(texts, ",")), nil
}

// anonymousEnv hides from git all of the user's that could log in: settings, helpers, headers, certificates and .netrc.
func anonymousEnv(home string) []string {
	return []string{
		"HOME=" + home, "XDG_CONFIG_HOME=" + home, "NETRC=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_PARAMETERS", "GIT_SSL_CERT", "GIT_SSL_KEY", "GIT_ALLOW_PROTOCOL=https:http",
	}
}
