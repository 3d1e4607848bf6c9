#!/bin/sh
# Builds the release archives and their SBOMs into dist/, and fills in the two manifests. It publishes nothing.
set -eu
cd "$(dirname "$0")/.."
tag=$(git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null || echo "v0.0.0-dev.g$(git rev-parse --short HEAD)")
SYFT_CHECK_FOR_APP_UPDATE=false VERSION=${tag#v} goreleaser release --snapshot --clean

# In both manifests, an archive's checksum follows its URL.
for manifest in krew-manifest.yaml plugins.yaml; do
  awk -v version="${tag#v}" '
    FNR == NR { sums[$2] = $1; next }
    /^#/ { next }
    { gsub(/0\.0\.0/, version) }
    /\.tar\.gz$/ { archive = $NF; sub(/.*\//, "", archive) }
    /0000000000000000/ {
      if (!(archive in sums)) { print "no checksum for " archive > "/dev/stderr"; exit 1 }
      sub(/0000000000000000+/, sums[archive])
    }
    { print }
  ' dist/checksums.txt "$manifest" >"dist/$manifest"
done
