package install

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
)

const (
	envtestIndex = "envtest-releases.yaml"
	envtestHome  = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD"
)

// Envtest names the newest build of etcd and kube-apiserver for a minor version of Kubernetes, such as 1.34.
func Envtest(ctx context.Context, fetcher *fetch.Client, kubeVersion *semver.Version, mirror string) (Release, error) {
	mirror = strings.TrimRight(mirror, "/")
	data, err := fetcher.Download(ctx, cmp.Or(mirror, envtestHome)+"/"+envtestIndex)
	if err != nil {
		return Release{}, err
	}
	index, err := manifest.DecodeMap(data)
	if err != nil {
		return Release{}, manifest.InFile(envtestIndex, err)
	}
	var newest *semver.Version
	var release Release
	for tag := range index.Map("releases") {
		name := fmt.Sprintf("envtest-%s-%s-%s.tar.gz", tag, runtime.GOOS, runtime.GOARCH)
		entry := index.Map("releases", tag, name)
		version, err := semver.NewVersion(tag)
		if err != nil || entry == nil || version.Minor() != kubeVersion.Minor() {
			continue
		}
		if newest != nil && version.LessThan(newest) {
			continue
		}
		newest = version
		release = Release{Name: "envtest", Version: version.String(), Programs: []string{"etcd", "kube-apiserver"}, archive: entry.Text("selfLink"), published: entry.Text("hash")}
		if mirror != "" {
			release.archive = mirror + "/" + name
		}
	}
	if newest == nil {
		return release, fmt.Errorf("there is no envtest build of Kubernetes 1.%d for %s/%s", kubeVersion.Minor(), runtime.GOOS, runtime.GOARCH)
	}
	return release, nil
}
