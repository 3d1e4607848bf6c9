name: ci
on:
  pull_request:
  workflow_call:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
    - uses: mamba-org/setup-micromamba@v2
    - run: sudo apt-get update -qq && sudo apt-get install -qq -y fish zsh
    - run: bash .ci/run
