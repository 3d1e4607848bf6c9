#!/bin/sh
# Runs each fuzz target for the given time.
set -eu
cd "$(dirname "$0")/.."
grep -rHo '^func Fuzz[A-Za-z]*' --include '*_test.go' internal pkg | while IFS=: read -r file target; do
  go test -run '^$' -fuzz "^${target#func }\$" -fuzztime "$1" "./$(dirname "$file")"
done
