version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Its methods are those of testing.TB.
      - path: internal/spy/
        text: exported method
      # Its methods are those of lts.Rules.
      - path: internal/lts/ltstest/
        text: exported method
      # The manual quotes these handlers, and their parameters' names are part of the lesson.
      - path: docs/example_test.go
        text: unused-parameter
      # One comment serves each group of messages.
      - path: examples/
        text: comment on exported type
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/canvassmc/canvass
