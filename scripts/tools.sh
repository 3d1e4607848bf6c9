#!/bin/sh
# Makes each named tool available: from PATH if it is there, else pinned in .tools/bin.
# helm3 and helm4 are a helm of that major version.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
PATH=$tools/bin:$PATH
mkdir -p "$tools/bin"

conda=
for candidate in micromamba mamba conda; do
  if [ -z "$conda" ] && command -v "$candidate" >/dev/null; then conda=$candidate; fi
done

# from_conda NAME PACKAGE [PROGRAM]
from_conda() {
  [ -n "$conda" ] || return 1
  rm -rf "$tools/envs/$1"
  "$conda" create --yes --quiet --prefix "$tools/envs/$1" --override-channels --channel conda-forge "$2" >&2 &&
    ln -sf "../envs/$1/bin/${3:-$1}" "$tools/bin/$1"
}

# from_makers NAME PROGRAM VERSION
from_makers() {
  go run ./cmd/kubectl-flux_local tools install "$2" "--$2-version" "$3" --dir "$tools/envs/$1/bin" >&2
  ln -sf "../envs/$1/bin/$2" "$tools/bin/$1"
}

# from_envtest NAME. One archive holds both etcd and kube-apiserver.
from_envtest() {
  [ -x "$tools/envs/envtest/bin/$1" ] ||
    go run ./cmd/kubectl-flux_local tools install envtest --kube-version 1.34 --dir "$tools/envs/envtest/bin" >&2
  ln -sf "../envs/envtest/bin/$1" "$tools/bin/$1"
}

# from_go NAME PACKAGE
from_go() {
  GOBIN=$tools/envs/$1/bin go install "$2"
  ln -sf "$tools/envs/$1/bin/"* "$tools/bin/$1"
}

# from_system PACKAGE
from_system() {
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$1" >&2
  else
    echo "$1 is missing; install it with this system's package manager" >&2
    return 1
  fi
}

# helm_of_version NAME VERSION
helm_of_version() {
  case $(helm version --short 2>/dev/null || true) in
    "v${2%%.*}".*) ln -sf "$(command -v helm)" "$tools/bin/$1" ;;
    *) from_conda "$1" "kubernetes-helm=$2" helm || from_makers "$1" helm "$2" ;;
  esac
}

for tool in "$@"; do
  if command -v "$tool" >/dev/null; then continue; fi
  echo "installing $tool" >&2
  case $tool in
    flux) from_conda flux flux=2.8.8 || from_makers flux flux 2.8.8 ;;
    helm | helm4) helm_of_version "$tool" 4.2.0 ;;
    helm3) helm_of_version helm3 3.19.0 ;;
    actionlint) from_conda actionlint actionlint=1.7.12 || from_go actionlint github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 ;;
    golangci-lint) from_conda golangci-lint golangci-lint=2.12.2 || from_go golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2 ;;
    goreleaser) from_conda goreleaser goreleaser=2.11.2 || from_go goreleaser github.com/goreleaser/goreleaser/v2@v2.11.2 ;;
    syft) from_conda syft syft=1.44.0 || from_go syft github.com/anchore/syft/cmd/syft@v1.44.0 ;;
    mise) from_conda mise mise=2026.4.3 ;;
    kubectl-krew) from_conda kubectl-krew kubectl-krew=0.5.0 || from_go kubectl-krew sigs.k8s.io/krew/cmd/krew@v0.5.0 ;;
    task) from_conda task go-task=3.51.1 || from_go task github.com/go-task/task/v3/cmd/task@v3.51.1 ;;
    kubectl) from_conda kubectl kubernetes-client=1.34.3 || from_system kubernetes-client ;;
    kyverno) from_conda kyverno kyverno-cli=1.17.1 || from_makers kyverno kyverno 1.17.1 ;;
    minio) from_conda minio minio-server ;;
    etcd) from_conda etcd etcd || from_envtest etcd ;;
    kube-apiserver) from_conda kube-apiserver kubernetes-server=1.34.3 || from_envtest kube-apiserver ;;
    curl | chromium | zsh | fish) from_system "$tool" ;;
    ps) from_system procps ;;
    *) echo "unknown tool $tool" >&2; exit 2 ;;
  esac
done
