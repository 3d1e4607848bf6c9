name: kubectl flux-local setup
description: Install the plugin, and the programs that it runs.
inputs:
  version:
    description: "The release, such as v1.2.3. Empty means that of the ref which this action is used at."
    default: ""
  tools:
    description: "Those of flux, helm, kyverno and envtest to install, unless they are on PATH."
    default: "flux helm"
  mirror:
    description: "A URL that has the files of each release below its tag."
    default: ""
runs:
  using: composite
  steps:
  - id: download
    shell: bash
    run: '"$GITHUB_ACTION_PATH/../setup/install.sh" download'
    env:
      ACTION_REF: ${{ github.action_ref }}
      ACTION_REPOSITORY: ${{ github.action_repository }}
      INPUT_VERSION: ${{ inputs.version }}
      INPUT_MIRROR: ${{ inputs.mirror }}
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
      INPUT_TOOLS: ${{ inputs.tools }}
