version: "2"
run:
  build-tags: [packaging, conformance]
linters:
  default: standard
  enable: [bodyclose, errorlint, gochecknoinits, gocritic, gosec, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    gosec:
      # Reading and running what the user names is the program's job.
      # G602 does not see a length check that guards a recursive call.
      excludes: [G204, G304, G602, G703]
  exclusions:
    presets: [std-error-handling]
    rules:
    - path: _test\.go
      linters: [gosec]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
