#!/bin/sh
# Publishes what "make dist" has left as the release of the tag in GITHUB_REF_NAME. IMAGE is its image, with the digest.
set -eu
cd "$(dirname "$0")/../dist"
case $GITHUB_REF_NAME in
  *-*) early=true ;;
  *) early=false ;;
esac
gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "--prerelease=$early" --notes "Image: \`$IMAGE\`" \
  ./*.tar.gz ./*.sbom.json checksums.txt krew-manifest.yaml plugins.yaml
