package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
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
}

// LoginFrom reads the keys of a source's Secrets. Encrypted values count as absent.
func LoginFrom(secrets ...manifest.Object) Login {
	data := map[string]string{}
	for _, secret := range secrets {
		for key, value := range secret.Data() {
			if !manifest.IsCiphertext(value) && !manifest.IsEncryptedFile(value) && !manifest.HasStandIn(value) {
				data[key] = value
			}
		}
	}
	login := Login{
		BearerToken: data["bearerToken"], Identity: data["identity"], KnownHosts: data["known_hosts"], DockerConfig: data[".dockerconfigjson"],
		CA: cmp.Or(data["ca.crt"], data["caFile"]), Password: data["password"],
	}
	if login.Password != "" {
		login.Username = data["username"]
	}
	if login.Key = cmp.Or(data["tls.key"], data["keyFile"]); login.Key != "" {
		login.Cert = cmp.Or(data["tls.crt"], data["certFile"])
	}
	return login
}

// orFrom falls back on the user and password in an HTTP URL.
func (l Login) orFrom(address string) Login {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil && parsed.Scheme != "ssh" && l.Password == "" {
		l.Username = parsed.User.Username()
		l.Password, _ = parsed.User.Password()
	}
	return l
}

func (l Login) secrets(address string) []string {
	inURL := Login{}.orFrom(address)
	return []string{l.Password, l.BearerToken, l.Username + ":" + l.Password, cmp.Or(inURL.Password, inURL.Username)}
}

func helmConfig(variable string, name ...string) string {
	home, _ := os.UserHomeDir() // without a home there is no such file
	base := filepath.Join(home, ".config")
	if runtime.GOOS == "darwin" {
		base = filepath.Join(home, "Library", "Preferences")
	}
	dir := cmp.Or(os.Getenv("HELM_CONFIG_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), base), "helm"))
	return cmp.Or(os.Getenv(variable), filepath.Join(dir, filepath.Join(name...)))
}

// helmLogin returns what "helm repo add" stored for this repository.
func helmLogin(address string) Login {
	var file struct {
		Repositories []struct {
			URL, Username, Password, CAFile, CertFile, KeyFile string
			SkipVerify                                         bool `json:"insecure_skip_tls_verify"`
			AnyHost                                            bool `json:"pass_credentials_all"`
		}
	}
	read := func(name string) string {
		data, _ := os.ReadFile(name) // what cannot be read is no login, and the server says so
		return string(data)
	}
	_ = yaml.Unmarshal([]byte(read(helmConfig("HELM_REPOSITORY_CONFIG", "repositories.yaml"))), &file)
	for _, entry := range file.Repositories {
		if strings.TrimRight(entry.URL, "/") == strings.TrimRight(address, "/") {
			return Login{
				Username: entry.Username, Password: entry.Password, SkipVerify: entry.SkipVerify, AnyHost: entry.AnyHost,
				CA: read(entry.CAFile), Cert: read(entry.CertFile), Key: read(entry.KeyFile),
			}
		}
	}
	return Login{}
}

type dockerConfig struct {
	Auths map[string]struct {
		Auth, Username, Password, IdentityToken, RegistryToken string
	}
	CredsStore  string
	CredHelpers map[string]string
}

// registryLogin is asked only once a registry has demanded a login.
func (f *Fetcher) registryLogin(ctx context.Context, login Login, host string) (auth.Credential, error) {
	if login.Password != "" {
		return auth.Credential{Username: login.Username, Password: login.Password}, nil
	}
	// A Secret comes from the repository, so the helpers that it names are never run.
	var inSecret dockerConfig
	if json.Unmarshal([]byte(login.DockerConfig), &inSecret) == nil && inSecret.stored(host) != auth.EmptyCredential {
		return inSecret.stored(host), nil
	}
	return f.logins.Do(host, func() (auth.Credential, error) {
		home, _ := os.UserHomeDir()
		docker := filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker")), "config.json")
		for _, name := range []string{f.RegistryConfig, helmConfig("HELM_REGISTRY_CONFIG", "registry", "config.json"), docker} {
			data, err := os.ReadFile(name)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || err == nil && len(data) == 0 {
				continue
			}
			var config dockerConfig
			if err != nil || json.Unmarshal(data, &config) != nil {
				return auth.EmptyCredential, fmt.Errorf("%s is not a valid file of registry logins", name)
			}
			if found := cmp.Or(f.askHelper(ctx, config, host), config.stored(host)); found != auth.EmptyCredential {
				return found, nil
			}
		}
		return auth.EmptyCredential, nil
	})
}

const dockerHub = "https://index.docker.io/v1/"

func registryHost(server string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
	if host == "docker.io" || host == "index.docker.io" || host == "registry-1.docker.io" {
		return dockerHub
	}
	return host
}

func (c dockerConfig) stored(host string) auth.Credential {
	for _, server := range manifest.SortedKeys(c.Auths) {
		if entry := c.Auths[server]; registryHost(server) == registryHost(host) {
			if pair, err := base64.StdEncoding.DecodeString(entry.Auth); err == nil && len(pair) > 0 {
				entry.Username, entry.Password, _ = strings.Cut(string(pair), ":")
			}
			return auth.Credential{Username: entry.Username, Password: entry.Password, RefreshToken: entry.IdentityToken, AccessToken: entry.RegistryToken}
		}
	}
	return auth.EmptyCredential
}

// askHelper treats a failing helper as no login, so that public artifacts still load.
func (f *Fetcher) askHelper(ctx context.Context, config dockerConfig, host string) auth.Credential {
	helper := cmp.Or(config.CredHelpers[host], config.CredHelpers[registryHost(host)], config.CredsStore)
	if helper == "" {
		return auth.EmptyCredential
	}
	result, err := f.Kit.Runner.Run(ctx, runner.Command{
		Path: "docker-credential-" + helper, Args: []string{"get"}, Stdin: []byte(registryHost(host)), Timeout: stallTimeout,
	})
	var answer struct{ Username, Secret string }
	if err != nil || json.Unmarshal(result.Stdout, &answer) != nil {
		f.Kit.Log.Debug("no login from helper", "helper", helper, "host", host)
		return auth.EmptyCredential
	}
	if answer.Username == "<token>" {
		return auth.Credential{RefreshToken: answer.Secret}
	}
	return auth.Credential{Username: answer.Username, Password: answer.Secret}
}
