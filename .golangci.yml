version: "2"

run:
  build-tags: [realdata, deploy]

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    govet:
      settings:
        unusedresult:
          funcs:
            # These check an error only once they are given the test: must(call())(t).
            - github.com/acuan/acuan/contribution_test.must
            - github.com/acuan/acuan/refdata_test.must
            - github.com/acuan/acuan/refdata/httpapi.must
            # The list replaces vet's own, of which these are the ones that matter here.
            - errors.New
            - fmt.Errorf
            - fmt.Sprint
            - fmt.Sprintf
            - slices.Compact
            - slices.Delete
            - slices.DeleteFunc
            - slices.Insert
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Some errors are whole sentences for the person who sent the input.
      - linters: [staticcheck]
        text: ST1005

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/acuan/acuan]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
