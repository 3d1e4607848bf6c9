#!/bin/sh
# Commits the example repository in a scratch directory, edits it, and reviews the edit.
# Usage: demo.sh PLUGIN [FLAG...]
set -eu
plugin=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")/../examples/fleet/." "$scratch"
cd "$scratch"
git -c init.defaultBranch=main init --quiet
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit --quiet --no-verify --message 'Start the fleet'

edit() { sed "$1" "$2" >edited && mv edited "$2"; }
edit 's/tag: 1.27.0/tag: 1.28.0/' apps/web/release.yaml
edit '/claim.yaml/d' apps/db/kustomization.yaml
"$plugin" review --offline "$@"
