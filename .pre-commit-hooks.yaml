- id: flux-local-test
  name: kubectl flux-local test
  description: Render the Flux repository and report its mistakes. It needs flux and helm.
  entry: kubectl-flux_local test --staged --quiet
  language: golang
  pass_filenames: false
  always_run: true
