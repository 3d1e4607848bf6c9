version: 2
project_name: kubectl-flux-local
snapshot:
  version_template: '{{ envOrDefault "VERSION" "0.0.0-dev" }}'
builds:
- main: ./cmd/kubectl-flux_local
  binary: kubectl-flux_local
  env: [CGO_ENABLED=0]
  goos: [linux, darwin]
  goarch: [amd64, arm64]
  flags: [-trimpath]
  ldflags: ["-s -w -X main.version={{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"
archives:
- formats: [tar.gz]
  name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
  files:
  - LICENSE
  - README.md
  - Taskfile.yml
  - skills/flux-local/SKILL.md
  - schemas/*.json
  - {src: internal/schema/NOTICE, strip_parent: true}
  - {src: internal/cli/kubectl_complete-flux_local, strip_parent: true}
sboms:
- artifacts: archive
checksum:
  name_template: checksums.txt
