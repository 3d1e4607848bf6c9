package helmrepo

import (
	"os"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/source"
)

// helmLogin returns what "helm repo add" stored for this repository.
func helmLogin(address string) source.Login {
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
	_ = yaml.Unmarshal([]byte(read(fetch.HelmConfig("HELM_REPOSITORY_CONFIG", "repositories.yaml"))), &file)
	for _, entry := range file.Repositories {
		if strings.TrimRight(entry.URL, "/") == strings.TrimRight(address, "/") {
			return source.Login{
				Username: entry.Username, Password: entry.Password, SkipVerify: entry.SkipVerify, AnyHost: entry.AnyHost,
				CA: read(entry.CAFile), Cert: read(entry.CertFile), Key: read(entry.KeyFile),
			}
		}
	}
	return source.Login{}
}
