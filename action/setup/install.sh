#!/usr/bin/env bash
# Puts the plugin and its tools on PATH. Usage: install.sh download|build|tools. Inputs come only through INPUT_* variables.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$RUNNER_TEMP/flux-local
bin=$home/bin
mkdir -p "$bin"

# wanted_tag prints the release to install, or nothing. Git fills in release.txt when it packs an action, also at a pinned commit.
wanted_tag() {
  local tag
  if [[ -n ${INPUT_VERSION:-} ]]; then
    echo "v${INPUT_VERSION#v}"
    return
  fi
  for tag in "${ACTION_REF:-}" "$(<action/setup/release.txt)"; do
    if [[ $tag =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
      echo "$tag"
      return
    fi
  done
}

# get URL FILE prints the status of the answer.
get() { curl --silent --show-error --location --retry 3 --max-time 300 --output "$2" --write-out '%{http_code}' -- "$1"; }

fail() {
  echo "::error::$1" >&2
  exit 1
}

use_source() {
  local hash
  hash=$(find go.mod go.sum cmd internal pkg -type f | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
  echo "source=$hash" >>"$GITHUB_OUTPUT"
}

download() {
  local tag base archive status sum
  tag=$(wanted_tag)
  if [[ -z $tag ]]; then
    use_source
    return
  fi
  base=${INPUT_MIRROR:-https://github.com/${ACTION_REPOSITORY:-kubectl-flux-local/kubectl-flux-local}/releases/download}/$tag
  archive=kubectl-flux-local_${tag#v}_$(uname -s | tr '[:upper:]' '[:lower:]')_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/').tar.gz
  status=$(get "$base/checksums.txt" "$home/checksums.txt")
  if [[ $status == 404 && -z ${INPUT_VERSION:-} ]]; then
    echo "::notice::$tag has no release, so the plugin is built from its source."
    use_source
    return
  fi
  [[ $status == 200 ]] || fail "$base/checksums.txt: the server answered $status"
  status=$(get "$base/$archive" "$home/$archive")
  [[ $status == 200 ]] || fail "$base/$archive: the server answered $status"
  sum=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$home/$archive")
  grep -qxF "${sum%% *}  $archive" "$home/checksums.txt" || fail "$archive does not match its published checksum"
  tar -xzf "$home/$archive" -C "$bin" kubectl-flux_local
}

# A program that the workflow has put on PATH wins, and the plugin finds the others where it installs them.
tools() {
  local tool
  for tool in ${INPUT_TOOLS//,/ }; do
    command -v "${tool/envtest/kube-apiserver}" >/dev/null || "$bin/kubectl-flux_local" tools install -- "$tool"
  done
  echo "$bin" >>"$GITHUB_PATH"
}

case ${1:-} in
  download) download ;;
  build) go build -o "$bin/kubectl-flux_local" ./cmd/kubectl-flux_local ;;
  tools) tools ;;
  *) echo 'usage: install.sh download|build|tools' >&2 && exit 2 ;;
esac
