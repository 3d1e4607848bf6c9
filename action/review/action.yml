name: kubectl flux-local review
description: Say whether a pull request to a Flux repository can be merged.
inputs:
  path:
    description: "The cluster directory, from the root of the repository. Empty means every cluster."
    default: ""
  cluster:
    description: "The clusters to review, by name. Empty means all."
    default: ""
  fleet:
    description: "In a tenant's repository: the fleet, as DIR or URL[@REF]."
    default: ""
  as:
    description: "The fleet's source that is this repository, as [NAMESPACE/]NAME. Empty means by URL and branch."
    default: ""
  kyverno:
    description: "Whether to run each cluster's own policies."
    default: "false"
  policy:
    description: "Directories of policies that only this check enforces, with commas between."
    default: ""
  fail-on:
    description: "What fails the job besides a new error or a refusal: delete, or effects such as privilege, with commas between."
    default: ""
  strict:
    description: "Whether a new warning fails the job."
    default: "false"
  rehearse:
    description: "Whether to apply the change to a private API server."
    default: "false"
  check-images:
    description: "Whether to ask the registries for the images that the change adds."
    default: "false"
  platform:
    description: "The platforms of your nodes, such as linux/arm64, with commas between."
    default: ""
  accept:
    description: "The risks and effects that are meant, as TYPE=KIND/[NAMESPACE/]NAME with commas between."
    default: ""
  accept-trailers:
    description: "Whether the Flux-Accept: trailers of the pull request's commits count too."
    default: "false"
  comment:
    description: "Whether to keep one comment on the pull request up to date."
    default: "true"
  merge:
    description: "A glob of results in JSON. They are judged as one, and nothing is checked out."
    default: ""
  report:
    description: "FORMAT=FILE: another format to write, such as json for a matrix or sarif."
    default: ""
  sources:
    description: "The only sources for Kustomizations, as NAME or NAME=DIR with commas between."
    default: ""
  registry-config:
    description: "A file of registry logins."
    default: ""
  untrusted:
    description: "Whether URLs that the baseline does not use get no login and no private address. Empty means true for a fork."
    default: ""
  debug:
    description: "Whether to log each command line, and why each unit was built."
    default: "false"
  token:
    description: "The token for the checkout and the comment."
    default: "${{ github.token }}"
outputs:
  level:
    description: "The verdict: unchanged, clear, look or block. It is empty if the review did not finish."
    value: ${{ steps.review.outputs.level }}
  class:
    description: "The kind of change: none, digests, versions, config or structure."
    value: ${{ steps.review.outputs.class }}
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
      INPUT_TOOLS: ${{ inputs.merge == '' && 'flux helm' || '' }} ${{ inputs.rehearse == 'true' && 'envtest' || '' }} ${{ (inputs.kyverno == 'true' || inputs.policy != '') && 'kyverno' || '' }}
  - if: inputs.merge == ''
    uses: actions/cache@v4
    with:
      path: ${{ runner.temp }}/flux-local/cache
      key: flux-local-cache-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ strategy.job-index }}
      restore-keys: |
        flux-local-cache-${{ runner.os }}-${{ github.job }}-
        flux-local-cache-${{ runner.os }}-
  - if: inputs.merge == ''
    uses: actions/checkout@v5
    with:
      path: .flux-local-checkout # the next step moves it out of the workspace
      # A pull request's merge needs its base, and the history in which a repair is looked up.
      fetch-depth: ${{ github.event_name == 'pull_request' && 52 || 0 }}
      persist-credentials: false
      token: ${{ inputs.token }}
  - id: review
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../run.sh" review'
    env:
      FLUX_LOCAL_CACHE_DIR: ${{ runner.temp }}/flux-local/cache
      INPUT_PATH: ${{ inputs.path }}
      INPUT_CLUSTER: ${{ inputs.cluster }}
      INPUT_FLEET: ${{ inputs.fleet }}
      INPUT_AS: ${{ inputs.as }}
      INPUT_KYVERNO: ${{ inputs.kyverno }}
      INPUT_POLICY: ${{ inputs.policy }}
      INPUT_FAIL_ON: ${{ inputs.fail-on }}
      INPUT_ACCEPT: ${{ inputs.accept }}
      INPUT_ACCEPT_TRAILERS: ${{ inputs.accept-trailers }}
      INPUT_STRICT: ${{ inputs.strict }}
      INPUT_REHEARSE: ${{ inputs.rehearse }}
      INPUT_CHECK_IMAGES: ${{ inputs.check-images }}
      INPUT_PLATFORM: ${{ inputs.platform }}
      INPUT_COMMENT: ${{ inputs.comment }}
      INPUT_MERGE: ${{ inputs.merge }}
      INPUT_REPORT: ${{ inputs.report }}
      INPUT_SOURCES: ${{ inputs.sources }}
      INPUT_REGISTRY_CONFIG: ${{ inputs.registry-config }}
      INPUT_UNTRUSTED: ${{ inputs.untrusted }}
      INPUT_DEBUG: ${{ inputs.debug }}
      INPUT_TOKEN: ${{ inputs.token }}
