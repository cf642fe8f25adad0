-- One row for each key whose work has succeeded. A claim has no row: it is an advisory lock.
CREATE TABLE acuan.idempotency_records (
    id          uuid        PRIMARY KEY, -- hash of the scope and the key
    fingerprint uuid        NOT NULL,    -- hash of the request
    expires_at  timestamptz NOT NULL,
    result      bytea       NOT NULL     -- empty if it could not be kept
) WITH (
    -- Truncating would lock out requests, and invite plans that scan the emptied table.
    vacuum_truncate = false
);

CREATE INDEX idempotency_records_expires_at ON acuan.idempotency_records (expires_at);
