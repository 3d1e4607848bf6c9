# "make dist" fills in the version and the checksums, and writes the result to dist/.
apiVersion: cli.fluxcd.io/v1beta1
kind: Plugin
name: local
description: Show what Flux will apply, with no cluster
homepage: https://github.com/kubectl-flux-local/kubectl-flux-local
source: https://github.com/kubectl-flux-local/kubectl-flux-local
bin: flux-local
versions:
- version: 0.0.0
  platforms:
  - os: linux
    arch: amd64
    url: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_linux_amd64.tar.gz
    checksum: sha256:0000000000000000000000000000000000000000000000000000000000000000
    extractPath: kubectl-flux_local
  - os: linux
    arch: arm64
    url: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_linux_arm64.tar.gz
    checksum: sha256:0000000000000000000000000000000000000000000000000000000000000000
    extractPath: kubectl-flux_local
  - os: darwin
    arch: amd64
    url: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_darwin_amd64.tar.gz
    checksum: sha256:0000000000000000000000000000000000000000000000000000000000000000
    extractPath: kubectl-flux_local
  - os: darwin
    arch: arm64
    url: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_darwin_arm64.tar.gz
    checksum: sha256:0000000000000000000000000000000000000000000000000000000000000000
    extractPath: kubectl-flux_local
