name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
jobs:
  check:
    uses: ./.github/workflows/ci.yaml
  image:
    needs: check
    runs-on: ubuntu-latest
    permissions: {contents: read, packages: write, id-token: write, attestations: write}
    outputs:
      reference: ${{ fromJSON(steps.names.outputs.json).tags[0] }}@${{ steps.push.outputs.digest }}
    steps:
    - uses: actions/checkout@v5
    - uses: docker/setup-qemu-action@v3
    - uses: docker/setup-buildx-action@v3
    - uses: docker/login-action@v3
      with: {registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}"}
    - id: names
      uses: docker/metadata-action@v5
      with:
        images: ghcr.io/${{ github.repository }}
        tags: type=semver,pattern={{version}}
    - id: push
      uses: docker/build-push-action@v6
      with:
        context: .
        platforms: linux/amd64,linux/arm64
        build-args: VERSION=${{ github.ref_name }}
        tags: ${{ steps.names.outputs.tags }}
        labels: ${{ steps.names.outputs.labels }}
        sbom: true
        push: true
    - uses: actions/attest-build-provenance@v3
      with:
        subject-name: ghcr.io/${{ github.repository }}
        subject-digest: ${{ steps.push.outputs.digest }}
        push-to-registry: true
  archives:
    needs: image
    runs-on: ubuntu-latest
    permissions: {contents: write, id-token: write, attestations: write}
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
    - run: make dist
    - uses: actions/attest-build-provenance@v3
      with:
        subject-checksums: dist/checksums.txt
    - run: scripts/publish.sh
      env:
        GH_TOKEN: ${{ github.token }}
        IMAGE: ${{ needs.image.outputs.reference }}
