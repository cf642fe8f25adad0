openapi: 3.1.0
info:
  title: Acuan reference data
  version: "1"
  license: {name: MIT, identifier: MIT}
  description: |
    Dated, localized code lists that each tenant can override. Every success is 200. Every mutation needs an
    Idempotency-Key. An unknown or repeated key, in a body or a query, is a 400 that names it.
    A PATCH replaces each member that it gives; as application/merge-patch+json, objects are merged by RFC 7396.
    `x-permission` is the permission that an operation needs.
servers:
  - {url: ., description: The mount that serves this file}
security:
  - token: []
paths:
  /resolve:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: resolveCode
      summary: One code as the tenant sees it
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/valueSet"
        - $ref: "#/components/parameters/resolvedCode"
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/locale"
        - $ref: "#/components/parameters/asOf"
        - $ref: "#/components/parameters/includeDeprecated"
        - $ref: "#/components/parameters/revision"
        - $ref: "#/components/parameters/knownAt"
      responses:
        "200": {$ref: "#/components/responses/ResolvedCode"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: resolveCodes
      summary: "Many codes at once. Changes nothing, so it needs no key"
      x-permission: reference_data.tenant_codes.read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Items"}}
      responses:
        "200": {$ref: "#/components/responses/Resolutions"}
        default: {$ref: "#/components/responses/Error"}
  /translate:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: translateCode
      summary: "The codes of another set that a code links to or, in reverse, those that link to one"
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/valueSet"
        - $ref: "#/components/parameters/link"
        - $ref: "#/components/parameters/resolvedCode"
        - $ref: "#/components/parameters/reverse"
        - $ref: "#/components/parameters/locale"
        - $ref: "#/components/parameters/asOf"
        - $ref: "#/components/parameters/includeDeprecated"
        - $ref: "#/components/parameters/revision"
        - $ref: "#/components/parameters/knownAt"
      responses:
        "200": {$ref: "#/components/responses/Translation"}
        default: {$ref: "#/components/responses/Error"}
  /search:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: searchCodes
      summary: "Search codes and labels: exact matches, then prefixes, then those with all the words"
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/valueSet"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/under"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/locale"
        - $ref: "#/components/parameters/asOf"
        - $ref: "#/components/parameters/includeDeprecated"
        - $ref: "#/components/parameters/revision"
        - $ref: "#/components/parameters/knownAt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/FoundCodes"}
        default: {$ref: "#/components/responses/Error"}
  /validate:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: validateCodes
      summary: "Whether the tenant may use each code. Changes nothing, so it needs no key"
      x-permission: reference_data.tenant_codes.read
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Checks"}}
      responses:
        "200": {$ref: "#/components/responses/Verdicts"}
        default: {$ref: "#/components/responses/Error"}
  /tenant-codes:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listTenantCodes
      summary: "The tenant's own rows or, with mode=resolved, the whole list as it sees it"
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/valueSet"
        - $ref: "#/components/parameters/mode"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/parent"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/where"
        - $ref: "#/components/parameters/locale"
        - $ref: "#/components/parameters/asOf"
        - $ref: "#/components/parameters/includeDeprecated"
        - $ref: "#/components/parameters/revision"
        - $ref: "#/components/parameters/knownAt"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/TenantCodes"}
        "304": {description: The resolved list is still the one that If-None-Match names.}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createTenantCode
      summary: "Override a baseline code, or add a code of the tenant's own"
      x-permission: reference_data.tenant_codes.create
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/TenantCodeInput"}}
      responses:
        "200": {$ref: "#/components/responses/TenantCode"}
        default: {$ref: "#/components/responses/Error"}
  /tenant-codes/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getTenantCode
      summary: "One of the tenant's rows"
      x-permission: reference_data.tenant_codes.read
      responses:
        "200": {$ref: "#/components/responses/TenantCode"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateTenantCode
      summary: Change some fields
      x-permission: reference_data.tenant_codes.update
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CodePatch"}}
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/CodePatch"}}
      responses:
        "200": {$ref: "#/components/responses/TenantCode"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deprecateTenantCode
      summary: "Deprecate it. For an override, the baseline answers again"
      x-permission: reference_data.tenant_codes.delete
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Withdrawal"}}
      responses:
        "200": {$ref: "#/components/responses/TenantCode"}
        default: {$ref: "#/components/responses/Error"}
  /tenant-codes/{id}/restore:
    parameters:
      - $ref: "#/components/parameters/id"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: restoreTenantCode
      summary: Lift its deprecation
      x-permission: reference_data.tenant_codes.restore
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "200": {$ref: "#/components/responses/TenantCode"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listValueSets
      summary: "Value sets, newest first; 200 a page"
      x-permission: reference_data.value_sets.read
      parameters:
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/scope"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ValueSets"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createValueSet
      summary: Create a value set
      x-permission: reference_data.value_sets.create
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ValueSetInput"}}
      responses:
        "200": {$ref: "#/components/responses/ValueSet"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getValueSet
      summary: One value set
      x-permission: reference_data.value_sets.read
      responses:
        "200": {$ref: "#/components/responses/ValueSet"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateValueSet
      summary: Change its name or description
      x-permission: reference_data.value_sets.update
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ValueSetPatch"}}
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/ValueSetPatch"}}
      responses:
        "200": {$ref: "#/components/responses/ValueSet"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deprecateValueSet
      summary: Deprecate it
      x-permission: reference_data.value_sets.delete
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Withdrawal"}}
      responses:
        "200": {$ref: "#/components/responses/ValueSet"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/restore:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: restoreValueSet
      summary: Lift its deprecation
      x-permission: reference_data.value_sets.restore
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "200": {$ref: "#/components/responses/ValueSet"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/selection:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getSelection
      summary: The codes to which the tenant has limited the set
      x-permission: reference_data.tenant_codes.read
      responses:
        "200": {$ref: "#/components/responses/Selection"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: selectCodes
      summary: "Limit the set to these codes, for the tenant"
      x-permission: reference_data.tenant_codes.update
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SelectionInput"}}
      responses:
        "200": {$ref: "#/components/responses/Selection"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: clearSelection
      summary: Let the tenant use every code again
      x-permission: reference_data.tenant_codes.update
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "200": {$ref: "#/components/responses/Selection"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/diff:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: compareVersions
      summary: What differs between two versions or revisions; 500 a page
      description: Also needs reference_data.tenant_codes.read.
      x-permission: reference_data.codes.read
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Changes"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/export:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: exportCodes
      summary: "The baseline, or the tenant's view, as a file"
      description: The tenant's view also needs reference_data.tenant_codes.read.
      x-permission: reference_data.codes.read
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/view"
      responses:
        "200": {$ref: "#/components/responses/File"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listCodes
      summary: "Baseline codes as stored, one item a period; 500 a page"
      x-permission: reference_data.codes.read
      parameters:
        - $ref: "#/components/parameters/includeDeprecated"
        - $ref: "#/components/parameters/search"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Codes"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createCode
      summary: "Create a code or, with a window apart from its others, a further period of one"
      x-permission: reference_data.codes.create
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CodeInput"}}
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes/{code}:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/code"
      - $ref: "#/components/parameters/codeInQuery"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getCode
      summary: "One baseline code, also a deprecated one"
      x-permission: reference_data.codes.read
      parameters:
        - $ref: "#/components/parameters/period"
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateCode
      summary: Change some fields
      x-permission: reference_data.codes.update
      parameters:
        - $ref: "#/components/parameters/period"
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CodePatch"}}
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/CodePatch"}}
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deprecateCode
      summary: Deprecate it
      x-permission: reference_data.codes.delete
      parameters:
        - $ref: "#/components/parameters/period"
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Deprecation"}}
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes/{code}/restore:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/code"
      - $ref: "#/components/parameters/codeInQuery"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: restoreCode
      summary: Lift its deprecation and clear its successor
      x-permission: reference_data.codes.restore
      parameters:
        - $ref: "#/components/parameters/period"
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes/{code}/changes:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/code"
      - $ref: "#/components/parameters/codeInQuery"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: scheduleChange
      summary: Change a code from a date
      description: "Ends the period that holds the date, and answers with the patched copy that it opens."
      x-permission: reference_data.codes.update
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/DatedChange"}}
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelChange
      summary: Take back a dated change that is not in force yet
      description: Answers with the period that now carries on.
      x-permission: reference_data.codes.update
      parameters:
        - {name: from, in: query, required: true, schema: {$ref: "#/components/schemas/Date"}, description: The date of the change.}
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Code"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes/{code}/periods:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/code"
      - $ref: "#/components/parameters/codeInQuery"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getPeriods
      summary: "Every period of a code, earliest first"
      x-permission: reference_data.codes.read
      responses:
        "200": {$ref: "#/components/responses/Periods"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/codes/{code}/history:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/code"
      - $ref: "#/components/parameters/codeInQuery"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getCodeHistory
      summary: "Each change to a code, newest first; 100 mutations a page"
      description: Also needs reference_data.tenant_codes.read.
      x-permission: reference_data.codes.read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/History"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listImports
      summary: "Imports, newest first; 100 a page"
      x-permission: reference_data.imports.read
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Imports"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: dryRunImport
      summary: Check a whole list and show what it would change
      x-permission: reference_data.imports.create
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ImportInput"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/Upload"}}
      responses:
        "200": {$ref: "#/components/responses/DryRun"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports/{importId}:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/importId"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: getImport
      summary: One import
      x-permission: reference_data.imports.read
      responses:
        "200": {$ref: "#/components/responses/Import"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports/{importId}/changes:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/importId"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listImportChanges
      summary: "Its changes, with before and after; 500 a page"
      x-permission: reference_data.imports.read
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Changes"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports/{importId}/commit:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/importId"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: commitImport
      summary: "Apply it, all or nothing"
      x-permission: reference_data.imports.commit
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/CommitInput"}}
      responses:
        "200": {$ref: "#/components/responses/Import"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports/{importId}/discard:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/importId"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: discardImport
      summary: Drop the list of one that was never committed
      x-permission: reference_data.imports.create
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Import"}
        default: {$ref: "#/components/responses/Error"}
  /value-sets/{key}/imports/{importId}/rollback:
    parameters:
      - $ref: "#/components/parameters/key"
      - $ref: "#/components/parameters/importView"
      - $ref: "#/components/parameters/importId"
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: rollbackImport
      summary: Put back what it found
      x-permission: reference_data.imports.rollback
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200": {$ref: "#/components/responses/Import"}
        default: {$ref: "#/components/responses/Error"}
  /events:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listEvents
      summary: "Events in order; 100 a page. nextCursor is never null: ask with it again for what has happened since"
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/ofValueSet"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Events"}
        default: {$ref: "#/components/responses/Error"}
  /audit:
    parameters:
      - $ref: "#/components/parameters/tenant"
      - $ref: "#/components/parameters/correlation"
    get:
      operationId: listAudit
      summary: "Audit records, newest first; 100 a page"
      x-permission: reference_data.tenant_codes.read
      parameters:
        - $ref: "#/components/parameters/ofValueSet"
        - $ref: "#/components/parameters/ofCode"
        - $ref: "#/components/parameters/actor"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Audit"}
        default: {$ref: "#/components/responses/Error"}
  /layers:
    parameters:
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: getLayer
      summary: "One layer of a set, whole or as its difference from a version that the client holds"
      description: "For the Go package remote. Changes nothing, so it needs no key."
      x-permission: reference_data.tenant_codes.read
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                valueSet: {type: string}
                tenant: {type: string, description: "Left out for the baseline."}
                version: {type: integer, format: int64, description: "Left out for the current one."}
                held: {$ref: "#/components/schemas/Stamp"}
      responses:
        "200": {$ref: "#/components/responses/Layers"}
        default: {$ref: "#/components/responses/Error"}
  /layers/changes:
    parameters:
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: awaitLayers
      summary: "Waits until one of the client's layers has changed, and gives the differences"
      description: "For the Go package remote. Changes nothing, so it needs no key."
      x-permission: reference_data.tenant_codes.read
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                held:
                  type: object
                  description: "By value set, and then by tenant, or the empty text for the baseline."
                  additionalProperties: {type: object, additionalProperties: {$ref: "#/components/schemas/Stamp"}}
                waitMillis: {type: integer, description: "At most 25,000."}
      responses:
        "200": {$ref: "#/components/responses/Layers"}
        default: {$ref: "#/components/responses/Error"}
  /layers/revision:
    parameters:
      - $ref: "#/components/parameters/correlation"
    post:
      operationId: getLayerRevision
      summary: "The versions that had been written by an instant"
      description: "For the Go package remote. Changes nothing, so it needs no key."
      x-permission: reference_data.tenant_codes.read
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                valueSet: {type: string}
                tenant: {type: string, description: "Left out for the baseline."}
                knownAt: {type: integer, format: int64, description: "Microseconds since 1970."}
      responses:
        "200": {$ref: "#/components/responses/Layers"}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: describeInJSON
      summary: This file
      security: []
      responses:
        "200": {description: This file., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: describeInYAML
      summary: This file
      security: []
      responses:
        "200": {description: This file., content: {application/yaml: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    key:
      {name: key, in: path, required: true, schema: {type: string},
       description: "The value set's key."}
    code:
      {name: code, in: path, required: true, schema: {type: string},
       description: "The code, percent-encoded; or - with the code in the query."}
    id:
      {name: id, in: path, required: true, schema: {type: string, format: uuid},
       description: "The tenant code's id."}
    importId:
      {name: importId, in: path, required: true, schema: {type: string, format: uuid},
       description: "The import's id."}
    tenant:
      {name: X-AWCMS-Mini-Tenant-ID, in: header, schema: {type: string},
       description: "If given, it must be the token's tenant. An all-tenants token needs it."}
    correlation:
      {name: X-Correlation-ID, in: header, schema: {type: string},
       description: "Sent back, and stored on events and audit records. A UUID is made if there is none."}
    idempotencyKey:
      {name: Idempotency-Key, in: header, required: true, schema: {type: string, minLength: 1, maxLength: 255},
       description: "Belongs to the caller for 24 hours. A retry gets the first answer, with Idempotent-Replayed: true."}
    ifMatch:
      {name: If-Match, in: header, schema: {type: string},
       description: "The ETag of an earlier answer. If it has been changed since, the answer is 412."}
    ifNoneMatch:
      {name: If-None-Match, in: header, schema: {type: string},
       description: The ETag of an earlier resolved list.}
    codeInQuery:
      {name: code, in: query, schema: {type: string},
       description: "The code, where the path has - for it. For clients and proxies that rewrite .. or %2F in a path."}
    valueSet:
      {name: valueSet, in: query, required: true, schema: {type: string},
       description: "The value set's key."}
    resolvedCode:
      {name: code, in: query, required: true, schema: {type: string},
       description: Case-sensitive.}
    by:
      {name: by, in: query, schema: {type: string},
       description: "An attribute, which is a top-level key of metadata. code is then its value, and several matches are a 409."}
    where:
      {name: where, in: query, style: form, explode: true, schema: {type: object, maxProperties: 20, additionalProperties: {type: string}},
       description: "Each key is where. and an attribute, as in where.district=31.71.01. An empty value picks the codes without that attribute."}
    link:
      {name: link, in: query, required: true, schema: {type: string},
       description: "An attribute that the value set declares as a link."}
    reverse:
      {name: reverse, in: query, schema: {type: boolean, default: false},
       description: "code is one of the link's target set."}
    ofValueSet:
      {name: valueSet, in: query, schema: {type: string},
       description: "Only this value set's."}
    ofCode:
      {name: code, in: query, schema: {type: string},
       description: "Only this code's; needs valueSet."}
    actor:
      {name: actor, in: query, schema: {type: string},
       description: "Only this subject's."}
    mode:
      {name: mode, in: query, schema: {type: string},
       description: "resolved lays the tenant's rows over the baseline; the list is whole unless limit is given. Anything else lists the tenant's rows as stored, 500 a page, and takes only includeDeprecated, search, limit and cursor. search is refused with resolved."}
    locale:
      {name: locale, in: query, schema: {type: string},
       description: "A BCP 47 tag; by default the set's defaultLocale."}
    asOf:
      {name: asOf, in: query, schema: {$ref: "#/components/schemas/Date"},
       description: What is in force then; by default now.}
    period:
      {name: asOf, in: query, schema: {$ref: "#/components/schemas/Date"},
       description: "Picks the period that holds this date; by default the one in force, else the nearest."}
    includeDeprecated:
      {name: includeDeprecated, in: query, schema: {type: boolean, default: false},
       description: "Also what is deprecated or, in a resolved answer, otherwise not in force."}
    revision:
      {name: revision, in: query, schema: {type: string},
       description: "The revision of an earlier answer, to get that answer again."}
    knownAt:
      {name: knownAt, in: query, schema: {type: string, format: date-time},
       description: Asks what would have been answered then.}
    parent:
      {name: parent, in: query, allowEmptyValue: true, schema: {type: string},
       description: "Only this code's children. An empty value gives the roots."}
    under:
      {name: parent, in: query, schema: {type: string},
       description: "Only codes under this one, at any depth."}
    sort:
      {name: sort, in: query, schema: {type: string, enum: [sortOrder, label]},
       description: "label sorts in the locale's order."}
    q:
      {name: q, in: query, schema: {type: string},
       description: "Words of a code or label, in any order and whatever the case, accents and punctuation. 20 results a page."}
    search:
      {name: search, in: query, schema: {type: string},
       description: "Part of the code, in any case."}
    status:
      {name: status, in: query, schema: {type: string, enum: [active, deprecated]},
       description: Only sets with this status.}
    scope:
      {name: scope, in: query, schema: {type: string, enum: [module_contributed, platform_curated]},
       description: Only sets with this scope.}
    from:
      {name: from, in: query, required: true, schema: {type: string},
       description: "A version such as 3, or a revision such as 3.1."}
    to:
      {name: to, in: query, schema: {type: string},
       description: As from; by default the present.}
    kind:
      {name: kind, in: query, schema: {type: string, enum: [created, updated, deprecated, restored, deleted]},
       description: Only this kind of change; updated includes restored.}
    format:
      {name: format, in: query, schema: {type: string, enum: [csv, xlsx, json]},
       description: By default csv.}
    view:
      {name: view, in: query, schema: {type: string, enum: [baseline, tenant]},
       description: By default baseline.}
    importView:
      {name: view, in: query, schema: {type: string, enum: [baseline, tenant]},
       description: "With tenant, the import is of the caller's own overrides and extensions. Reading then needs reference_data.tenant_codes.read, a dry run or a discard .create, and a commit or a rollback .create, .update and .delete."}
    limit:
      {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000},
       description: Items a page.}
    cursor:
      {name: cursor, in: query, schema: {type: string},
       description: The meta.nextCursor of the page before.}
  headers:
    ETag: {description: "Send it as If-Match, to change only what you have read.", schema: {type: string}}
  responses:
    Layers:
      description: "A line of JSON that names the format, and then compressed layers."
      content:
        application/vnd.acuan.layers: {}
    ResolvedCode:
      description: The code.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [code], properties: {code: {$ref: "#/components/schemas/ResolvedCode"}}}
    Resolutions:
      description: "One result an item, in order."
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [results], properties: {results: {type: array, items: {$ref: "#/components/schemas/Resolution"}}}}
    Translation:
      description: "No codes where there is no mapping. A target that is not in force has its reason."
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {$ref: "#/components/schemas/Translation"}
    FoundCodes:
      description: The codes found.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [codes], properties: {codes: {type: array, items: {$ref: "#/components/schemas/Found"}}}}
    Verdicts:
      description: "One result an item, in order."
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [results], properties: {results: {type: array, items: {$ref: "#/components/schemas/Verdict"}}}}
    TenantCode:
      description: "The tenant's row."
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [tenantCode], properties: {tenantCode: {$ref: "#/components/schemas/TenantCode"}}}
    ValueSets:
      description: A page of value sets.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [valueSets], properties: {valueSets: {type: array, items: {$ref: "#/components/schemas/ValueSet"}}}}
    ValueSet:
      description: The value set.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [valueSet], properties: {valueSet: {$ref: "#/components/schemas/ValueSet"}}}
    Selection:
      description: The selection.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [selection], properties: {selection: {$ref: "#/components/schemas/Selection"}}}
    Changes:
      description: A page of changes.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [changes], properties: {changes: {type: array, items: {$ref: "#/components/schemas/Change"}}}}
    Codes:
      description: A page of codes.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [codes], properties: {codes: {type: array, items: {$ref: "#/components/schemas/Code"}}}}
    Code:
      description: One period of the code.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [code], properties: {code: {$ref: "#/components/schemas/Code"}}}
    Periods:
      description: The periods.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [periods], properties: {periods: {type: array, items: {$ref: "#/components/schemas/Code"}}}}
    History:
      description: A page of changes.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [history], properties: {history: {type: array, items: {$ref: "#/components/schemas/HistoryItem"}}}}
    Imports:
      description: A page of imports.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [imports], properties: {imports: {type: array, items: {$ref: "#/components/schemas/Import"}}}}
    Import:
      description: The import.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [import], properties: {import: {$ref: "#/components/schemas/Import"}}}
    Events:
      description: A page of events.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [events], properties: {events: {type: array, items: {$ref: "#/components/schemas/Event"}}}}
    Audit:
      description: A page of records.
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data: {type: object, additionalProperties: false, required: [records], properties: {records: {type: array, items: {$ref: "#/components/schemas/AuditRecord"}}}}
    DryRun:
      description: "The import to commit, and every code that it would change."
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Success"}]
            properties:
              data: {type: object, additionalProperties: false, required: [import, diff], properties: {import: {$ref: "#/components/schemas/Import"}, diff: {$ref: "#/components/schemas/Diff"}}}
    TenantCodes:
      description: "codes with mode=resolved, else tenantCodes."
      headers:
        ETag: {description: Only on a resolved list., schema: {type: string}}
      content:
        application/json:
          schema:
            allOf: [{$ref: "#/components/schemas/Page"}]
            properties:
              data:
                oneOf:
                  - {type: object, additionalProperties: false, required: [codes], properties: {codes: {type: array, items: {$ref: "#/components/schemas/ResolvedCode"}}}}
                  - {type: object, additionalProperties: false, required: [tenantCodes], properties: {tenantCodes: {type: array, items: {$ref: "#/components/schemas/TenantCode"}}}}
    File:
      description: One row a period. Importing a baseline's export changes nothing.
      content:
        text/csv: {}
        application/json: {}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
    Error:
      description: |
        A refusal. It changed nothing, except that after a 503 a mutation may have been made: retry it with the same key.

        - 400: VALIDATION_ERROR, IDEMPOTENCY_REQUIRED, TENANT_REQUIRED
        - 401: AUTH_REQUIRED
        - 403: ACCESS_DENIED, POLICY_FORBIDS_KIND, HOST_NOT_ALLOWED, or a code of the host's own
        - 404: NOT_FOUND
        - 405: METHOD_NOT_ALLOWED
        - 409, for a value that several codes have: AMBIGUOUS
        - 409, for a set or code: DUPLICATE_KEY, DUPLICATE_CODE, ALREADY_DEPRECATED, NOT_DEPRECATED, VALUE_SET_DEPRECATED, DESCRIPTOR_MANAGED
        - 409, for a tenant code: CODE_MISMATCH_WITH_BASE_CODE, CODE_COLLIDES_WITH_BASELINE, TENANT_CODE_LIMIT
        - 409, for an import: INVALID_STATUS, CHECKSUM_MISMATCH, IMPORT_STALE, MASS_DEPRECATION, DESTRUCTIVE_REPLACE_BLOCKED,
          REFERENCED_SINCE_IMPORT, CHANGED_SINCE_IMPORT
        - 409, with Retry-After: IDEMPOTENCY_IN_PROGRESS
        - 410: IDEMPOTENCY_NOT_REPLAYABLE. The request succeeded before, and its response was too large to keep.
        - 412: PRECONDITION_FAILED
        - 413: PAYLOAD_TOO_LARGE
        - 422: IDEMPOTENCY_CONFLICT
        - 429, with Retry-After: RATE_LIMITED
        - 500: INTERNAL_ERROR
        - 503, with Retry-After: DATABASE_BUSY
      headers:
        Retry-After: {description: "Seconds to wait: 30 if the database cannot be reached.", schema: {type: integer}}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
  schemas:
    Stamp:
      type: array
      description: "A layer's version, and when it was written in microseconds since 1970."
      items: {type: integer, format: int64}
      minItems: 2
      maxItems: 2
    Date:
      type: string
      description: ISO 8601. A year, month or day is read in the set's timeZone; as an end it includes the whole of it.
      examples: ["2026", "2026-07", "2026-07-01", "2026-07-01T09:30:00+07:00"]
    Instant: {type: string, format: date-time, pattern: '\.\d{3}Z$'}
    InstantOrNull: {type: [string, "null"], format: date-time, pattern: '\.\d{3}Z$'}
    Links:
      description: "The attributes that hold a code, or an array of codes, of another set, each with that set's key. Left out when there are none."
      type: [object, "null"]
      maxProperties: 100
      additionalProperties: {type: string}
    Policy: {type: string, enum: [none, tenant_extend, tenant_override, tenant_extend_and_override]}
    Reason:
      description: Why a code may not be used.
      type: [string, "null"]
      enum: [unknown_set, unknown_code, not_yet_valid, expired, deprecated, not_selected, not_selectable, null]
    Success:
      type: object
      additionalProperties: false
      required: [success, data, meta]
      properties:
        success: {type: boolean, const: true}
        data: {type: object}
        meta: {type: object, additionalProperties: false, required: [correlationId], properties: {correlationId: {type: string}}}
    Page:
      type: object
      additionalProperties: false
      required: [success, data, meta]
      properties:
        success: {type: boolean, const: true}
        data: {type: object}
        meta: {$ref: "#/components/schemas/PageMeta"}
    PageMeta:
      type: object
      additionalProperties: false
      required: [correlationId, nextCursor]
      properties:
        correlationId: {type: string}
        nextCursor: {type: [string, "null"], description: Null on the last page.}
    Error:
      type: object
      additionalProperties: false
      required: [success, error, meta]
      properties:
        success: {type: boolean, const: false}
        error: {$ref: "#/components/schemas/Refusal"}
        meta: {type: object, additionalProperties: false, required: [correlationId], properties: {correlationId: {type: string}}}
    Refusal:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string, description: For people.}
        faults: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        faultCount: {type: integer, description: "Can exceed the 10,000 faults listed."}
    Fault:
      type: object
      additionalProperties: false
      required: [field, problem]
      properties:
        row: {type: integer, description: "Of an import, counted from 1."}
        field: {type: string, description: "The column, where the input was a file."}
        problem: {type: string}
        fix: {$ref: "#/components/schemas/Mapping", description: The keys of a mapping that would get past the fault.}
    ValueSet:
      type: object
      additionalProperties: false
      required: [id, key, ownerModule, name, description, scope, overridePolicy, validationSchema, defaultLocale, timeZone, managedByDescriptor, version, size, status, createdAt, updatedAt, deprecatedAt]
      properties:
        id: {type: string, format: uuid}
        key: {type: string}
        ownerModule: {type: string}
        name: {type: string}
        description: {type: [string, "null"]}
        scope: {type: string, enum: [module_contributed, platform_curated]}
        overridePolicy: {$ref: "#/components/schemas/Policy"}
        validationSchema: {type: [object, "null"], additionalProperties: true}
        links: {$ref: "#/components/schemas/Links"}
        defaultLocale: {type: string}
        timeZone: {type: string}
        managedByDescriptor: {type: boolean}
        version: {type: integer, description: Rises with every change to the set or its baseline.}
        size: {type: integer, description: "Baseline codes, each period and the deprecated included."}
        status: {type: string, enum: [active, deprecated]}
        createdAt: {$ref: "#/components/schemas/Instant"}
        updatedAt: {$ref: "#/components/schemas/Instant"}
        deprecatedAt: {$ref: "#/components/schemas/InstantOrNull"}
    ValueSetInput:
      type: object
      additionalProperties: false
      required: [key, name]
      properties:
        key: {type: string, maxLength: 100, pattern: '^[a-z][a-z0-9_]*$'}
        name: {type: string, maxLength: 200}
        description: {type: [string, "null"], maxLength: 2000}
        overridePolicy: {$ref: "#/components/schemas/Policy", description: By default none.}
        validationSchema: {type: [object, "null"], additionalProperties: true, description: "A JSON Schema for every code's metadata."}
        links: {$ref: "#/components/schemas/Links"}
        defaultLocale: {type: string, default: en}
        timeZone: {type: string, default: UTC, description: An IANA name.}
    ValueSetPatch:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, maxLength: 200}
        description: {type: [string, "null"], maxLength: 2000}
        overridePolicy: {$ref: "#/components/schemas/Policy"}
        validationSchema: {type: [object, "null"], additionalProperties: true, description: "Replaced whole. It is refused, naming the codes, if stored ones do not match it."}
        links: {$ref: "#/components/schemas/Links"}
    Withdrawal:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string, maxLength: 2000}
    Deprecation:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string, maxLength: 2000}
        supersededByCodeId: {type: [string, "null"], format: uuid, description: A code of the same set.}
    Label:
      type: object
      additionalProperties: false
      required: [locale, label, description]
      properties:
        locale: {type: string}
        label: {type: [string, "null"], description: Null on an override that sets only the description.}
        description: {type: [string, "null"]}
    LabelInput:
      type: object
      additionalProperties: false
      required: [locale]
      properties:
        locale: {type: string, description: A BCP 47 tag.}
        label: {type: [string, "null"], maxLength: 1000, description: "Required, except on an override that sets only the description."}
        description: {type: [string, "null"], maxLength: 10000}
    Code:
      description: "One period of a baseline code. Only inside a Change can provenance be null (a tenant's row), or id, createdAt and updatedAt (a code that an import has yet to create)."
      type: object
      additionalProperties: false
      required: [id, valueSetId, code, parent, labels, sortOrder, metadata, validFrom, validTo, deprecatedAt, version, createdAt, updatedAt, supersededByCodeId, supersededBy, provenance, managedByDescriptor, importBatchId]
      properties:
        id: {type: [string, "null"], format: uuid}
        valueSetId: {type: string, format: uuid}
        code: {type: string}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
        sortOrder: {type: integer, format: int32}
        heading: {type: boolean, description: "It resolves and stands in the tree, but fails validation. Left out when false."}
        inheritsSortOrder: {type: boolean, description: "An override follows its baseline code's sort order, and sortOrder is what that was when it was written. Left out when false."}
        metadata: {type: object, additionalProperties: true}
        validFrom: {$ref: "#/components/schemas/Instant", description: Inclusive. Since always is 0001-01-01.}
        validTo: {$ref: "#/components/schemas/InstantOrNull", description: Exclusive.}
        deprecatedAt: {$ref: "#/components/schemas/InstantOrNull"}
        version: {type: integer}
        createdAt: {$ref: "#/components/schemas/InstantOrNull"}
        updatedAt: {$ref: "#/components/schemas/InstantOrNull"}
        supersededByCodeId: {type: [string, "null"], format: uuid}
        supersededBy: {type: [string, "null"]}
        provenance: {type: [string, "null"], enum: [manual, module, import, null]}
        managedByDescriptor: {type: boolean}
        importBatchId: {type: [string, "null"], format: uuid}
    TenantCode:
      type: object
      additionalProperties: false
      required: [id, valueSetId, code, parent, labels, sortOrder, metadata, validFrom, validTo, deprecatedAt, version, createdAt, updatedAt, tenantId, valueSet, baseCodeId]
      properties:
        id: {type: string, format: uuid}
        valueSetId: {type: string, format: uuid}
        code: {type: string}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
        sortOrder: {type: integer, format: int32}
        heading: {type: boolean, description: "It resolves and stands in the tree, but fails validation. Left out when false."}
        inheritsSortOrder: {type: boolean, description: "An override follows its baseline code's sort order, and sortOrder is what that was when it was written. Left out when false."}
        metadata: {type: object, additionalProperties: true}
        validFrom: {$ref: "#/components/schemas/Instant", description: Inclusive. Since always is 0001-01-01.}
        validTo: {$ref: "#/components/schemas/InstantOrNull", description: Exclusive.}
        deprecatedAt: {$ref: "#/components/schemas/InstantOrNull"}
        version: {type: integer}
        createdAt: {$ref: "#/components/schemas/Instant"}
        updatedAt: {$ref: "#/components/schemas/Instant"}
        tenantId: {type: string}
        valueSet: {type: string}
        baseCodeId: {type: [string, "null"], format: uuid, description: "Set on an override, null on an extension."}
    CodeInput:
      description: "One label must be in the set's defaultLocale."
      type: object
      additionalProperties: false
      required: [code, labels]
      properties:
        code: {type: string, maxLength: 255}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/LabelInput"}}
        sortOrder: {type: [integer, "null"], format: int32}
        heading: {type: [boolean, "null"]}
        metadata: {type: [object, "null"], additionalProperties: true}
        validFrom: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
        validTo: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
    TenantCodeInput:
      description: "With baseCodeId an override, which holds only what differs from its baseline code."
      type: object
      additionalProperties: false
      required: [valueSet, code]
      properties:
        valueSet: {type: string}
        baseCodeId: {type: [string, "null"], format: uuid}
        code: {type: string, maxLength: 255}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/LabelInput"}, description: "An extension needs one in the set's defaultLocale."}
        sortOrder: {type: [integer, "null"], format: int32, description: "Without one, an override follows its baseline code's."}
        heading: {type: [boolean, "null"], description: For an extension.}
        metadata: {type: [object, "null"], additionalProperties: true}
        validFrom: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
        validTo: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
    CodePatch:
      description: "An absent field is kept, and null resets one. labels and metadata are replaced whole."
      type: object
      additionalProperties: false
      properties:
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/LabelInput"}}
        sortOrder: {type: [integer, "null"], format: int32}
        heading: {type: [boolean, "null"]}
        metadata: {type: [object, "null"], additionalProperties: true}
        validFrom: {$ref: "#/components/schemas/Date"}
        validTo: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
    DatedChange:
      description: "A patch that holds from a date on. labels and metadata are replaced whole."
      type: object
      additionalProperties: false
      required: [from]
      properties:
        from: {$ref: "#/components/schemas/Date"}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/LabelInput"}}
        sortOrder: {type: [integer, "null"], format: int32}
        heading: {type: [boolean, "null"]}
        metadata: {type: [object, "null"], additionalProperties: true}
    ResolvedCode:
      type: object
      additionalProperties: false
      required: [code, label, description, locale, parent, sortOrder, metadata, validFrom, validTo, deprecated, reason, isTenantOverride, shadowsBaseline, revision]
      properties:
        code: {type: string}
        label: {type: string}
        description: {type: [string, "null"]}
        locale: {type: string, description: Of the label that was found.}
        parent: {type: [string, "null"]}
        sortOrder: {type: integer, format: int32}
        heading: {type: boolean, description: "It resolves and stands in the tree, but fails validation. Left out when false."}
        metadata: {type: object, additionalProperties: true}
        validFrom: {$ref: "#/components/schemas/Instant"}
        validTo: {$ref: "#/components/schemas/InstantOrNull"}
        deprecated: {type: boolean}
        reason: {$ref: "#/components/schemas/Reason"}
        isTenantOverride: {type: boolean, description: True for an extension too.}
        shadowsBaseline: {type: boolean, description: An extension whose code the baseline has since gained.}
        revision: {type: string, description: Store it to get this answer again.}
    Found:
      type: object
      additionalProperties: false
      required: [code, label, description, locale, parent, sortOrder, metadata, validFrom, validTo, deprecated, reason, isTenantOverride, shadowsBaseline, revision, path]
      properties:
        code: {type: string}
        label: {type: string}
        description: {type: [string, "null"]}
        locale: {type: string, description: Of the label that was found.}
        parent: {type: [string, "null"]}
        sortOrder: {type: integer, format: int32}
        heading: {type: boolean, description: "It resolves and stands in the tree, but fails validation. Left out when false."}
        metadata: {type: object, additionalProperties: true}
        validFrom: {$ref: "#/components/schemas/Instant"}
        validTo: {$ref: "#/components/schemas/InstantOrNull"}
        deprecated: {type: boolean}
        reason: {$ref: "#/components/schemas/Reason"}
        isTenantOverride: {type: boolean, description: True for an extension too.}
        shadowsBaseline: {type: boolean, description: An extension whose code the baseline has since gained.}
        revision: {type: string, description: Store it to get this answer again.}
        path: {type: array, items: {$ref: "#/components/schemas/PathStep"}, description: "Its ancestors, the root first."}
    PathStep:
      type: object
      additionalProperties: false
      required: [code, label]
      properties:
        code: {type: string}
        label: {type: string}
    Items:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Item"}}
    Item:
      type: object
      additionalProperties: false
      required: [valueSet, code]
      properties:
        valueSet: {type: string}
        code: {type: string}
        locale: {type: [string, "null"]}
        asOf: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
        revision: {type: [string, "null"]}
        includeDeprecated: {type: [boolean, "null"]}
    Resolution:
      type: object
      additionalProperties: false
      required: [code, reason]
      properties:
        code: {oneOf: [{$ref: "#/components/schemas/ResolvedCode"}, {type: "null"}], description: Null where GET /resolve gives 404.}
        reason: {$ref: "#/components/schemas/Reason"}
    Translation:
      type: object
      additionalProperties: false
      required: [codes, revision]
      properties:
        codes: {type: array, items: {$ref: "#/components/schemas/ResolvedCode"}}
        revision: {type: string, description: It pins both sets. Store it to get this answer again.}
    Checks:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Check"}}
    Check:
      type: object
      additionalProperties: false
      required: [valueSet, code]
      properties:
        valueSet: {type: string}
        code: {type: string}
        asOf: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
    Verdict:
      type: object
      additionalProperties: false
      required: [valueSet, code, valid, reason, successor, revision]
      properties:
        valueSet: {type: [string, "null"]}
        code: {type: [string, "null"]}
        valid: {type: boolean}
        reason: {$ref: "#/components/schemas/Reason"}
        successor: {type: [string, "null"], description: The end of the chain of successors.}
        revision: {type: [string, "null"]}
    Selection:
      type: object
      additionalProperties: false
      required: [valueSet, limited, codes, version]
      properties:
        valueSet: {type: string}
        limited: {type: boolean, description: False if the tenant uses every code.}
        codes: {type: array, items: {type: string}}
        version: {type: integer}
    SelectionInput:
      type: object
      additionalProperties: false
      required: [codes]
      properties:
        codes: {type: array, maxItems: 10000, items: {type: string}}
    Change:
      type: object
      additionalProperties: false
      required: [code, kind, tenant, before, after]
      properties:
        code: {type: string}
        kind: {type: string, enum: [created, updated, deprecated, restored, deleted]}
        tenant: {type: boolean, description: "A change to the tenant's own row."}
        before: {oneOf: [{$ref: "#/components/schemas/Code"}, {type: "null"}]}
        after: {oneOf: [{$ref: "#/components/schemas/Code"}, {type: "null"}]}
    HistoryItem:
      type: object
      additionalProperties: false
      required: [code, kind, tenant, before, after, version, cause, importId, reason, actor, at]
      properties:
        code: {type: string}
        kind: {type: string, enum: [created, updated, deprecated, restored, deleted]}
        tenant: {type: boolean, description: "A change to the tenant's own row."}
        before: {oneOf: [{$ref: "#/components/schemas/Code"}, {type: "null"}]}
        after: {oneOf: [{$ref: "#/components/schemas/Code"}, {type: "null"}]}
        version: {type: integer}
        cause: {type: string, description: The type of its event.}
        importId: {type: [string, "null"], format: uuid}
        reason: {type: [string, "null"]}
        actor: {type: [string, "null"]}
        at: {$ref: "#/components/schemas/Instant"}
    ImportInput:
      description: "A release: the complete list of the imported codes. What has not changed since the last one stays as stewards left it."
      type: object
      additionalProperties: false
      required: [codes]
      properties:
        codes: {type: array, minItems: 1, maxItems: 1000000, items: {$ref: "#/components/schemas/Entry"}}
        sourceProvenance: {type: [string, "null"]}
        duplicates: {type: string, enum: [refuse, merge]}
        partial: {type: boolean, description: "Touches only the codes listed and the fields given, and drops no code."}
        overwrite: {type: boolean, description: "Keeps no steward's edit, and changes the hand-made codes that are listed."}
        effective: {$ref: "#/components/schemas/Date", description: Applies the list from this date. Earlier dates keep their answers.}
        export: {type: boolean, description: "The list is an export that comes back: a steward's own edit, also of hand-made codes."}
        links: {$ref: "#/components/schemas/Links", description: "Declared by the commit, except where the set has a link of that name."}
        valueSet: {$ref: "#/components/schemas/ValueSetInput", description: "The definition that an export carries. An import never changes the set's own fields."}
    Entry:
      description: "What an entry leaves out is kept from the stored code, and null clears."
      type: object
      additionalProperties: false
      required: [code]
      properties:
        viewOfTenant: {type: string, description: "In an export of a tenant's view. The baseline refuses a list that has it."}
        code: {type: string, maxLength: 255}
        parent: {type: [string, "null"]}
        labels: {type: array, items: {$ref: "#/components/schemas/EntryLabel"}}
        sortOrder: {type: [integer, "null"], format: int32}
        heading: {type: [boolean, "null"]}
        metadata: {type: [object, "null"], additionalProperties: true, description: Merged by key; a null member clears its key.}
        validFrom: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
        validTo: {oneOf: [{$ref: "#/components/schemas/Date"}, {type: "null"}]}
        deprecated: {type: boolean, description: "Without it, being in a whole list lifts a deprecation, unless that is a steward's edit."}
        supersededBy: {type: [string, "null"], description: The successor of a deprecated code.}
        deprecatedAt: {$ref: "#/components/schemas/Date", description: Of a new code that comes in deprecated.}
        provenance: {type: string, enum: [manual, import], description: Of a new code of an export.}
        replace: {type: boolean, description: Drops what the entry leaves out.}
    EntryLabel:
      type: object
      additionalProperties: false
      required: [locale]
      properties:
        locale: {type: string}
        label: {type: [string, "null"], maxLength: 1000}
        description: {type: [string, "null"], maxLength: 10000}
    Upload:
      type: object
      additionalProperties: false
      required: [file]
      properties:
        file: {type: string, format: binary, description: "CSV, TSV, xlsx, genericode, a FHIR CodeSystem or JSON records."}
        mapping: {$ref: "#/components/schemas/Mapping"}
        sourceProvenance: {type: string, description: "By default the file's name."}
    Mapping:
      description: "Which column holds what. A column is its name, #3 for the third, or {A}-{B} to join two. Without one, the set's last mapping or the file's plain headers are used."
      type: object
      additionalProperties: false
      properties:
        code: {type: string}
        label: {type: object, additionalProperties: {type: string}, description: Locale to column.}
        description: {type: object, additionalProperties: {type: string}, description: Locale to column.}
        meta: {type: object, additionalProperties: {type: string}, description: "Metadata key to column, typed by the set's schema."}
        link: {type: object, additionalProperties: {type: string}, description: Link to column. Rows that repeat a code add up.}
        metadata: {type: string, description: A column of JSON objects.}
        parent: {type: string}
        validFrom: {type: string}
        validTo: {type: string}
        sortOrder: {type: string}
        deprecated: {type: string, description: "A column of true or false, or COLUMN=VALUE,VALUE."}
        heading: {type: string, description: "A column of true or false, or COLUMN=VALUE,VALUE."}
        levels: {type: array, items: {type: string}, description: "A column for each level of a tree, in place of code and parent."}
        parentByPrefix: {type: boolean, description: The parent is the longest other code that starts this one.}
        parentKey: {type: string, description: "The column that parent refers to, if that is not the code."}
        where: {type: array, items: {type: string}, description: "Only the rows that meet each COLUMN=VALUE or COLUMN!=VALUE."}
        blankLabel: {type: string, enum: [code, skip]}
        keepOrder: {type: boolean, description: The file's order is the sort order.}
        headerRow: {type: integer, minimum: 0, description: The header's row; 0 for none.}
        sheet: {type: string, description: "A workbook's sheet, or the path of the records in JSON, YAML or XML."}
        duplicates: {type: string, enum: [refuse, merge]}
        encoding: {type: string}
        dateOrder: {type: string, enum: [day-first, month-first]}
        partial: {type: boolean, description: "Touches only the codes listed and the columns mapped, and drops no code."}
        overwrite: {type: boolean, description: "Keeps no steward's edit, and changes the hand-made codes that are listed."}
        effective: {$ref: "#/components/schemas/Date", description: Applies the file from this date.}
    CommitInput:
      type: object
      additionalProperties: false
      required: [checksum]
      properties:
        checksum: {type: string, description: From the dry run.}
        allowMassDeprecation: {type: boolean, description: "Needed to deprecate more than 5 codes that are also more than 2% of the set, or 2 or more that are over half of it."}
    Import:
      type: object
      additionalProperties: false
      required: [id, valueSetId, status, sourceProvenance, file, checksum, diffSummary, rejectionReason, baseVersion, createdAt, updatedAt, checkedBy]
      properties:
        id: {type: string, format: uuid}
        valueSetId: {type: string, format: uuid}
        status: {type: string, enum: [validated, rejected, committed, rolled_back, discarded]}
        sourceProvenance: {type: [string, "null"]}
        file: {oneOf: [{$ref: "#/components/schemas/SourceFile"}, {type: "null"}]}
        checksum: {type: string, pattern: '^[0-9a-f]{64}$'}
        diffSummary: {$ref: "#/components/schemas/Diff", description: "Its lists stop at 2,000 codes each."}
        rejectionReason: {type: [string, "null"]}
        baseVersion: {type: integer}
        partial: {type: boolean, description: "Touches only the codes listed and the fields given, and drops no code."}
        overwrite: {type: boolean, description: "Keeps no steward's edit, and changes the hand-made codes that are listed."}
        effective: {$ref: "#/components/schemas/Date", description: Applies the list from this date. Earlier dates keep their answers.}
        export: {type: boolean, description: "The list is an export that comes back: a steward's own edit, also of hand-made codes."}
        links: {$ref: "#/components/schemas/Links", description: "Declared by the commit, except where the set has a link of that name."}
        checkedBy: {type: [string, "null"]}
        actorNames: {type: object, additionalProperties: {type: string}, description: "By subject, the names of those who took a step, where the sign-in gave one."}
        committedBy: {type: string}
        committedAt: {$ref: "#/components/schemas/Instant"}
        rolledBackBy: {type: string}
        rolledBackAt: {$ref: "#/components/schemas/Instant"}
        discardedBy: {type: string}
        discardedAt: {$ref: "#/components/schemas/Instant"}
        createdAt: {$ref: "#/components/schemas/Instant"}
        updatedAt: {$ref: "#/components/schemas/Instant"}
    SourceFile:
      type: object
      additionalProperties: false
      required: [name, sha256, mapping, skipped, notes]
      properties:
        name: {type: [string, "null"]}
        sha256: {type: [string, "null"]}
        mapping: {type: [object, "null"], additionalProperties: true}
        skipped: {type: array, items: {type: integer}, description: Rows without a code.}
        notes: {type: array, items: {type: string}, description: What the reader assumed.}
        account: {$ref: "#/components/schemas/Account"}
    Account:
      description: What became of each row of a file, and what of it was left unread.
      type: object
      additionalProperties: false
      required: [rows, codes, others, unreadColumns, unreadLists]
      properties:
        rows: {type: integer, description: The sum of codes and the counts of the others.}
        codes: {type: integer, description: "Rows that became a code, or one period of a code."}
        others:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [fate, count, rows]
            properties:
              fate: {type: string, enum: [title, header, blank, filtered, skipped, merged]}
              reason: {type: string}
              count: {type: integer}
              rows: {type: array, items: {type: integer}, description: The first 100.}
        unreadColumns: {type: array, items: {type: string}}
        unreadLists: {type: array, items: {type: string}, description: "Other sheets, and other collections of records."}
    Diff:
      type: object
      additionalProperties: false
      required: [counts, toCreate, toUpdate, toDeprecate, blockedReplacements, conflicts, unchanged, massDeprecation, truncated]
      properties:
        counts: {$ref: "#/components/schemas/DiffCounts"}
        toCreate: {type: array, items: {type: string}}
        toUpdate: {type: array, items: {type: string}}
        toDeprecate: {type: array, items: {type: string}}
        blockedReplacements: {type: array, items: {type: string}}
        conflicts: {type: array, items: {type: string}, description: "Manual or module codes that differ, and are left alone."}
        unchanged: {type: integer}
        massDeprecation: {type: boolean}
        kept: {type: array, items: {$ref: "#/components/schemas/FieldEdit"}, description: "The first 1,000 edits that stay, since the publisher has not changed the field."}
        keptCount: {type: integer}
        overwritten: {type: array, items: {$ref: "#/components/schemas/FieldEdit"}, description: "The first 1,000 edits that give way to the list."}
        overwrittenCount: {type: integer}
        links: {type: array, items: {$ref: "#/components/schemas/CodeLink"}, description: "In a dry run, the first 1,000 links from baselines to the codes that it deprecates."}
        linkCount: {type: integer}
        setDiffers: {type: array, items: {type: string}, description: "The set's own fields that are not as in the list's valueSet."}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}, description: "The first 1,000 updates and deprecations of a dry run."}
        truncated: {type: boolean, description: "A list, or changes, is shorter than its count."}
    CodeLink:
      type: object
      additionalProperties: false
      required: [valueSet, code, link, target]
      properties:
        valueSet: {type: string, description: The set that has the link.}
        code: {type: string}
        link: {type: string}
        target: {type: string}
    FieldEdit:
      description: "A field that has been edited since the last release. Values are text, cut at 200 characters."
      type: object
      additionalProperties: false
      required: [code, validFrom, field, stored, file]
      properties:
        code: {type: string}
        validFrom: {$ref: "#/components/schemas/Instant"}
        field: {type: string, description: "parent, sortOrder, heading, validFrom, validTo, deprecated, labels.LOCALE, descriptions.LOCALE or metadata.KEY."}
        stored: {type: [string, "null"]}
        file: {type: [string, "null"]}
    DiffCounts:
      type: object
      additionalProperties: false
      required: [created, updated, deprecated, blocked, conflicts]
      properties:
        created: {type: integer}
        updated: {type: integer}
        deprecated: {type: integer}
        blocked: {type: integer}
        conflicts: {type: integer}
    EventPayload:
      type: object
      additionalProperties: false
      required: [valueSetId, key]
      properties:
        valueSetId: {type: [string, "null"], format: uuid}
        key: {type: [string, "null"]}
        overridePolicy: {$ref: "#/components/schemas/Policy"}
        code: {type: string}
        kind: {type: string, enum: [override, extension]}
        reason: {type: string}
        changeFrom: {$ref: "#/components/schemas/Date", description: "Of a dated change, or an import's effective date."}
        cancelled: {type: boolean, description: The dated change was taken back.}
        created: {type: integer}
        updated: {type: integer}
        deprecated: {type: integer}
        blocked: {type: integer}
        conflicts: {type: integer}
    Event:
      description: Only a steward sees who changed the baseline.
      type: object
      additionalProperties: false
      required: [id, sequence, type, version, producer, aggregateType, aggregateId, orderKey, valueSet, tenant, payload, tenantId, actorTenantUserId, correlationId, occurredAt, cursor]
      properties:
        id: {type: string, format: uuid}
        sequence: {type: integer, description: "Rises, with gaps."}
        type: {type: string}
        version: {type: string}
        producer: {type: string}
        aggregateType: {type: string}
        aggregateId: {type: string, format: uuid}
        orderKey: {type: string}
        valueSet: {type: [string, "null"], description: "Null for a tenant's erasure, which only stewards see."}
        tenant: {type: boolean}
        setVersion: {type: integer}
        payload: {$ref: "#/components/schemas/EventPayload"}
        tenantId: {type: [string, "null"]}
        actorTenantUserId: {type: [string, "null"]}
        correlationId: {type: [string, "null"]}
        occurredAt: {$ref: "#/components/schemas/Instant"}
        cursor: {type: string, description: Resumes after this event.}
    AuditRecord:
      description: Only a steward sees who changed the baseline.
      type: object
      additionalProperties: false
      required: [id, moduleKey, action, severity, resourceType, resourceId, valueSet, tenant, message, attributes, before, after, tenantId, actorTenantUserId, correlationId, createdAt]
      properties:
        id: {type: string, format: uuid}
        moduleKey: {type: string}
        action: {type: string, enum: [create, update, delete, restore, commit, rollback, erase, sync]}
        severity: {type: string, enum: [info, warning, critical]}
        resourceType: {type: string}
        resourceId: {type: string, format: uuid}
        valueSet: {type: [string, "null"], description: "Null for a tenant's erasure, which only stewards see."}
        tenant: {type: boolean}
        setVersion: {type: integer}
        message: {type: string}
        attributes: {$ref: "#/components/schemas/EventPayload"}
        before: {type: [object, "null"], additionalProperties: true}
        after: {type: [object, "null"], additionalProperties: true}
        tenantId: {type: [string, "null"]}
        actorTenantUserId: {type: [string, "null"]}
        actorName: {type: string, description: "The actor's name at the time, if the sign-in gave one."}
        correlationId: {type: [string, "null"]}
        createdAt: {$ref: "#/components/schemas/Instant"}
