name: kubectl flux-local test
description: Render a Flux repository and report its mistakes.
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
  strict:
    description: "Whether warnings fail too."
    default: "false"
  token:
    description: "The token with which the pull request's base is fetched, for its settings."
    default: "${{ github.token }}"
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
  - id: run
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../run.sh" test'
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
      INPUT_STRICT: ${{ inputs.strict }}
      INPUT_TOKEN: ${{ inputs.token }}
      QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
