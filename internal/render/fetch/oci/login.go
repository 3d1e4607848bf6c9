package oci

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
	"github.com/kubectl-flux-local/kubectl-flux-local/pkg/runner"
)

type dockerConfig struct {
	Auths map[string]struct {
		Auth, Username, Password, IdentityToken, RegistryToken string
	}
	CredsStore  string
	CredHelpers map[string]string
}

// registryLogin is asked only once a registry has demanded a login.
func (c *Client) registryLogin(ctx context.Context, login source.Login, host string) (auth.Credential, error) {
	if login.Password != "" {
		return auth.Credential{Username: login.Username, Password: login.Password}, nil
	}
	// A Secret comes from the repository, so the helpers that it names are never run.
	var inSecret dockerConfig
	if json.Unmarshal([]byte(login.DockerConfig), &inSecret) == nil && inSecret.stored(host) != auth.EmptyCredential {
		return inSecret.stored(host), nil
	}
	if login.Untrusted {
		return auth.EmptyCredential, nil
	}
	return c.logins.Do(host, func() (auth.Credential, error) {
		home, _ := os.UserHomeDir()
		docker := filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker")), "config.json")
		for _, name := range []string{c.RegistryConfig, fetch.HelmConfig("HELM_REGISTRY_CONFIG", "registry", "config.json"), docker} {
			data, err := os.ReadFile(name)
			isEmpty := err == nil && len(data) == 0
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || isEmpty {
				continue
			}
			var config dockerConfig
			if err != nil || json.Unmarshal(data, &config) != nil {
				return auth.EmptyCredential, fmt.Errorf("%s is not a valid file of registry logins", name)
			}
			if found := cmp.Or(c.askHelper(ctx, config, host), config.stored(host)); found != auth.EmptyCredential {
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
func (c *Client) askHelper(ctx context.Context, config dockerConfig, host string) auth.Credential {
	helper := cmp.Or(config.CredHelpers[host], config.CredHelpers[registryHost(host)], config.CredsStore)
	if helper == "" {
		return auth.EmptyCredential
	}
	result, err := c.Kit.Runner.Run(ctx, runner.Command{
		Path: "docker-credential-" + helper, Args: []string{"get"}, Stdin: []byte(registryHost(host)), Timeout: fetch.StallTimeout,
	})
	var answer struct{ Username, Secret string }
	if err != nil || json.Unmarshal(result.Stdout, &answer) != nil {
		c.Kit.Log.Debug("no login from helper", "helper", helper, "host", host)
		return auth.EmptyCredential
	}
	if answer.Username == "<token>" {
		return auth.Credential{RefreshToken: answer.Secret}
	}
	return auth.Credential{Username: answer.Username, Password: answer.Secret}
}
