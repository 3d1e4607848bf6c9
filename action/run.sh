#!/usr/bin/env bash
# Turns the inputs of an action into flags. Usage: run.sh review|diff|test. Inputs come only through INPUT_* variables.
set -euo pipefail
scratch=$(mktemp -d "${RUNNER_TEMP:-${TMPDIR:-/tmp}}/flux-local.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "${GITHUB_WORKSPACE:-.}"
workspace=$PWD
flags=()
status=0

# An empty input is no flag, so that it leaves the config file's setting alone.
given() { [[ -z $2 ]] || flags+=("--$1=$2"); }
switch() { [[ $2 != true ]] || flags+=("--$1"); }

# in_workspace prints a path of the workspace so that it holds from any directory. A URL stays as it is.
in_workspace() {
  case $1 in
    '' | /* | *:*) echo "$1" ;;
    *) echo "$workspace/$1" ;;
  esac
}

random() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }

# Under these events the checkout is the base branch, and the job has the rights of the repository.
refuse_privileged_events() {
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request_target || ${GITHUB_EVENT_NAME:-} == workflow_run ]]; then
    echo "::error::This action does not review under $GITHUB_EVENT_NAME. Review under pull_request, and post that result from a second workflow with the input merge." >&2
    exit 2
  fi
}

add_common() {
  given sources "${INPUT_SOURCES:-}"
  given untrusted "${INPUT_UNTRUSTED:-}"
  [[ ${INPUT_DEBUG:-} != true ]] || flags+=(--log-level=debug)
}

# The inputs that flux-local's actions have too.
add_rendering() {
  add_common
  given enable-helm "${INPUT_ENABLE_HELM:-}"
  given skip-invalid-kustomization-paths "${INPUT_SKIP_INVALID_KUSTOMIZATION_PATHS:-}"
  given api-versions "${INPUT_API_VERSIONS:-}"
  given registry-config "${INPUT_REGISTRY_CONFIG:-}"
  given kustomize-build-flags "${INPUT_KUSTOMIZE_BUILD_FLAGS:-}"
}

add_gate() {
  given fail-on "${INPUT_FAIL_ON:-}"
  given accept "${INPUT_ACCEPT:-}"
  switch accept-trailers "${INPUT_ACCEPT_TRAILERS:-}"
}

# post_if_asked leaves out the events that have no pull request.
post_if_asked() {
  case ${GITHUB_EVENT_NAME:-pull_request} in
    pull_request | workflow_run) switch post "${INPUT_COMMENT:-}" ;;
  esac
}

# plugin ARG... runs it so that no line of its output can pass for a workflow command.
plugin() {
  local resume
  resume=$(random)
  echo "::stop-commands::$resume"
  GITHUB_TOKEN=${INPUT_TOKEN:-} kubectl-flux_local "$@" || status=$?
  echo "::$resume::"
}

summarise() {
  if [[ -s $1 ]]; then cat "$1"; elif ((status < 2)); then echo 'No object changes.'; fi
  ((status < 2)) || printf '\n**The run is incomplete. The log of the job says why.**\n'
} >>"${GITHUB_STEP_SUMMARY:-/dev/null}"

run_diff() {
  local delimiter target=${TARGET_BRANCH:-}
  refuse_privileged_events
  add_rendering
  add_gate
  flags+=("--path=pr/${INPUT_PATH:-}")
  # The plugin finds the base of a change to the live branch. Any other is held against that branch as it is now.
  [[ -n $target && ${target#refs/heads/} == "${INPUT_LIVE_BRANCH:-}" ]] || flags+=("--path-orig=live/${INPUT_PATH:-}")
  given unified "${INPUT_DIFF_LINES:-}"
  given limit-bytes "${INPUT_LIMIT_BYTES:-}"
  given skip-secrets "${INPUT_SKIP_SECRETS:-}"
  given skip-crds "${INPUT_SKIP_CRDS:-}"
  flags+=(${INPUT_STRIP_ATTRS+"--strip-attrs=$INPUT_STRIP_ATTRS"})
  # A job's output may hold 1 MB, counted in UTF-16. The second run finds everything in the cache, and gives the status.
  kubectl-flux_local diff "${flags[@]}" --output=diff --max-bytes=450000 -- "${INPUT_RESOURCE:-kustomization}" >"$scratch/diff" 2>/dev/null || true
  post_if_asked
  plugin diff "${flags[@]}" --output=markdown "--output-file=$scratch/report" -- "${INPUT_RESOURCE:-kustomization}"
  delimiter=$(random)
  { echo "diff<<$delimiter" && head -c 480000 "$scratch/diff" | awk 1 && echo "$delimiter"; } >>"${GITHUB_OUTPUT:-/dev/stdout}"
  rm -f diff.patch && cp "$scratch/diff" diff.patch # where flux-local's action leaves it
  summarise "$scratch/report"
}

# fetch_base gets the commit whose settings count, which the default checkout lacks. The plugin says so if this fails.
fetch_base() {
  local base=${QUEUE_BASE:-} login
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request ]]; then
    base=$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | head -n 1)
  fi
  if [[ -z $base ]] || git cat-file -e "$base^{commit}" 2>/dev/null; then return; fi
  login=$(printf 'x-access-token:%s' "${INPUT_TOKEN:-}" | base64 | tr -d '\n')
  # The empty value drops a login that the checkout has stored, so that only one is sent.
  GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=http.${GITHUB_SERVER_URL:-https://github.com}/.extraheader GIT_CONFIG_VALUE_0='' \
    GIT_CONFIG_KEY_1=http.${GITHUB_SERVER_URL:-https://github.com}/.extraheader GIT_CONFIG_VALUE_1="Authorization: Basic $login" \
    git fetch --quiet --no-tags --depth=1 -- origin "$base" || true
}

run_test() {
  add_rendering
  switch strict "${INPUT_STRICT:-}"
  given path "${INPUT_PATH:-}"
  fetch_base
  kubectl-flux_local test ${flags[@]+"${flags[@]}"} --output=github "--report=text=$scratch/report" || status=$?
  # Indented text is a code block that nothing in it can close.
  {
    printf '### kubectl flux-local test\n\n'
    sed 's/^/    /' "$scratch/report" 2>/dev/null || echo 'The test did not finish. The log of the job says why.'
  } >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
}

add_results() {
  local result
  # A glob that matches nothing stays as it is, and the plugin names it.
  for result in $INPUT_MERGE; do flags+=("--merge=$workspace/$result"); done
}

add_checkout() {
  refuse_privileged_events
  mv .flux-local-checkout "$scratch/checkout"
  cd "$scratch/checkout"
  add_common
  given path "${INPUT_PATH:-}"
  given registry-config "$(in_workspace "${INPUT_REGISTRY_CONFIG:-}")"
  given fleet "$(in_workspace "${INPUT_FLEET:-}")"
  given as "${INPUT_AS:-}"
  switch rehearse "${INPUT_REHEARSE:-}"
  switch kyverno "${INPUT_KYVERNO:-}"
  given policy "${INPUT_POLICY:-}"
  switch check-images "${INPUT_CHECK_IMAGES:-}"
  given platform "${INPUT_PLATFORM:-}"
}

run_review() {
  local report=${INPUT_REPORT:-}
  if [[ -n ${INPUT_MERGE:-} ]]; then add_results; else add_checkout; fi
  add_gate
  given cluster "${INPUT_CLUSTER:-}"
  switch strict "${INPUT_STRICT:-}"
  [[ -z $report ]] || flags+=("--report=${report%%=*}=$(in_workspace "${report#*=}")")
  post_if_asked
  plugin review ${flags[@]+"${flags[@]}"} "--report=markdown=$scratch/report" "--report=outputs=$scratch/outputs"
  cat "$scratch/outputs" >>"${GITHUB_OUTPUT:-/dev/null}" 2>/dev/null || true
  summarise "$scratch/report"
}

case ${1:-} in
  review | diff | test) "run_$1" ;;
  *) echo 'usage: run.sh review|diff|test' >&2 && exit 2 ;;
esac
exit "$status"
