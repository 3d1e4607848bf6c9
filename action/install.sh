#!/usr/bin/env bash
# Builds the plugin from the action's own source, and gets flux and helm unless they are on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
bin=$RUNNER_TEMP/flux-local/bin

if [[ $1 == prepare ]]; then
  hash=$(find go.mod go.sum cmd internal pkg -type f | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
  echo "source-hash=$hash" >>"$GITHUB_OUTPUT"
  exit
fi

[[ -x $bin/kubectl-flux_local ]] || go build -o "$bin/kubectl-flux_local" ./cmd/kubectl-flux_local
for tool in flux helm; do
  # They stay out of PATH, so that a version which the workflow sets up always wins.
  if ! command -v "$tool" >/dev/null && [[ ! -x $bin/tools/$tool ]]; then
    "$bin/kubectl-flux_local" tools install "$tool" --dir "$bin/tools"
  fi
done
if [[ ${INPUT_REHEARSE:-} == true && ! -x $bin/tools/kube-apiserver ]] && ! command -v kube-apiserver >/dev/null; then
  "$bin/kubectl-flux_local" tools install envtest --dir "$bin/tools"
fi
if [[ ${INPUT_KYVERNO:-} == true || -n ${INPUT_POLICY:-} ]] && [[ ! -x $bin/tools/kyverno ]] && ! command -v kyverno >/dev/null; then
  "$bin/kubectl-flux_local" tools install kyverno --dir "$bin/tools"
fi
echo "$bin" >>"$GITHUB_PATH"
