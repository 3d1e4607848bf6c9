package test

import (
	"crypto/sha512"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestNoServerOutlivesThePlugin(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm a b: c"})
		assets := s.work + "/assets"
		for _, name := range []string{"etcd", "kube-apiserver"} {
			program, _ := exec.LookPath(name)
			_ = os.MkdirAll(assets, 0o700)
			_ = os.Symlink(program, assets+"/"+name)
		}
		s.env = append(s.env, "KUBEBUILDER_ASSETS="+assets)
		running := func() string {
			return strings.Join(regexp.MustCompile(regexp.QuoteMeta(assets)+`/\S+ --(data|etcd).*`).FindAllString(s.must("ps", "-eww", "-o", "args"), -1), "\n")
		}
		process, wait := s.start(plugin, "test", "--rehearse")
		eventually(t, "both programs run", func() bool { return strings.Contains(running(), "kube-apiserver") })
		wantText(t, running(), "--bind-address=127.0.0.1", "--listen-client-urls=unix://")
		_ = process.Signal(signal)
		wait()
		eventually(t, "both are gone", func() bool { return running() == "" })
		s.must(plugin, "build") // which sweeps up after a kill
		s.wantNoLitter()
	}
}

func TestARehearsalSaysHowToGetItsPrograms(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, map[string]string{"apps/a.yaml": "@cm a b: c"})
	o := s.withOrigin()
	for _, name := range []string{"git", "flux", "helm"} {
		program, _ := exec.LookPath(name)
		_ = os.Symlink(program, s.work+"/"+name)
	}
	s.env = append(s.env, "PATH="+s.work, "KUBEBUILDER_ASSETS=")
	s.must(plugin, "test")
	s.fails("test --rehearse", "kube-apiserver cannot be run", "tools install envtest")

	index := "releases:\n"
	for _, version := range []string{"v1.33.0", "v1.34.0", "v1.34.1"} {
		name := fmt.Sprintf("envtest-%s-%s-%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
		packed := archiveOf(map[string]string{"envtest/etcd": "#!/bin/sh\necho 3.6.4", "envtest/kube-apiserver": "#!/bin/sh\necho " + version})
		index += fmt.Sprintf("  %s: {%s: {hash: '%x'}}\n", version, name, sha512.Sum512(packed))
		if version == "v1.33.0" {
			packed = archiveOf(map[string]string{"envtest/etcd": "tampered", "envtest/kube-apiserver": "tampered"})
		}
		_ = writeFile(s.work+"/files/"+name, string(packed))
	}
	_ = writeFile(s.work+"/files/envtest-releases.yaml", index)
	install := "tools install envtest --mirror " + o.URL + "/files --kube-version "
	s.fails(install+"1.33", "does not match its published checksum")
	s.fails(install+"1.12", "no envtest build")
	s.must(plugin, strings.Fields(install+"1.34")...)
	wantText(t, s.must(plugin, "tools"), "3.6.4", "1.34.1")
}
