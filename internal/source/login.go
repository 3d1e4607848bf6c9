package source

import (
	"cmp"
	"net/url"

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
