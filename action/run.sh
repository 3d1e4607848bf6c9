#!/usr/bin/env bash
# The logic of the actions. Usage: run.sh review|diff|test. Inputs come only through INPUT_* variables.
set -euo pipefail
PATH=$PATH:${RUNNER_TEMP:-/nonexistent}/flux-local/bin/tools
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "${GITHUB_WORKSPACE:-.}"

# An empty input is no flag, so that it leaves the config file's setting alone.
given() { [[ -z $2 ]] || flags+=("--$1=$2"); }

flags=(
  "--enable-helm=${INPUT_ENABLE_HELM:-true}"
  "--skip-invalid-kustomization-paths=${INPUT_SKIP_INVALID_KUSTOMIZATION_PATHS:-false}"
)
given api-versions "${INPUT_API_VERSIONS:-}"
given sources "${INPUT_SOURCES:-}"
given registry-config "${INPUT_REGISTRY_CONFIG:-}"
given kustomize-build-flags "${INPUT_KUSTOMIZE_BUILD_FLAGS:-}"
given untrusted "${INPUT_UNTRUSTED:-}"
[[ ${INPUT_DEBUG:-} != true ]] || flags+=(--log-level=debug)

event() { jq -r "$1 // empty" "${GITHUB_EVENT_PATH:-/dev/null}"; }

# api METHOD PATH [BODY_FILE]. The token goes through stdin, to stay out of the process list.
api() {
  printf 'Authorization: Bearer %s\n' "${INPUT_TOKEN:-}" |
    curl --silent --show-error --fail --max-time 60 --request "$1" --header @- --header 'Accept: application/vnd.github+json' \
      ${3:+--header 'Content-Type: application/json' --data-binary "@$3"} "${GITHUB_API_URL:-https://api.github.com}$2"
}

# own_comment ISSUE_PATH MARKER prints the ID of the comment that an earlier run made. Anyone can copy a marker, so the author counts too.
own_comment() {
  local page=1 comments login
  login=$(api GET /user 2>/dev/null | jq -r '.login // empty' 2>/dev/null) || true
  while comments=$(api GET "$1/comments?per_page=100&page=$page") || return; do
    jq -er --arg marker "$2" --arg login "$login" \
      'first(.[] | select((.body // "" | startswith($marker)) and (.user.type != "User" or .user.login == $login))) | .id' <<<"$comments" && return
    (($(jq length <<<"$comments") == 100)) || return 0
    page=$((page + 1))
  done
}

# comment REPORT_FILE HAS_NEWS
comment() {
  local number marker id repository=/repos/${GITHUB_REPOSITORY:-}
  number=$(event '.pull_request.number // .number')
  [[ $number =~ ^[0-9]+$ ]] || return 0
  # Each path and kind has a comment of its own, so that the jobs of a matrix do not overwrite each other.
  marker="<!-- kubectl-flux-local $(printf '%s %s' "${INPUT_PATH:-}" "${INPUT_RESOURCE:-}" | git hash-object --stdin) -->"
  id=$(own_comment "$repository/issues/$number" "$marker") || return
  jq --null-input --arg marker "$marker" --rawfile report "$1" '{body: ($marker + "\n" + $report)}' >"$scratch/body.json" || return
  if [[ -n $id ]]; then
    api PATCH "$repository/issues/comments/$id" "$scratch/body.json" >/dev/null
  elif [[ $2 == true ]]; then
    api POST "$repository/issues/$number/comments" "$scratch/body.json" >/dev/null
  fi
}

# merged_into DIR prints the commit into which the forge merged the pull request, if DIR has that merge checked out.
# The branch may have moved on since, and its new commits would look like deletions.
merged_into() {
  local parents head
  head=$(event .pull_request.head.sha)
  read -r -a parents < <(git -C "$1" cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ') || true
  [[ -n $head && ${parents[1]:-} == "$head" ]] && echo "${parents[0]}"
}

# base_of DIR prints the commit on which the forge built what DIR has checked out, or nothing outside a pull request or a queue.
# It fails if that is not the event's commit: the forge's merge ref may still hold the previous push.
base_of() {
  local head
  head=$(event '.merge_group.head_sha // .pull_request.head.sha')
  if [[ -z $head ]]; then
    event .pull_request.base.sha
  elif [[ $(event .merge_group.head_sha) == "$(git -C "$1" rev-parse HEAD)" ]]; then
    event .merge_group.base_sha
  elif ! merged_into "$1"; then
    echo "::error::The checkout is not the merge of $head, which this run is for. Resolve any conflict, or run the job again." >&2
    return 2
  fi
}

# Without the action's two checkouts, the workspace is the pull request, and its base is fetched.
choose_baseline() {
  local base target
  if [[ -e pr/.git && -e live/.git ]]; then
    base=$(base_of pr)
    target=$(event '.merge_group.base_ref // .pull_request.base.ref')
    if [[ -n $base && ${target#refs/heads/} == "${INPUT_LIVE_BRANCH:-main}" ]]; then
      flags+=("--path=pr/${INPUT_PATH:-}" "--base=$base")
    else
      flags+=("--path=pr/${INPUT_PATH:-}" "--path-orig=live/${INPUT_PATH:-}")
    fi
    return
  fi
  base=$(base_of .)
  if ! git cat-file -e "${base:-none}^{commit}" 2>/dev/null; then
    git fetch --quiet --no-tags --depth=1 -- origin "${base:-${INPUT_LIVE_BRANCH:-main}}"
    base=$(git rev-parse FETCH_HEAD)
  fi
  given path "${INPUT_PATH:-}"
  flags+=("--base=$base")
}

# The gate of diff and review.
add_gate() {
  given fail-on "${INPUT_FAIL_ON:-}"
  given accept "${INPUT_ACCEPT:-}"
  [[ ${INPUT_ACCEPT_TRAILERS:-} != true ]] || flags+=(--accept-trailers)
}

run_diff() {
  local status=0 has_news=true delimiter
  choose_baseline
  flags+=(
    "--unified=${INPUT_DIFF_LINES:-6}" "--limit-bytes=${INPUT_LIMIT_BYTES:-10000}"
    "--skip-secrets=${INPUT_SKIP_SECRETS:-true}" "--skip-crds=${INPUT_SKIP_CRDS:-true}"
    ${INPUT_STRIP_ATTRS+"--strip-attrs=$INPUT_STRIP_ATTRS"}
  )
  add_gate
  # A job's output may hold 1 MB, counted in UTF-16. The second run finds everything in the cache.
  kubectl-flux_local diff "${flags[@]}" --output=diff --max-bytes=450000 -- "${INPUT_RESOURCE:-kustomization}" >"$scratch/diff" || status=$?
  kubectl-flux_local diff "${flags[@]}" --output=markdown -- "${INPUT_RESOURCE:-kustomization}" >"$scratch/report" 2>/dev/null || true
  if ((status > 1)); then
    printf '\n**The diff is incomplete. The log of the job says why.**\n' >>"$scratch/report"
  elif [[ ! -s $scratch/report ]]; then
    has_news=false
    echo 'No object changes.' >"$scratch/report"
  fi

  delimiter=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  { echo "diff<<$delimiter" && head -c 480000 "$scratch/diff" | awk 1 && echo "$delimiter"; } >>"${GITHUB_OUTPUT:-/dev/stdout}"
  rm -f diff.patch && cp "$scratch/diff" diff.patch # where flux-local's action leaves it
  cat "$scratch/report" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
  if [[ ${INPUT_COMMENT:-} == true ]] && ! comment "$scratch/report" "$has_news"; then
    echo '::warning::Could not comment on the pull request, as is usual for a fork. The diff is in the job summary.'
  fi
  return "$status"
}

run_test() {
  local status=0 base
  [[ ${INPUT_STRICT:-} != true ]] || flags+=(--strict)
  given path "${INPUT_PATH:-}"
  # The settings are the base's, which the default checkout of a merge lacks. The plugin says so if this fails.
  if base=$(merged_into . 2>/dev/null) && ! git cat-file -e "$base^{commit}" 2>/dev/null; then
    git fetch --quiet --no-tags --depth=1 -- origin "$base" || true
  fi
  kubectl-flux_local test "${flags[@]}" --output=github "--report=text=$scratch/report" || status=$?
  # Indented text is a code block that nothing in it can close.
  {
    printf '### kubectl flux-local test\n\n'
    sed 's/^/    /' "$scratch/report" 2>/dev/null || echo 'The test did not finish. The log of the job says why.'
  } >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
  return "$status"
}

run_review() {
  local status=0 resume
  choose_baseline
  add_gate
  given cluster "${INPUT_CLUSTER:-}"
  given report "${INPUT_REPORT:-}"
  [[ ${INPUT_STRICT:-} != true ]] || flags+=(--strict)
  [[ ${INPUT_REHEARSE:-} != true ]] || flags+=(--rehearse)
  [[ ${INPUT_CHECK_IMAGES:-} != true ]] || flags+=(--check-images)
  [[ ${INPUT_KYVERNO:-} != true ]] || flags+=(--kyverno)
  given policy "${INPUT_POLICY:-}"
  given fleet "${INPUT_FLEET:-}"
  given as "${INPUT_AS:-}"
  given platform "${INPUT_PLATFORM:-}"
  [[ ${INPUT_COMMENT:-} != true ]] || flags+=(--post)
  # No line of a hunk may pass for a workflow command.
  resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$resume"
  GITHUB_TOKEN=${INPUT_TOKEN:-} kubectl-flux_local review "${flags[@]}" "--report=markdown=$scratch/report" "--report=outputs=$scratch/outputs" || status=$?
  echo "::$resume::"
  cat "$scratch/outputs" >>"${GITHUB_OUTPUT:-/dev/null}" 2>/dev/null || true
  cat "$scratch/report" >>"${GITHUB_STEP_SUMMARY:-/dev/null}" 2>/dev/null || true
  return "$status"
}

case ${1:-} in
  review) run_review ;;
  diff) run_diff ;;
  test) run_test ;;
  *) echo 'usage: run.sh review|diff|test' >&2 && exit 2 ;;
esac
