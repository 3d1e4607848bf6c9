# "make dist" fills in the version and the checksums, and writes the result to dist/.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: flux-local
spec:
  version: v0.0.0
  homepage: https://github.com/kubectl-flux-local/kubectl-flux-local
  shortDescription: Show what Flux will apply, with no cluster
  description: |
    Renders the Kustomizations and HelmReleases of a Flux repository with the
    real flux and helm, and shows what a change adds, alters and deletes.
  caveats: |
    It needs git, flux and helm. "kubectl flux-local tools install" gets the last two.
  platforms:
  - selector:
      matchLabels:
        os: linux
        arch: amd64
    uri: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_linux_amd64.tar.gz
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    bin: kubectl-flux_local
  - selector:
      matchLabels:
        os: linux
        arch: arm64
    uri: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_linux_arm64.tar.gz
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    bin: kubectl-flux_local
  - selector:
      matchLabels:
        os: darwin
        arch: amd64
    uri: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_darwin_amd64.tar.gz
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    bin: kubectl-flux_local
  - selector:
      matchLabels:
        os: darwin
        arch: arm64
    uri: https://github.com/kubectl-flux-local/kubectl-flux-local/releases/download/v0.0.0/kubectl-flux-local_0.0.0_darwin_arm64.tar.gz
    sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    bin: kubectl-flux_local
