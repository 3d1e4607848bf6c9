package fetch

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// Anonymous is a URL to request, without its login. One that does not parse stays as it is, and fails.
func Anonymous(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	if _, hasPassword := parsed.User.Password(); parsed.Scheme == "ssh" && !hasPassword {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

// secretsOf lists what an error must not quote. A password that is not escaped may have been taken for a part of the path.
func secretsOf(l source.Login, address string) []string {
	inURL := source.Login{}.OrFrom(address)
	_, written, _ := secret.SplitLogin(address)
	_, password, _ := strings.Cut(written, ":")
	return append(strings.Split(cmp.Or(password, written), "/"), l.Password, l.BearerToken, l.Username+":"+l.Password, cmp.Or(inURL.Password, inURL.Username))
}

// scoped keeps what an untrusted URL gives apart from what the same URL gave with more rights.
func scoped(l source.Login, key cache.Key) cache.Key {
	if l.Untrusted {
		return cache.KeyOf("untrusted", key)
	}
	return key
}

// HelmConfig is the path of one of Helm's files for this user, unless the variable names another.
func HelmConfig(variable string, name ...string) string {
	home, _ := os.UserHomeDir() // without a home there is no such file
	base := filepath.Join(home, ".config")
	if runtime.GOOS == "darwin" {
		base = filepath.Join(home, "Library", "Preferences")
	}
	dir := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), base), "helm"))
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, filepath.Join(name...)))
}
