name: kubectl flux-local diff
description: Show what a pull request changes in a Flux cluster.
inputs:
  path:
    description: "The cluster directory, from the root of the repository. Empty means every cluster."
    default: ""
  api-versions:
    description: "More APIs for a chart's capabilities."
    default: "policy/v1/PodDisruptionBudget"
  sources:
    description: "The only sources for Kustomizations, as NAME or NAME=DIR with commas between."
    default: ""
  registry-config:
    description: "A file of registry logins."
    default: ""
  enable-helm:
    description: "Whether to render HelmReleases."
    default: "true"
  skip-invalid-kustomization-paths:
    description: "Whether a Kustomization whose path does not exist is skipped, and no error."
    default: "false"
  kustomize-build-flags:
    description: "Accepted if empty, or if it only turns the load restrictor off."
    default: ""
  untrusted:
    description: "Whether URLs that the baseline does not use get no login and no private address. Empty means true for a fork."
    default: ""
  debug:
    description: "Whether to log each command line, and why each unit was built."
    default: "false"
  python-version:
    description: "Ignored. It is accepted so that workflows written for flux-local keep working."
    default: ""
  live-branch:
    description: "The branch that the cluster follows. Empty means the repository's default branch."
    default: ""
  resource:
    description: "What to compare: kustomization, helmrelease or all."
    default: "kustomization"
  diff-lines:
    description: "Lines of context."
    default: "6"
  skip-secrets:
    description: "Whether a changed Secret gets only one line."
    default: "true"
  skip-crds:
    description: "Whether a changed CRD gets only one line."
    default: "true"
  strip-attrs:
    description: "Labels and annotations whose changes are hidden."
    default: "helm.sh/chart,checksum/config,app.kubernetes.io/version,chart"
  limit-bytes:
    description: "The cap on one object's diff. 0 means none."
    default: "10000"
  token:
    description: "The token for the checkouts and the comment."
    default: "${{ github.token }}"
  accept:
    description: "The risks and effects that are meant, as TYPE=KIND/[NAMESPACE/]NAME with commas between."
    default: ""
  accept-trailers:
    description: "Whether the Flux-Accept: trailers of the pull request's commits count too."
    default: "false"
  comment:
    description: "Whether to keep one comment on the pull request up to date."
    default: "false"
  fail-on:
    description: "Set it to delete to fail if an object will be deleted, or may be."
    default: ""
outputs:
  diff:
    description: The unified diff, which is empty if nothing changes.
    value: ${{ steps.run.outputs.diff }}
runs:
  using: composite
  steps:
  # These are the steps of action/setup, which an action cannot name at its own ref.
  - id: download
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../setup/install.sh" download'
    env:
      ACTION_REF: ${{ github.action_ref }}
      ACTION_REPOSITORY: ${{ github.action_repository }}
  - id: built
    if: steps.download.outputs.source != ''
    uses: actions/cache@v4
    with:
      path: ${{ runner.temp }}/flux-local/bin
      key: flux-local-built-${{ runner.os }}-${{ runner.arch }}-${{ steps.download.outputs.source }}
  - if: steps.download.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
    uses: actions/setup-go@v6
    with:
      go-version: "1.26"
      cache: false
  - if: steps.download.outputs.source != '' && steps.built.outputs.cache-hit != 'true'
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../setup/install.sh" build'
  - shell: bash
    run: '"$GITHUB_ACTION_PATH/../setup/install.sh" tools'
    env:
      INPUT_TOOLS: flux helm
  - uses: actions/cache@v4
    with:
      path: ${{ runner.temp }}/flux-local/cache
      key: flux-local-cache-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ strategy.job-index }}
      restore-keys: |
        flux-local-cache-${{ runner.os }}-${{ github.job }}-
        flux-local-cache-${{ runner.os }}-
  - uses: actions/checkout@v5
    with:
      path: pr
      # A pull request's merge needs its base, and the history in which a repair is looked up.
      fetch-depth: ${{ github.event_name == 'pull_request' && 52 || 0 }}
      persist-credentials: false
      token: ${{ inputs.token }}
  - uses: actions/checkout@v5
    with:
      ref: ${{ inputs.live-branch || github.event.repository.default_branch }}
      path: live
      fetch-depth: 51
      persist-credentials: false
      token: ${{ inputs.token }}
  - id: run
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../run.sh" diff'
    env:
      FLUX_LOCAL_CACHE_DIR: ${{ runner.temp }}/flux-local/cache
      INPUT_PATH: ${{ inputs.path }}
      INPUT_API_VERSIONS: ${{ inputs.api-versions }}
      INPUT_SOURCES: ${{ inputs.sources }}
      INPUT_REGISTRY_CONFIG: ${{ inputs.registry-config }}
      INPUT_ENABLE_HELM: ${{ inputs.enable-helm }}
      INPUT_SKIP_INVALID_KUSTOMIZATION_PATHS: ${{ inputs.skip-invalid-kustomization-paths }}
      INPUT_KUSTOMIZE_BUILD_FLAGS: ${{ inputs.kustomize-build-flags }}
      INPUT_UNTRUSTED: ${{ inputs.untrusted }}
      INPUT_DEBUG: ${{ inputs.debug }}
      INPUT_LIVE_BRANCH: ${{ inputs.live-branch || github.event.repository.default_branch }}
      TARGET_BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref }}
      INPUT_RESOURCE: ${{ inputs.resource }}
      INPUT_DIFF_LINES: ${{ inputs.diff-lines }}
      INPUT_SKIP_SECRETS: ${{ inputs.skip-secrets }}
      INPUT_SKIP_CRDS: ${{ inputs.skip-crds }}
      INPUT_STRIP_ATTRS: ${{ inputs.strip-attrs }}
      INPUT_LIMIT_BYTES: ${{ inputs.limit-bytes }}
      INPUT_TOKEN: ${{ inputs.token }}
      INPUT_COMMENT: ${{ inputs.comment }}
      INPUT_FAIL_ON: ${{ inputs.fail-on }}
      INPUT_ACCEPT: ${{ inputs.accept }}
      INPUT_ACCEPT_TRAILERS: ${{ inputs.accept-trailers }}
