package fetch

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/secret"
)

// Login is how to reach one source. With none, the user's own credentials for its host apply.
type Login struct {
	Username, Password   string
	BearerToken          string
	Identity, KnownHosts string // SSH
	DockerConfig         string
	CA, Cert, Key        string
	SkipVerify           bool
	AnyHost              bool // a Helm repository's login also goes to the hosts of its charts
	// Untrusted marks a URL that gets none of the user's credentials, no private address and nothing that was cached with those.
	Untrusted bool
}

// LoginFrom reads the keys of a source's Secrets. Encrypted values and stand-ins count as absent.
func LoginFrom(standIns secret.StandIns, secrets ...manifest.Object) Login {
	data := map[string]string{}
	for _, secret := range secrets {
		for key, value := range secret.Data() {
			if !manifest.IsCiphertext(value) && !manifest.IsEncryptedFile(value) && !standIns.In(value) {
				data[key] = value
			}
		}
	}
	login := Login{
		BearerToken: data["bearerToken"], Identity: data["identity"], KnownHosts: data["known_hosts"], DockerConfig: data[".dockerconfigjson"],
		CA: cmp.Or(data["ca.crt"], data["caFile"]), Password: cmp.Or(data["password"], data["secretkey"]),
	}
	if login.Password != "" {
		login.Username = cmp.Or(data["username"], data["accesskey"])
	}
	if login.Key = cmp.Or(data["tls.key"], data["keyFile"]); login.Key != "" {
		login.Cert = cmp.Or(data["tls.crt"], data["certFile"])
	}
	return login
}

// OrFrom falls back on the user and password in an HTTP URL.
func (l Login) OrFrom(address string) Login {
	parsed, err := url.Parse(address)
	hasLogin := err == nil && parsed.User != nil && parsed.Scheme != "ssh"
	if hasLogin && l.Password == "" {
		l.Username = parsed.User.Username()
		l.Password, _ = parsed.User.Password()
	}
	return l
}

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

// secrets are what an error must not quote. A password that is not escaped may have been taken for a part of the path.
func (l Login) secrets(address string) []string {
	inURL := Login{}.OrFrom(address)
	_, written, _ := secret.SplitLogin(address)
	_, password, _ := strings.Cut(written, ":")
	return append(strings.Split(cmp.Or(password, written), "/"), l.Password, l.BearerToken, l.Username+":"+l.Password, cmp.Or(inURL.Password, inURL.Username))
}

// scoped keeps what an untrusted URL gives apart from what the same URL gave with more rights.
func (l Login) scoped(key cache.Key) cache.Key {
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
