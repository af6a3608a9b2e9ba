version: "2"
run:
  build-tags: [probe, boards, wine]
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, lll, misspell, nilerr, noctx, nolintlint, revive, testifylint, unconvert, unparam, usetesting, wastedassign]
  settings:
    lll:
      line-length: 120
    gocritic:
      disabled-checks: [appendAssign, exitAfterDefer]
    testifylint:
      disable: [require-error] # Goroutines must use assert.
    misspell:
      ignore-rules: [cancelled]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: unused-parameter
        - name: var-naming
  exclusions:
    rules:
      - linters: [lll] # A struct tag cannot be broken.
        source: '`(arg|key):"'
      - linters: [lll] # Its lines are what assistants read.
        path: mcp/guidance.go
formatters:
  enable: [gofumpt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
