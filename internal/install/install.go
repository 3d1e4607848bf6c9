// Package install puts programs on this machine, from their makers' release archives.
package install

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/cache/store"
	"github.com/kubectl-flux-local/kubectl-flux-local/internal/render/fetch"
)

// The versions that are installed unless others are asked for.
const (
	FluxVersion    = "2.8.8"
	HelmVersion    = "4.2.0"
	KyvernoVersion = "1.17.1"
)

const largestProgram = 1 << 30

// Release is one archive for this platform.
type Release struct {
	Name, Version string
	// Programs are those to take from it.
	Programs           []string
	archive, checksums string
	// published is its SHA-512, if that is known without a file of checksums.
	published string
}

// Flux names a release of flux. A mirror, if given, holds the makers' files under their own names.
func Flux(version, mirror string) Release {
	version = strings.TrimPrefix(cmp.Or(version, FluxVersion), "v")
	base := cmp.Or(strings.TrimRight(mirror, "/"), "https://github.com/fluxcd/flux2/releases/download/v"+version) + "/flux_" + version
	return Release{
		Name: "flux", Version: version, Programs: []string{"flux"},
		archive: fmt.Sprintf("%s_%s_%s.tar.gz", base, runtime.GOOS, runtime.GOARCH), checksums: base + "_checksums.txt",
	}
}

// Helm names a release of helm.
func Helm(version, mirror string) Release {
	version = strings.TrimPrefix(cmp.Or(version, HelmVersion), "v")
	archive := fmt.Sprintf("%s/helm-v%s-%s-%s.tar.gz", cmp.Or(strings.TrimRight(mirror, "/"), "https://get.helm.sh"), version, runtime.GOOS, runtime.GOARCH)
	return Release{Name: "helm", Version: version, Programs: []string{"helm"}, archive: archive, checksums: archive + ".sha256sum"}
}

// Kyverno names a release of its command-line program.
func Kyverno(version, mirror string) Release {
	version = strings.TrimPrefix(cmp.Or(version, KyvernoVersion), "v")
	base := cmp.Or(strings.TrimRight(mirror, "/"), "https://github.com/kyverno/kyverno/releases/download/v"+version)
	archive := fmt.Sprintf("%s/kyverno-cli_v%s_%s_%s.tar.gz", base, version, runtime.GOOS, strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1))
	return Release{Name: "kyverno", Version: version, Programs: []string{"kyverno"}, archive: archive, checksums: base + "/checksums.txt"}
}

// Into installs the releases in dir. It writes nothing until every one has matched its checksum.
func Into(ctx context.Context, fetcher *fetch.Client, dir string, releases []Release) error {
	programs := map[string][]byte{}
	for _, release := range releases {
		archive, err := release.download(ctx, fetcher)
		for _, name := range release.Programs {
			if err == nil {
				programs[name], err = extract(archive, name)
			}
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w; nothing was installed", release.Name, release.Version, err)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // programs are not secret
		return err
	}
	for name, program := range programs {
		if err := store.WriteWhole(filepath.Join(dir, name), program, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (r Release) download(ctx context.Context, fetcher *fetch.Client) ([]byte, error) {
	archive, err := fetcher.Download(ctx, r.archive)
	if err != nil {
		return nil, err
	}
	name := path.Base(r.archive)
	mismatch := fmt.Errorf("%s does not match its published checksum", name)
	if r.checksums == "" {
		if fmt.Sprintf("%x", sha512.Sum512(archive)) != r.published {
			return nil, mismatch
		}
		return archive, nil
	}
	checksums, err := fetcher.Download(ctx, r.checksums)
	if err != nil {
		return nil, err
	}
	sum := cache.Fingerprint(string(archive))
	for line := range strings.Lines(string(checksums)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == sum && strings.TrimPrefix(fields[1], "*") == name {
			return archive, nil
		}
	}
	return nil, mismatch
}

func extract(archive []byte, program string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the archive holds no %s", program)
		} else if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == program && header.Size <= largestProgram {
			return io.ReadAll(entries)
		}
	}
}
